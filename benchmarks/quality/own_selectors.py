"""Plainer searches with the ring's budget, folds, score and rule of choice, to show what the ring adds."""

import numpy as np
from msgspec.structs import replace

from skerry.selection.learners import LEARNERS
from skerry.selection.records import Island
from skerry.selection.searches.choice import recommend
from skerry.selection.searches.islands import Islands
from skerry.selection.searches.scored import Scored
from skerry.selection.searches.space import SearchSpace, Tally


def one_population(problem, brief):
    search = Islands(SearchSpace(problem, replace(brief, islands=1), LEARNERS[brief.learner].scorer))
    island = Island(index=0)
    for _ in range(brief.epochs):
        island = search.advance(island, None, Tally())
    front, choice = search.conclude(None, Scored.from_points(island.archive, search.space.genes), Tally())
    return search.space.features(front.masks[choice])


def random_search(problem, brief):
    """Sizes are spread evenly on a logarithmic scale."""
    space = SearchSpace(problem, brief, LEARNERS[brief.learner].scorer)
    rng, memo = space.stream("random search"), space.memo(space.inner_splits())
    density = space.genes ** (rng.random((brief.evaluations, 1)) - 1)
    front = memo.score(np.asarray(rng.random((brief.evaluations, space.genes)) < density), Tally()).front()
    return space.features(front.masks[recommend(front, memo)])


OWN = {"One population": one_population, "Random search": random_search}
