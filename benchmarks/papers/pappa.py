"""The tables of Pappa, Freitas and Kaestner's multi-objective GA, ours beside theirs, and a plot.

python -m benchmarks.papers.pappa [--jobs N]        # Needs the `benchmarks` extra.
"""

import argparse
import itertools
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np

from benchmarks.common import print_table, table_of
from benchmarks.papers.figures import panels
from skerry.selection.data.settings import Settings
from skerry.selection.learners.scorer import scorer_of
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve
from skerry.selection.searches.papers.published import dominance
from skerry.selection.searches.scored import LOSS, SIZE

# C4.5 and FSS: size, error. The GA and MOFSS: total, dominate, dominated.
PUBLISHED = {
    "arrhythmia": ("80.2, 32.93", "3.9, 0.8, 1.3", "31.4, 37.37", "32.2, 17.4, 0"),
    "dermatology": ("misprinted", "1.11, 0.88, 0", "21.6, 9.61", "76.5, 0, 0"),
    "vehicle": ("134.0, 26.03", "6.1, 1.5, 1.1", "88.8, 34.93", "3.6, 0.6, 0"),
    "promoters": ("23.8, 16.83", "1.5, 0.5, 0", "5, 32.84", "66.6, 18.2, 0"),
    "ionosphere": ("26.2, 10.2", "1.14, 0.42, 0.14", "10.2, 12.46", "12.9, 1.8, 0"),
    "crx": ("29.0, 15.95", "4.55, 2.55, 0.22", "3, 14.46", "84.1, 75.0, 0"),
}


@dataclass
class Tested:
    """For each outer fold, trees x (score, error, size) on its test rows."""

    returned: list
    chosen: list
    all_features: list
    listed: float  # The mean length of the search's list, ties included.


def tested(name, search):
    table = table_of(name)
    problem = define_problem(table, Settings(search=search, metric="accuracy"))
    accounts, everything = solve(problem).accounts[1:], np.arange(table.features)
    outcomes = [account.outcome for account in accounts]
    scorers = [
        scorer_of(problem.learner, table, everything, [split], problem.metric) for split in problem.folds
    ]
    returned = [
        scorer.score(np.array([np.isin(everything, member.features) for member in outcome.front]))
        for scorer, outcome in zip(scorers, outcomes, strict=True)
    ]
    return Tested(
        returned,
        [front[[o.choice]] for front, o in zip(returned, outcomes, strict=True)],
        [scorer.score(np.ones((1, table.features), bool)) for scorer in scorers],
        np.mean([len(account.checkpoint.islands[0].archive) for account in accounts]),
    )


def size_and_error(folds):
    mean = np.concatenate(folds).mean(axis=0)
    return f"{mean[SIZE]:.1f}, {100 * mean[LOSS]:.2f}"


def counts(returned, baselines):
    """The mean number of subsets that are returned, dominate the baseline, are dominated by it, or neither."""
    rows = []
    for ours, baseline in zip(returned, baselines, strict=True):
        above, below = dominance(ours, baseline).sum(), dominance(baseline, ours).sum()
        rows.append((len(ours), above, below, len(ours) - above - below))
    return ", ".join(f"{mean:.1f}" for mean in np.mean(rows, axis=0))


def duel(attackers, defenders):
    """The share of attackers that dominate some defender of their fold, and of defenders so dominated."""
    beats = [dominance(ours, theirs) for ours, theirs in zip(attackers, defenders, strict=True)]
    return [f"{np.concatenate([fold.any(axis=axis) for fold in beats]).mean():.0%}" for axis in (1, 0)]


def tables(runs):
    baselines, fronts, duels = [], [], []
    for name, (c45, ga, fss, mofss) in PUBLISHED.items():
        moga, greedy, forward = (runs[name, search] for search in ("moga", "fss", "mofss"))
        whole = moga.all_features
        baselines.append([name, size_and_error(whole), c45, size_and_error(greedy.chosen), fss])
        against = [counts(forward.returned, baseline) for baseline in (whole, greedy.chosen)]
        fronts.append([name, counts(moga.returned, whole), ga, *against, f"{forward.listed:.1f}", mofss])
        duels.append([name, *duel(moga.returned, forward.returned), *duel(forward.returned, moga.returned)])
    print_table(["Size, error %", "All features", "Paper", "FSS", "Paper"], baselines)
    print("\nTotal, dominate, dominated, neither:\n")
    print_table(
        ["Set", "GA v. all", "Paper", "MOFSS v. all", "MOFSS v. FSS", "MOFSS list with ties", "Paper"], fronts
    )
    print()
    print_table(
        [
            "Set",
            "GA subsets that dominate",
            "MOFSS subsets dominated",
            "MOFSS subsets that dominate",
            "GA subsets dominated",
        ],
        duels,
    )


def plot(runs):
    with panels("pappa", 2, 3, "Nodes in the tree", "Error on the test fold, %") as grid:
        for panel, name in zip(grid.flat, PUBLISHED, strict=True):
            panel.set_title(name)
            for label, search, colour in [("MOFSS", "mofss", "C0"), ("GA", "moga", "C1")]:
                points = np.concatenate(runs[name, search].returned)
                panel.scatter(
                    points[:, SIZE], 100 * points[:, LOSS], 14, colour, alpha=0.6, lw=0, label=label
                )
            for label, folds, marker in [
                ("FSS, mean", runs[name, "fss"].chosen, "^"),
                ("All features, mean", runs[name, "fss"].all_features, "X"),
            ]:
                mean = np.concatenate(folds).mean(axis=0)
                panel.scatter(mean[SIZE], 100 * mean[LOSS], 60, "black", marker=marker, label=label)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, help="processes (default: one per core)")
    cases = list(itertools.product(PUBLISHED, ["moga", "mofss", "fss"]))
    with ProcessPoolExecutor(parser.parse_args().jobs) as pool:
        results = dict(zip(cases, pool.map(tested, *zip(*cases, strict=True)), strict=True))
    tables(results)
    plot(results)
