"""Does the tasks of one problem. A worker keeps one, and may call it from several threads."""

import threading
import zlib
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from ..errors import InputError
from ..learners import guesser, learner_named
from ..learners.base import ScorerFactory
from ..problem import Problem
from ..records import FAILED, Brief, Conclude, Island, Member, Outcome, Race, Rank, Ranking, Trial
from ..searches import search_class
from ..searches.base import Search
from ..searches.choice import recommend
from ..searches.islands import Islands
from ..searches.scored import SCORE, Scored
from ..searches.space import SearchSpace, Tally
from . import budget
from .assessment import OuterTest
from .epoch_span import Turn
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
                return self._race(task.brief)
            case Conclude():
                return self._conclude(task)

    def advance(self, turn: Turn) -> Island:
        return self._search(turn.brief).advance(turn.island, turn.immigrant, Tally())

    def release(self, search: int) -> None:
        """Free what was prepared for a search. It is prepared again if it is needed."""
        with self._lock:
            self._slots.pop(search, None)

    def _factory(self, learner: str) -> ScorerFactory:
        if (entry := learner_named(learner)).model:
            return entry.scorer
        if self._estimator is None:
            raise InputError(f"This worker was not started with the estimator {learner}.")
        return self._estimator

    def _search(self, brief: Brief) -> Search:
        with self._lock:
            self._slots[brief.search] = slot = self._slots.pop(brief.search, None) or _Slot()
            while len(self._slots) > self.held:
                del self._slots[next(iter(self._slots))]
        with slot.lock:
            if slot.search is None:
                space = SearchSpace(self.problem, brief, self._factory(brief.learner))
                slot.search = search_class(self.problem.settings.search)(space)
            return slot.search

    def _race(self, brief: Brief) -> Trial:
        space, tally = (
            SearchSpace(self.problem, brief, self._factory(brief.learner), budget.RACE_ROWS),
            Tally(),
        )
        search = Islands(space)
        front = Scored.from_points(search.advance(Island(index=0), None, tally).archive, space.genes)
        if not len(front):
            return Trial(search=brief.search, learner=brief.learner, score=FAILED, features=(), evaluations=0)
        # Scored again on new folds, since learners differ in how far they flatter the folds they were searched on.
        entry = front.masks[recommend(front, search.memo)]
        again = space.memo(space.inner_splits("race")).score(entry[None], tally)
        score = float(again.scores[0, SCORE])
        score += abs(score) * space.learner.size.feature_price * int(entry.sum())
        return Trial(
            search=brief.search,
            learner=brief.learner,
            score=score,
            features=space.features(entry),
            evaluations=tally.evaluations,
        )

    def _conclude(self, task: Conclude) -> Outcome:
        search, tally = self._search(task.brief), Tally()
        space, islands = search.space, task.islands
        populations = Scored.from_bytes(
            b"".join(i.population for i in islands), b"".join(i.scores for i in islands), space.genes
        )
        archives = Scored.from_points([point for i in islands for point in i.archive], space.genes)
        front, choice = search.conclude(populations, archives, tally)
        self.release(task.search)
        if not len(front):
            raise InputError(
                f"No subset could be scored: {task.brief.learner} failed, or {self.problem.metric.name} was "
                "undefined, on every one. A class may have too few rows for the folds."
            )
        outcome = Outcome(
            search=task.search,
            learner=task.brief.learner,
            front=tuple(
                Member(features=space.features(mask), score=score, loss=loss, size=size)
                for mask, (score, loss, size) in zip(front.masks, front.scores.tolist(), strict=True)
            ),
            choice=choice,
            rows=len(space.rows),
            evaluations=tally.evaluations,
        )
        return self._tested(outcome, space, front) if task.search else self._explained(outcome, space)

    def _tested(self, outcome: Outcome, space: SearchSpace, front: Scored) -> Outcome:
        outer_test = OuterTest(self.problem, outcome.search, space.learner, self._factory(outcome.learner))
        losses = outer_test.losses(space.columns, space.feature_masks(front.masks))
        selected, evidence = outer_test.assess(np.array(outcome.chosen))
        if self.problem.table.regression:
            evidence = evidence - np.median(evidence)  # Only its order matters, and it travels as float32.
        return replace(
            outcome,
            front=tuple(
                replace(member, test_loss=loss, test_size=size)
                for member, (loss, size) in zip(outcome.front, losses, strict=True)
            ),
            selected=selected,
            all_features=outer_test.assess(np.arange(self.problem.table.features))[0],
            no_features=outer_test.assess(np.empty(0, dtype=np.int64), guesser(self.problem.table).scorer)[0],
            evidence=zlib.compress(evidence.astype("<f4").tobytes()),
        )

    def _explained(self, outcome: Outcome, space: SearchSpace) -> Outcome:
        if not space.learner.explainer:
            return outcome

        def grown(member: Member) -> Member:
            text, size = space.learner.explain(self.problem.table.take(space.rows, np.array(member.features)))
            return replace(member, tree=text, test_size=size)

        return replace(outcome, front=tuple(map(grown, outcome.front)))
