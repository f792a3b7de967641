"""Skerry's default against other selectors, on the same outer folds and with the same learner.

    make peers        # Builds .venv-peers from benchmarks/quality/peers.txt, and runs this file in it.

In each outer fold, every selector works for the learner that Skerry's race picked there. It takes about 40
CPU-minutes. Each data set and seed is kept in build/peers as it finishes; delete that folder to measure afresh.
"""

import argparse
import contextlib
import io
import json
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from benchmarks.common import EIGHT, cpu_seconds, print_table, table_of
from benchmarks.quality.own_selectors import OWN
from benchmarks.quality.peer_learner import Bench
from benchmarks.quality.peer_selectors import PEERS, shortcut
from skerry.selection.analysis.stability import agreement
from skerry.selection.data.folds import folds
from skerry.selection.data.settings import Settings
from skerry.selection.learners import LEARNERS
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve

ROOT = Path(__file__).resolve().parents[2]


def contest(name, seed):
    """For each selector: error, share of features kept, stability, and CPU seconds for one selection."""
    table = table_of(name)
    problem = define_problem(table, Settings(seed=seed))
    solve(define_problem(table, Settings(outer=0, evaluations=80)))  # Loads the kernels.
    seconds, ledger = cpu_seconds(partial(solve, problem))
    picks = {}
    for account, (train, _) in zip(ledger.accounts[1:], problem.outer, strict=True):
        outcome, part = account.outcome, table.take(train)
        found = {"Skerry": (seconds / problem.searches, outcome.front[outcome.choice].features)}
        found |= {
            label: cpu_seconds(partial(select, problem, account.brief)) for label, select in OWN.items()
        }
        bench = Bench(
            part, outcome.learner, folds(part, np.arange(part.rows), 5, np.random.default_rng(seed))
        )
        for label, select in PEERS.items():
            with shortcut(bench), contextlib.redirect_stdout(io.StringIO()):
                spent, mask = cpu_seconds(partial(select, bench, seed))
            found[label] = spent + bench.seconds_spared(), np.flatnonzero(mask).tolist()
        found["All features"] = 0.0, range(table.features)
        for label, pick in found.items():
            picks.setdefault(label, []).append(pick)
    learners = [account.outcome.learner for account in ledger.accounts[1:]]
    return {label: summary(problem, learners, *zip(*pick, strict=True)) for label, pick in picks.items()}


def summary(problem, learners, seconds, subsets):
    table, wrong = problem.table, 0
    for learner, subset, (train, test) in zip(learners, subsets, problem.outer, strict=True):
        scorer = LEARNERS[learner].scorer(table, np.array(subset, int), [(train, test)], problem.metric)
        wrong += scorer.errors(np.ones((1, len(subset)), bool))[0, 0] * len(test)
    kept = np.mean([len(subset) for subset in subsets]) / table.features
    return wrong / table.rows, kept, agreement(subsets, table.names).index, np.mean(seconds)


def remembered(name, seed):
    path = ROOT / "build" / "peers" / f"{name}-{seed}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(contest(name, seed)))
    return json.loads(path.read_text())


def plot(labels, means):
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True)
    colours = ["#0b6e99" if label == "Skerry" else "#8a949b" for label in labels]
    titles = ["Held-out error, %", "Features kept, %", "CPU seconds per selection"]
    for panel, values, title in zip(
        panels, (means[:, 0] * 100, means[:, 1] * 100, means[:, 3]), titles, strict=True
    ):
        panel.scatter(np.where(values > 0, values, np.nan), labels, c=colours, zorder=2)
        panel.set_xlabel(title)
        panel.grid(axis="y", color="#e3e6e8")
    panels[0].invert_yaxis()
    panels[2].set_xscale("log")
    figure.savefig(ROOT / "docs" / "comparison.png", dpi=100)


def main(seeds):
    runs = [[remembered(name, seed) for name in EIGHT] for seed in seeds]
    labels = list(runs[0][0])
    # Selectors x data sets x figures, averaged over seeds.
    figures = np.array([[[run[label] for run in row] for row in runs] for label in labels]).mean(axis=1)
    gaps = (figures[:, :, 0] - figures[0, :, 0]) * 100
    means = figures.mean(axis=1)
    print_table(
        ["Selector", "Error", "Above Skerry", "Kept", "Stability", "CPU seconds"],
        (
            [
                label,
                f"{error:.1%}",
                f"{gap.mean():+.2f} ± {gap.std(ddof=1) / np.sqrt(len(gap)):.2f}",
                f"{kept:.0%}",
                f"{stable:.2f}",
                f"{seconds:.2f}",
            ]
            for label, gap, (error, kept, stable, seconds) in zip(labels, gaps, means, strict=True)
        ),
    )
    print()
    errors = figures[:, :, 0] * 100
    print_table(
        ["Error, %", *EIGHT], ([label, *row.round(1)] for label, row in zip(labels, errors, strict=True))
    )
    plot(labels, means)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main(parser.parse_args().seeds)
