"""Esseghir's steady-state genetic algorithm on a ring of islands, for the error of Naive Bayes alone."""

import numpy as np

from ...arrays import Floats, Ints, Masks
from ...data.settings import Settings
from ...plan import Plan
from ..base import Epoch, Evolved, Shape
from ..scored import SCORE
from ..space import SearchSpace
from .published import Published, founders, plain_score

ISLANDS = 4
POPULATION = 32  # Of each island.
POOL = POPULATION // 4
CROSSOVER = 0.6
MUTATION = 0.2  # The chance that a child has one bit flipped.
FOLDS = 5
EVALUATIONS = 4_000


class SteadyState(Published):
    """An epoch is one generation, so a migrant leaves in every one."""

    learner = "nb"

    def __init__(self, space: SearchSpace):
        super().__init__(space)
        self.memo = space.memo_on(space.folds(space.settings.inner or FOLDS, "inner"))

    @staticmethod
    def shape(settings: Settings, genes: int, plan: Plan) -> Shape:
        islands = settings.islands or ISLANDS
        evaluations = settings.evaluations or (EVALUATIONS if plan.learners[0].model else sum(plan.proposals))
        return Shape(islands, 1 + max(0, evaluations // islands - POPULATION) // POOL, evaluations)

    def evolve(self, epoch: Epoch) -> Evolved:
        space, rng, population = self.space, epoch.rng, epoch.population
        if len(population):
            children = _offspring(population.masks[_contests(population.scores, POOL, rng)[0]], rng)
            children = np.vstack([children, epoch.immigrants[:1]])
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
