"""The default search: each island seeks the best subset of every size for its own learner."""

import threading
from dataclasses import replace

import numpy as np

from ..arrays import Floats, Ints, Masks
from ..data.settings import Settings
from ..learners import Learner
from ..learners.scorer import judged
from ..model.training import guess
from ..plan import Plan
from ..records import FAILED, MOST_MIGRANTS, Island, Member
from . import seeds
from .archive import front_of_ring
from .base import Epoch, Evolved, Search, Shape
from .operators import breed, survivors
from .scored import SCORE, Scored
from .space import Memo, SearchSpace, Tally

SEEDING = 3  # Epochs: the filters' heads, the elimination, and the forward steps.
HEADS, FORWARD = 0.1, 0.3  # Their shares of an island's proposals.
_BROOD = 256  # The most children that are bred at once.


class Ring(Search):
    chooses = False

    def __init__(self, space: SearchSpace):
        super().__init__(space)
        self._eliminations: dict[str, tuple[Scored, Ints]] = {}
        self._locks = {learner.name: threading.Lock() for learner in space.plan.learners}

    @classmethod
    def default_filters(cls, learner: Learner) -> tuple[str, ...]:
        return ("info-gain",) if learner.additive else ("info-gain", "relieff", "pairs")

    @staticmethod
    def extremes(settings: Settings) -> bool | None:
        return settings.trust_extremes

    @staticmethod
    def shape(settings: Settings, genes: int, plan: Plan) -> Shape:
        return Shape(len(plan.learners), plan.epochs, sum(plan.proposals))

    def evolve(self, epoch: Epoch) -> Evolved:
        space, plan, tally = self.space, self.space.plan, epoch.tally
        learner, budget = plan.learners[epoch.island], plan.proposals[epoch.island]
        memo, population = space.memo(learner), epoch.population
        order = np.array(epoch.order) if epoch.order else seeds.in_turn(space.brief)
        if not epoch.number and self._stands_by(learner, tally):
            return Evolved(population, population, population.masks, done=True)
        if not epoch.number and 2**space.genes <= budget + len(seeds.counts(space.genes)):
            # The budget covers every subset, so the island's front is exact.
            everything = (np.arange(2**space.genes)[:, None] >> np.arange(space.genes)) % 2 == 1
            return replace(self._evolved(memo.score(everything, tally), epoch, order), done=True, seeded=True)
        if epoch.number == 0:
            # Islands of one learner share them out. An elimination has all genes as its first step.
            alike = [n for n, other in enumerate(plan.learners) if other == learner]
            heads = seeds.heads(space, not learner.weighs)[alike.index(epoch.island) :: len(alike)]
            heads = heads[space.within_caps(heads)][: len(space.brief.sets) + max(1, int(HEADS * budget))]
            population = memo.score(heads, tally)
        elif epoch.number == 1 and learner.weighs:
            steps, order = self._eliminated(learner, memo, tally)
            population += steps
        elif epoch.number == 2:
            population += seeds.forward(memo, order, int(FORWARD * budget), tally)
        immigrants = epoch.immigrants[space.within_caps(epoch.immigrants)]
        before = survivors(population, plan.bounds, 1)
        population = survivors(population + memo.score(immigrants, tally), plan.bounds)
        helped = _held(immigrants, survivors(population, plan.bounds, 1)) & ~_held(immigrants, before)
        if epoch.number >= SEEDING:
            left = self._allowance(budget, epoch.number)
            for count in [_BROOD] * (left // _BROOD) + [left % _BROOD] * bool(left % _BROOD):
                parents = population.masks if len(population) else np.zeros((1, space.genes), bool)
                children = space.mend(breed(parents, order, count, epoch.rng), epoch.rng)
                population = survivors(population + memo.score(children, tally), plan.bounds)
        return replace(
            self._evolved(population, epoch, order),
            arrivals=(len(immigrants), int(helped.sum())),
            seeded=epoch.number < SEEDING,
        )

    def conclude(self, islands: tuple[Island, ...], tally: Tally) -> tuple[list[Member], int]:
        return front_of_ring(self.space, islands, tally), 0

    def _evolved(self, scored: Scored, epoch: Epoch, order: Ints) -> Evolved:
        """The sizes take turns to send their best subset, from the smallest up."""
        population = survivors(scored, self.space.plan.bounds)
        archive = survivors(population, self.space.plan.bounds, 1)
        turns = (MOST_MIGRANTS * (epoch.number - 1) + np.arange(MOST_MIGRANTS)) % max(len(archive), 1)
        emigrants = archive.masks[np.unique(turns)[: len(archive)]]
        whole = population.scores[population.masks.all(axis=1), SCORE]
        return Evolved(
            population,
            archive,
            emigrants,
            order=tuple(order.tolist()),
            guess=None if epoch.number or not self.space.plan.learners[epoch.island].model else self._guess(),
            all_genes=float(whole[0]) if len(whole) else None,
        )

    def _guess(self) -> float:
        folded = self.space.folded
        each = (np.repeat(guess(folded.table, train)[:, None], len(test), 1) for train, test in folded.splits)
        outputs: Floats = np.hstack(list(each), dtype=np.float32 if folded.table.kind.nominal else np.float64)
        return float(judged(folded.judge, outputs[None])[0, SCORE])

    def _allowance(self, budget: int, epoch: int) -> int:
        """Children in that epoch, so that all epochs together use what the seeds leave of the budget."""
        each = budget * (1 - HEADS - FORWARD) / (self.space.brief.epochs - SEEDING)
        return int(each * (epoch + 1 - SEEDING)) - int(each * (epoch - SEEDING))

    def _stands_by(self, learner: Learner, tally: Tally) -> bool:
        """A user's estimator leaves the search to the built-in learners, unless it fails on all features."""
        space = self.space
        if learner.model or len(space.plan.distinct) == 1:
            return False
        tally.evaluations += 1
        return bool(
            space.memo(learner).scorer.score(np.ones((1, len(space.columns)), bool))[0, SCORE] < FAILED
        )

    def _eliminated(self, learner: Learner, memo: Memo, tally: Tally) -> tuple[Scored, Ints]:
        """Islands of one learner share it."""
        with self._locks[learner.name]:
            if learner.name not in self._eliminations:
                self._eliminations[learner.name] = seeds.eliminated(memo, tally)
            return self._eliminations[learner.name]


def _held(masks: Masks, scored: Scored) -> Masks:
    return np.asarray((masks[:, None] == scored.masks).all(axis=2).any(axis=1))
