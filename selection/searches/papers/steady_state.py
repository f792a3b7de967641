"""Esseghir's steady-state genetic algorithm on a ring of islands, for the error of Naive Bayes alone."""

import numpy as np

from ...arrays import Floats, Ints, Masks
from ...data.settings import Settings
from ..base import Epoch, Evolved, Search, Shape
from ..scored import SCORE, Scored
from ..space import SearchSpace, Tally
from .published import founders, plain_score, with_least_error

ISLANDS = 4
POPULATION = 32  # Of each island.
POOL = POPULATION // 4
CROSSOVER = 0.6
MUTATION = 0.2  # The chance that a child has one bit flipped.
FOLDS = 5
EVALUATIONS = 4_000


class SteadyState(Search):
    """An epoch is one generation, so a migrant leaves in every one."""

    learner = "nb"

    def __init__(self, space: SearchSpace):
        super().__init__(space)
        self.memo = space.memo(space.folds(space.settings.inner or FOLDS, "inner"))

    @staticmethod
    def shape(settings: Settings, genes: int, evaluations: int) -> Shape:
        islands, evaluations = (
            settings.islands or ISLANDS,
            settings.evaluations or min(evaluations, EVALUATIONS),
        )
        return Shape(islands, 1 + max(0, evaluations // islands - POPULATION) // POOL, evaluations)

    def evolve(self, epoch: Epoch) -> Evolved:
        space, rng, population = self.space, epoch.rng, epoch.population
        if len(population):
            children = _offspring(population.masks[_contests(population.scores, POOL, rng)[0]], rng)
            if epoch.immigrant is not None:
                children = np.vstack([children, epoch.immigrant])
            brood = plain_score(self.memo, space.mend(children, rng), epoch.tally)
            members = np.arange(POPULATION)
            members[_contests(population.scores, len(brood), rng)[1]] = POPULATION + np.arange(len(brood))
            population = (population + brood)[members]
        else:
            count = max(2, min(POPULATION, space.brief.evaluations // space.brief.islands))
            population = brood = plain_score(
                self.memo, space.mend(founders(space, count, rng), rng), epoch.tally
            )
        emigrant = population.masks[_contests(population.scores, 1, rng)[0][0]]
        return Evolved(population, (epoch.archive + brood).front(), emigrant)

    def conclude(self, populations: Scored, archives: Scored, tally: Tally) -> tuple[Scored, int]:
        return with_least_error(archives.front())


def _contests(scores: Floats, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The winners and the losers of some tournaments of two. No member is in more than one."""
    first, second = rng.permutation(len(scores))[: 2 * count].reshape(2, count)
    upset = scores[second, SCORE] < scores[first, SCORE]
    return np.where(upset, second, first), np.where(upset, first, second)


def _offspring(pool: Masks, rng: np.random.Generator) -> Masks:
    pairs, genes = len(pool) // 2, pool.shape[1]
    mothers, fathers = pool[:pairs], pool[pairs:]
    points = rng.integers(1, max(genes, 2), size=(pairs, 1))
    swapped = (np.arange(genes) >= points) & (rng.random((pairs, 1)) < CROSSOVER)
    children = np.concatenate([np.where(swapped, fathers, mothers), np.where(swapped, mothers, fathers)])
    children[np.arange(len(pool)), rng.integers(genes, size=len(pool))] ^= rng.random(len(pool)) < MUTATION
    return children
