"""What breeding and migration add to the panels of 3, 5 and 10 features, for about the same CPU time.

    python -m benchmarks.quality.migration

Each variant runs one search on the training rows of each fold of the panel tables. An island that takes in no migrants
gets as many more proposals. The seeds alone spend all theirs on forward steps.
"""

import dataclasses
from unittest import mock

import numpy as np
from msgspec.structs import replace

from benchmarks.common import DATASETS, cpu_seconds, print_table
from benchmarks.quality.panels import SIZES, cushion, geometric, tables
from benchmarks.quality.practice import splits
from skerry.interfaces.tables.dataframes import to_table
from skerry.selection.data.settings import Settings
from skerry.selection.plan import EPOCHS, plan_for
from skerry.selection.records import LAG, MOST_MIGRANTS, Island
from skerry.selection.run.briefing import brief_for
from skerry.selection.run.definition import define_problem
from skerry.selection.run.ending.outer_test import OuterTest
from skerry.selection.run.epoch_span import EpochSpan
from skerry.selection.run.ranking import ranking
from skerry.selection.searches import archive, ring
from skerry.selection.searches.space import SearchSpace, Tally

VARIANTS = {  # Whether islands migrate, their epochs, and the forward steps' share of the proposals.
    "The ring": (True, EPOCHS, ring.FORWARD),
    "No migration": (False, EPOCHS, ring.FORWARD),
    "The seeds alone": (False, ring.SEEDING, 1 - ring.HEADS),
}


def evolved(space, epochs):
    search, islands = ring.Ring(space), [Island(index=n) for n in range(space.brief.islands)]
    span = EpochSpan(space.brief, islands, [], epochs)
    while turn := span.next_turn():
        span.receive(span.finish(search.advance(turn.island, turn.immigrant, Tally())))
    return span.islands.values()


def fold(table, metric, split, migration, epochs, forward, rankings):
    """The losses at the three sizes, and the ring's CPU time."""
    problem = define_problem(table, Settings(metric=metric, migration=migration), outer=[split, split])
    plan, more = plan_for(problem), 0 if migration else MOST_MIGRANTS * (EPOCHS - LAG)
    plan = dataclasses.replace(plan, proposals=tuple(count + more for count in plan.proposals))
    rankings += [] if rankings else [ranking(problem, 1, name) for name in problem.filters]
    space = SearchSpace(problem, plan, brief_for(problem, plan, 1, rankings), None, False)
    with mock.patch.object(ring, "FORWARD", forward):
        seconds, islands = cpu_seconds(lambda: evolved(space, epochs))
    # Only the points that are measured get a model.
    islands = [
        replace(island, archive=tuple(p for p in island.archive if p.size in SIZES)) for island in islands
    ]
    front = archive.front_of_ring(space, islands, Tally())
    points = ([member for member in front if member.size <= size][-1] for size in SIZES)
    return *(OuterTest(problem, split, None).member(point).test_loss for point in points), seconds


if __name__ == "__main__":
    found = []  # Tables x variants x (panel, seconds).
    for _, X, y, metric, peers in tables(DATASETS / "panels"):
        table, best = to_table(X, y, regression=metric.endswith("error")), peers.min(axis=1).to_numpy()[:-1]
        folds = [(split, []) for split in splits(y, metric, seed=0)]
        means = [
            np.mean([fold(table, metric, split, *variant, rankings) for split, rankings in folds], axis=0)
            for variant in VARIANTS.values()
        ]
        found.append(
            [(geometric((m[:-1] + cushion(metric)) / (best + cushion(metric))), m[-1]) for m in means]
        )
    panels, seconds = np.transpose(found, (2, 1, 0))
    gaps = 100 * np.log(panels / panels[0])
    print_table(
        ["Search", "Panel", "Above the ring, %", "CPU seconds"],
        (
            (
                name,
                f"{geometric(own):.3f}",
                f"{gap.mean():+.1f} ± {gap.std(ddof=1) / len(gap) ** 0.5:.1f}",
                f"{t.sum():.1f}",
            )
            for name, own, gap, t in zip(VARIANTS, panels, gaps, seconds, strict=True)
        ),
    )
