"""The table of Esseghir's ring of islands, ours beside theirs, with migration and seeding varied, and a plot.

python -m benchmarks.papers.esseghir [--jobs N] [--seeds N]        # Needs the `benchmarks` extra.
"""

import argparse
import itertools
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.common import print_table, table_of
from benchmarks.papers.figures import panels
from skerry.selection.analysis.result import result_of
from skerry.selection.data.settings import Settings
from skerry.selection.filters import FILTERS
from skerry.selection.learners import LEARNERS
from skerry.selection.learners.scorer import scorer_of
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve
from skerry.selection.searches.papers.steady_state import POOL, POPULATION
from skerry.selection.searches.scored import LOSS

SETS = ["audiology", "arrhythmia", "sonar"]
ISLANDS = [1, 4, 8, 16]


class Ring(NamedTuple):
    islands: int
    migration: bool = True
    seeding: str | None = None

    def __str__(self):
        return ", ".join(
            filter(None, [str(self.islands), self.seeding, not self.migration and "no migration"])
        )


RINGS = [
    *(
        Ring(islands, migration, seeding)
        for seeding, islands, migration in itertools.product([None, "info-gain"], ISLANDS, [True, False])
        if migration or islands > 1
    ),
    Ring(4, seeding="chi2"),
    Ring(4, seeding="relieff"),
]
# Error in percent on each of SETS.
PUBLISHED_FILTERS = {
    "none": ["19.46", "21.16", "37.87"],
    "relieff": ["31.85", "28.76", "24.03"],
    "info-gain": ["32.74", "30.97", "33.65"],
    "su": ["31.85", "39.38", "33.65"],
    "interact": ["32.89", "28.49", "33.25"],
    "fcbf": ["35.04", "34.51", "28.65"],
    "chi2": ["-"] * 3,
    "cfs": ["-"] * 3,
}
PUBLISHED_RINGS = {
    Ring(1): ["13.52", "16.70", "22.33"],
    Ring(4): ["11.62", "14.48", "19.84"],
    Ring(8): ["-", "14.33", "20.65"],
    Ring(16): ["11.85", "-", "19.71"],
}
PUBLISHED_SEEDED = ["11.15-13.78", "14.63-15.48", "20.17-21.52"]

loaded = cache(table_of)


def problem_of(name, seed, **settings):
    return define_problem(
        loaded(name), Settings(search="steady-state", metric="accuracy", seed=seed, **settings)
    )


def filtered(name, method, seed):
    """Error and features when a filter selects on each fold's training rows."""
    problem, errors, sizes = problem_of(name, seed), 0, []
    table = problem.table
    for train, test in problem.outer:
        mask = np.ones(table.features, bool)
        if method in FILTERS:
            verdict = FILTERS[method].apply(table.take(train))
            mask = verdict.scores > verdict.scores.mean()
            if verdict.selected is not None:
                mask = np.isin(range(table.features), verdict.selected)
        scorer = scorer_of(LEARNERS["nb"], table, np.arange(table.features), [(train, test)], problem.metric)
        errors += scorer.score(mask[None])[0, LOSS] * len(test)
        sizes.append(mask.sum())
    return {"estimate": 100 * errors / table.rows, "features": np.mean(sizes)}


def searched(name, ring, seed):
    filters = (ring.seeding,) if ring.seeding else ()
    ledger = solve(problem_of(name, seed, islands=ring.islands, migration=ring.migration, filters=filters))
    result, accounts = result_of(ledger), ledger.accounts[1:]
    chosen = [account.outcome.front[account.outcome.choice] for account in accounts]
    traces = np.array([[island.trace for island in account.checkpoint.islands] for account in accounts])
    return {
        "score": 100 * np.mean([member.score for member in chosen]),
        "estimate": 100 * result.estimate.selected,
        "features": np.mean([len(member.features) for member in chosen]),
        "stability": result.stability.index,
        "proposals": ring.islands * (POPULATION + POOL * (traces[0, 0, :, 0] - 1)),
        "best": 100 * traces[:, :, :, 1].min(axis=1).mean(axis=0),
    }


def measure(pool, function, methods, seeds):
    """For each set and method, each figure's values over the seeds."""
    cases = list(itertools.product(SETS, methods, range(seeds)))
    results = dict(zip(cases, pool.map(function, *zip(*cases, strict=True)), strict=True))
    return {
        (name, method): {
            key: np.array([results[name, method, s][key] for s in range(seeds)]) for key in first
        }
        for (name, method, seed), first in results.items()
        if seed == 0
    }


def tables(filters, rings):
    rows = []
    for method, published in PUBLISHED_FILTERS.items():
        rows.append([method])
        for name, theirs in zip(SETS, published, strict=True):
            ours = filters[name, method]
            rows[-1] += [f"{ours['estimate'].mean():.1f} ({ours['features'].mean():.0f})", theirs]
    print_table(["Error % (features)", *(title for name in SETS for title in (name, "Paper"))], rows)

    rows = []
    for ring in [*PUBLISHED_RINGS, *(Ring(4, seeding=name) for name in ("chi2", "info-gain", "relieff"))]:
        rows.append([ring])
        for name, theirs in zip(SETS, PUBLISHED_RINGS.get(ring, PUBLISHED_SEEDED), strict=True):
            ours = rings[name, ring]
            rows[-1] += [f"{ours['score'].mean():.1f} / {ours['estimate'].mean():.1f}", theirs]
    print("\nSearch score / estimate, in percent:\n")
    print_table(["Islands", *(title for name in SETS for title in (name, "Paper"))], rows)

    def cell(ours):
        mean = {key: values.mean() for key, values in ours.items()}
        return "{score:.1f} / {estimate:.1f} / {features:.0f} / {stability:.2f}".format(**mean)

    print("\nSearch score / estimate / features / stability:\n")
    print_table(["Islands", *SETS], [[ring, *(cell(rings[name, ring]) for name in SETS)] for ring in RINGS])
    spread = {
        name: np.sqrt(np.mean([rings[name, r]["estimate"].var(ddof=1) for r in RINGS])) for name in SETS
    }
    print("\nDeviation of an estimate between seeds:", ", ".join(f"{n} {s:.1f}" for n, s in spread.items()))


def plot(rings):
    labels = "Subsets proposed (dashed: no migration)", "Best search score, %"
    with panels("esseghir", 2, len(SETS), *labels, sharey="col") as grid:
        for (row, seeding), (column, name) in itertools.product(
            enumerate([None, "info-gain"]), enumerate(SETS)
        ):
            grid[row, column].set_title(
                f"{name}, {f'seeded by {seeding}' if seeding else 'unseeded'}", size="medium"
            )
            for ring in (ring for ring in RINGS if ring.seeding == seeding):
                ours = rings[name, ring]
                grid[row, column].plot(
                    ours["proposals"][0],
                    ours["best"].mean(axis=0),
                    color=f"C{ISLANDS.index(ring.islands)}",
                    linestyle="-" if ring.migration else "--",
                    label=f"{ring.islands} island{'s' * (ring.islands > 1)}" if ring.migration else None,
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, help="processes (default: one per core)")
    parser.add_argument("--seeds", type=int, default=3, help="at least 2 (default: 3)")
    args = parser.parse_args()
    with ProcessPoolExecutor(args.jobs) as workers:
        by_filter = measure(workers, filtered, PUBLISHED_FILTERS, args.seeds)
        by_ring = measure(workers, searched, RINGS, args.seeds)
    tables(by_filter, by_ring)
    plot(by_ring)
