"""Plainer searches with the ring's budget, folds, score and rule of choice, to show what the ring adds."""

import numpy as np
from msgspec.structs import replace

from skerry.selection.arena import Arena, Tally
from skerry.selection.choice import recommend
from skerry.selection.learners import scorer_factory
from skerry.selection.records import Island
from skerry.selection.scored import Scored
from skerry.selection.searches.islands import Islands


def one_population(problem, brief):
    search = Islands(Arena(problem, replace(brief, islands=1), scorer_factory(brief.learner)))
    island = Island(index=0)
    for _ in range(brief.epochs):
        island = search.advance(island, None, Tally())
    front, choice = search.conclude(None, Scored.from_points(island.archive, search.arena.genes), Tally())
    return search.arena.features(front.masks[choice])


def random_search(problem, brief):
    """Sizes are spread evenly on a logarithmic scale."""
    arena = Arena(problem, brief, scorer_factory(brief.learner))
    rng, memo = arena.stream("random search"), arena.memo(arena.inner_splits())
    density = arena.genes ** (rng.random((brief.evaluations, 1)) - 1)
    front = memo.score(np.asarray(rng.random((brief.evaluations, arena.genes)) < density), Tally()).front()
    return arena.features(front.masks[recommend(front, memo)])


OWN = {"One population": one_population, "Random search": random_search}
