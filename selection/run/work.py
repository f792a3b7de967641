"""Does the tasks of one problem. A worker keeps one, and may call it from several threads."""

import threading
import zlib
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from ..arrays import Floats
from ..errors import InputError
from ..learners import GUESSER, Learner
from ..learners.base import ScorerFactory
from ..problem import Problem
from ..records import Assessment, Brief, Change, Conclude, Island, Outcome, Race, Rank, Ranking, Trial
from ..searches import learner_for, search_class
from ..searches.base import Search
from ..searches.scored import Scored
from ..searches.space import SearchSpace, Tally
from .ending.assessment import OuterTest
from .ending.changes import trades
from .ending.conclusion import final_front
from .ending.culprits import culprits
from .epoch_span import Turn
from .race.trials import run_trial
from .ranking import ranking


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    search: Search | None = None


class Work:
    def __init__(self, problem: Problem, estimator: ScorerFactory | None = None, held: int = 4):
        """`estimator` is the learner, if that is a user's. At most `held` searches stay prepared at once."""
        self.problem = problem
        self.held = held
        self._estimator = estimator
        self._slots: dict[int, _Slot] = {}
        self._lock = threading.Lock()

    def perform(self, task: Rank | Race | Conclude) -> Ranking | Trial | Outcome:
        match task:
            case Rank():
                return ranking(self.problem, task.search, task.filter)
            case Race():
                return run_trial(task, self._space(task.brief))
            case Conclude():
                return self._conclude(task)

    def advance(self, turn: Turn) -> Island:
        return self._search(turn.brief).advance(turn.island, turn.immigrant, Tally())

    def release(self, search: int) -> None:
        """Free what was prepared for a search. It is prepared again if it is needed."""
        with self._lock:
            self._slots.pop(search, None)

    def _space(self, brief: Brief) -> SearchSpace:
        learner = learner_for(brief.learner, self.problem.settings)
        if not learner.model and self._estimator is None:
            raise InputError(f"This worker was not started with the estimator {learner.name}.")
        return SearchSpace(self.problem, brief, learner, self._estimator)

    def _estimator_or(self, learner: Learner, own: ScorerFactory) -> ScorerFactory:
        return own if learner.model or self._estimator is None else self._estimator

    def _search(self, brief: Brief) -> Search:
        with self._lock:
            self._slots[brief.search] = slot = self._slots.pop(brief.search, None) or _Slot()
            while len(self._slots) > self.held:
                del self._slots[next(iter(self._slots))]
        with slot.lock:
            if slot.search is None:
                space = self._space(brief)
                slot.search = search_class(self.problem.settings.search)(space)
            return slot.search

    def _conclude(self, task: Conclude) -> Outcome:
        search, tally = self._search(task.brief), Tally()
        space, islands = search.space, task.islands
        populations = Scored.from_bytes(
            b"".join(i.population for i in islands), b"".join(i.scores for i in islands), space.genes
        )
        archives = Scored.from_points([point for i in islands for point in i.archive], space.genes)
        front, choice = final_front(search, populations, archives, tally)
        self.release(task.search)
        if not front:
            raise InputError(
                f"No subset could be scored: {task.brief.learner} failed, or {self.problem.metric.name} was "
                "undefined, on every one. A class may have too few rows for the folds."
            )
        # Under a time limit a failure may be a fit that hung, which is not worth waiting for again.
        blames = not (task.search or space.settings.time_limit) and any(i.failures for i in islands)
        failing = culprits(space, space.mask(front[0].features), tally) if blames else ()
        outcome = Outcome(
            search=task.search,
            learner=task.brief.learner,
            front=front,
            choice=choice,
            rows=len(space.rows),
            evaluations=tally.evaluations,
            failing=failing,
        )
        return self._tested(outcome, space) if task.search else outcome

    def _assess(
        self, test: OuterTest, features: tuple[int, ...], learner: Learner
    ) -> tuple[Assessment, Floats]:
        return test.assess(
            features, self._estimator_or(learner, learner.tester), piecemeal=bool(learner.predictor)
        )

    def _tested(self, outcome: Outcome, space: SearchSpace) -> Outcome:
        learner, baseline = (
            space.learner,
            learner_for(space.brief.baseline or outcome.learner, self.problem.settings),
        )
        widest = len({feature for member in outcome.front for feature in member.features})
        outer_test, widest_test = (
            OuterTest(self.problem, outcome.search, [learner, baseline], w) for w in (widest, 0)
        )
        quick = self._estimator_or(learner, learner.scorer)
        tested, guess = outer_test.members(outcome.front, quick), outer_test.assess((), GUESSER.scorer)[0]
        tried = trades(self.problem, space.brief, outcome.chosen, learner.appraisals)
        subsets = [subset for trade in tried if (subset := trade.applied(outcome.chosen))]
        losses = {(): guess.loss} | dict(zip(subsets, outer_test.losses(subsets, quick), strict=True))
        before = tested[outcome.choice].test_loss
        changes = tuple(
            Change(
                feature=trade.out[0], rise=after - before, substitute=trade.into[0] if trade.into else None
            )
            for trade in tried
            if before is not None and (after := losses[trade.applied(outcome.chosen)]) is not None
        )
        selected, evidence = self._assess(outer_test, outcome.chosen, learner)
        everything = tuple(range(self.problem.table.features))
        same = outcome.chosen == everything and baseline.name == learner.name
        if self.problem.table.regression:
            evidence = evidence - np.median(evidence)  # Only its order matters, and it travels as float32.
        return replace(
            outcome,
            front=tested,
            selected=selected,
            all_features=selected if same else self._assess(widest_test, everything, baseline)[0],
            no_features=guess,
            changes=changes,
            evidence=zlib.compress(evidence.astype("<f4").tobytes()),
        )
