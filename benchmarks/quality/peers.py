"""Skerry's default against other selectors on the same outer folds, judged by Skerry's learner and by LightGBM.

    make peers        # Builds .venv-peers from benchmarks/quality/peers.txt, and runs this file in it.

A seed takes about an hour of CPU time, most of it Boruta's. The peers' choices are kept in build/peers as they are
made; delete that folder to measure afresh.
"""

import argparse
import contextlib
import io
import json
import re
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from benchmarks.common import EIGHT, cpu_seconds, print_table, table_of
from benchmarks.quality import practice
from benchmarks.quality.peer_learner import Bench
from benchmarks.quality.peer_selectors import PEERS, shortcut
from skerry.interfaces.estimators import as_frame
from skerry.selection.analysis.stability import agreement
from skerry.selection.data.folds import folds
from skerry.selection.data.settings import Settings
from skerry.selection.learners import LEARNERS
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve

ROOT = Path(__file__).resolve().parents[2]
FOLDS = 3


def problem_of(name, seed):
    table = table_of(name)
    names = tuple(re.sub(r"\W", "_", name) for name in table.names)  # For LightGBM.
    return define_problem(replace(table, names=names), Settings(seed=seed, outer=FOLDS))


def peers_picks(name, seed):
    """For each peer and fold: CPU seconds, and the features."""
    path = ROOT / "build" / "peers" / f"{name}-{seed}.json"
    if not path.exists():
        problem, picks = problem_of(name, seed), {label: [] for label in PEERS}
        for train, _ in problem.outer:
            part = problem.table.take(train)
            bench = Bench(part, folds(part, np.arange(part.rows), 5, np.random.default_rng(seed)))
            for label, select in PEERS.items():
                with shortcut(bench), contextlib.redirect_stdout(io.StringIO()):
                    spent, mask = cpu_seconds(partial(select, bench, seed))
                picks[label].append((spent + bench.seconds_spared(), np.flatnonzero(mask).tolist()))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(picks))
    return json.loads(path.read_text())


def contest(name, seed):
    """For each selector: both errors, the share of features kept, stability, and CPU seconds for one selection."""
    theirs, problem = peers_picks(name, seed), problem_of(name, seed)
    solve(define_problem(problem.table, Settings(outer=0)))  # Loads the kernels.
    seconds, ledger = cpu_seconds(partial(solve, problem))
    accounts, seconds = ledger.accounts[1:], seconds / problem.searches
    picks = {
        "Skerry": [(seconds, account.outcome.chosen) for account in accounts],
        "Skerry, before its ring": [
            (np.nan, account.trials[account.outcome.learner].features) for account in accounts
        ],
        **theirs,
        "All features": [(0.0, range(problem.table.features))] * FOLDS,
    }
    learners = [account.outcome.learner for account in accounts]
    return {label: summary(problem, learners, *zip(*pick, strict=True)) for label, pick in picks.items()}


def summary(problem, learners, seconds, subsets):
    table, wrong = problem.table, np.zeros(2)
    for learner, subset, (train, test) in zip(learners, subsets, problem.outer, strict=True):
        columns = np.array(subset, int)
        tester = LEARNERS[learner].tester(table, columns, [(train, test)], problem.metric)
        X = as_frame(table.values, table).iloc[:, columns]
        model = practice.lightgbm(X.iloc[train], table.target[train], "accuracy")
        predictions = tester.forecast(np.ones(len(columns), bool)).predictions, model.predict(X.iloc[test])
        wrong += (predictions != table.target[test]).sum(axis=1)
    kept = np.mean([len(subset) for subset in subsets]) / table.features
    return *wrong / table.rows, kept, agreement(subsets, table.names).index, np.mean(seconds)


def plot(labels, means):
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    panels = figure.subplots(1, 4, sharey=True)
    colours = ["#0b6e99" if label == "Skerry" else "#8a949b" for label in labels]
    titles = [
        "Error with Skerry's learner, %",
        "Error with LightGBM, %",
        "Features kept, %",
        "CPU seconds per selection",
    ]
    for panel, values, title in zip(panels, (*means[:, :3].T * 100, means[:, 4]), titles, strict=True):
        panel.scatter(np.where(values > 0, values, np.nan), labels, c=colours, zorder=2)
        panel.set_xlabel(title)
        panel.grid(axis="y", color="#e3e6e8")
    panels[0].invert_yaxis()
    panels[3].set_xscale("log")
    figure.savefig(ROOT / "docs" / "comparison.png", dpi=100)


def main(seeds):
    runs = [[contest(name, seed) for name in EIGHT] for seed in seeds]
    labels = list(runs[0][0])
    # Selectors x data sets x figures, averaged over seeds.
    figures = np.array([[[run[label] for run in row] for row in runs] for label in labels]).mean(axis=1)
    gaps, means = (figures[:, :, :2] - figures[0, :, :2]) * 100, figures.mean(axis=1)

    def errors(error, gap):
        return f"{error:.1%}", f"{gap.mean():+.1f} ± {gap.std(ddof=1) / np.sqrt(len(gap)):.1f}"

    print_table(
        [
            "Selector",
            "Skerry's learner",
            "Above Skerry",
            "LightGBM",
            "Above Skerry",
            "Kept",
            "Stability",
            "CPU seconds",
        ],
        (
            [
                label,
                *errors(own, gap[:, 0]),
                *errors(moved, gap[:, 1]),
                f"{kept:.0%}",
                f"{stable:.2f}",
                f"{seconds:.1f}",
            ]
            for label, gap, (own, moved, kept, stable, seconds) in zip(labels, gaps, means, strict=True)
        ),
    )
    print()
    print_table(
        ["Error, %", *EIGHT],
        (
            [label, *(f"{a:.1f} / {b:.1f}" for a, b in row)]
            for label, row in zip(labels, figures[:, :, :2] * 100, strict=True)
        ),
    )
    plot(labels, means)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main(parser.parse_args().seeds)
