"""Pappa, Freitas and Kaestner's multi-objective genetic algorithm, for a tree's error against its size."""

import numpy as np

from ...arrays import Floats, Ints, Masks
from ...data.settings import Settings
from ...plan import Plan
from ...records import FAILED
from ..base import Epoch, Evolved, Shape
from ..scored import SCORE, SIZE, Scored
from ..space import Tally
from .published import (
    TreeSearch,
    dominance,
    first_of_each,
    founders,
    plain_score,
    undominated,
)

POPULATION = 100
GENERATIONS = 50
CROSSOVER = 0.8
MUTATION = 0.01  # Of each bit.
FINAL_FOLDS = 10
_SMALLEST_ISLAND = 10


class Moga(TreeSearch):
    """An epoch is one generation. On a ring, the islands share the population between them."""

    @staticmethod
    def shape(settings: Settings, genes: int, plan: Plan) -> Shape:
        islands = settings.islands or 1
        evaluations = settings.evaluations or POPULATION * GENERATIONS
        return Shape(islands, max(1, evaluations // (islands * _members(islands, evaluations))), evaluations)

    def evolve(self, epoch: Epoch) -> Evolved:
        brief, rng, parents = self.space.brief, epoch.rng, epoch.population
        members = _members(brief.islands, brief.evaluations)
        if len(parents):
            kept = parents[elite(parents, rng)]
            children = _offspring(parents, members - len(kept), rng)
            children[: len(epoch.immigrants[:1])] = epoch.immigrants[:1]
        else:
            kept, children = parents, founders(self.space, members, rng)
        brood = plain_score(self.memo, self.space.mend(children, rng), epoch.tally)
        population = kept + brood
        emigrant = population.masks[tournaments(population.scores, 1, rng)[0]]
        return Evolved(population, (epoch.archive + brood).front(), emigrant)

    def front(self, populations: Scored, archives: Scored, tally: Tally) -> Scored:
        """The front's scores are the averages of a last cross-validation."""
        last = populations[undominated(populations.scores)]
        if self.space.plan.measure.of_model and (last.scores[:, SIZE] > 1).any():
            # A lone leaf uses no feature. Nothing is smaller in any fold, so it could outlast every real tree.
            last = last[last.scores[:, SIZE] > 1]
        last = last[first_of_each(last.masks)]
        last = last[np.argsort(last.masks.sum(axis=1), kind="stable")]
        if not len(last):
            return last
        splits = self.space.folds(FINAL_FOLDS, "final")
        by_fold = np.array([plain_score(self.space.memo_on([s]), last.masks, tally).scores for s in splits])
        by_fold = by_fold[(by_fold[:, :, SCORE] < FAILED).any(axis=1)]  # A metric may be undefined on a fold.
        sound = (by_fold[:, :, SCORE] < FAILED).all(axis=0)
        if not len(by_fold) or not sound.any():
            return last.front()
        by_fold = by_fold[:, sound]
        front = Scored(last.masks[sound], by_fold.mean(axis=0))[confirmed(by_fold)]
        return front[np.lexsort((-front.scores[:, SCORE], front.scores[:, SIZE]))]


def confirmed(by_fold: Floats) -> Ints:
    """Of folds x subsets x scores, those undominated in every fold or else on average; of a tie, the first."""
    average = by_fold.mean(axis=0).round(12)
    kept = np.all([undominated(scores) for scores in by_fold], axis=0)
    places = np.flatnonzero(kept if kept.any() else undominated(average))
    return places[first_of_each(average[places])]


def elite(population: Scored, rng: np.random.Generator) -> Ints:
    """The undominated, copies counted once. If they are over half the population, those of highest standing."""
    distinct = first_of_each(population.masks)
    places = rng.permutation(distinct[undominated(population.scores)[distinct]])
    standing = _standing(dominance(population.scores, population.scores))
    return places[np.argsort(-standing[places], kind="stable")[: len(population) // 2]]


def tournaments(scores: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Winners of pairs drawn by lot. Whoever dominates the other also has the higher standing."""
    standing = _standing(dominance(scores, scores))
    first = rng.integers(len(scores), size=count)
    second = (first + rng.integers(1, max(len(scores), 2), size=count)) % len(scores)
    return np.where(standing[second] > standing[first], second, first)


def _standing(beats: Masks) -> Ints:
    """How many each one dominates, less how many dominate it."""
    return beats.sum(axis=1) - beats.sum(axis=0)


def _offspring(parents: Scored, count: int, rng: np.random.Generator) -> Masks:
    pairs = -(-count // 2)
    mothers, fathers = np.split(parents.masks[tournaments(parents.scores, 2 * pairs, rng)], 2)
    swapped = (rng.random(mothers.shape) < 0.5) & (rng.random((pairs, 1)) < CROSSOVER)
    children = np.concatenate([np.where(swapped, fathers, mothers), np.where(swapped, mothers, fathers)])
    return children[:count] ^ (rng.random((count, children.shape[1])) < MUTATION)


def _members(islands: int, evaluations: int) -> int:
    return max(1, min(max(POPULATION // islands, _SMALLEST_ISLAND), evaluations // islands))
