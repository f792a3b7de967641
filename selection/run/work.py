"""Does the tasks of one problem. A worker keeps one, and may call it from several threads."""

import threading
from dataclasses import dataclass, field

from ..errors import InputError
from ..learners.base import ScorerFactory
from ..problem import Problem
from ..records import Appraisal, Appraise, Brief, Conclude, Island, Outcome, Rank, Ranking
from ..searches import search_class
from ..searches.base import Search
from ..searches.space import SearchSpace, Tally
from .ending.appraisal import appraised
from .ending.conclusion import concluded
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
        self._kind = search_class(problem.settings.search)
        self._plan = self._kind.plan(problem)
        self._slots: dict[int, _Slot] = {}
        self._lock = threading.Lock()

    def perform(self, task: Rank | Conclude | Appraise) -> Ranking | Outcome | Appraisal:
        match task:
            case Rank():
                return ranking(self.problem, task.search, task.filter)
            case Conclude():
                search = self._search(task.brief)
                self.release(task.search)
                return concluded(task, search, self._estimator)
            case Appraise():
                self._check_learner()
                return appraised(self.problem, task, self._estimator)

    def advance(self, turn: Turn) -> Island:
        return self._search(turn.brief).advance(turn.island, turn.immigrant, Tally())

    def release(self, search: int) -> None:
        """Free what was prepared for a search. It is prepared again if it is needed."""
        with self._lock:
            self._slots.pop(search, None)

    def _check_learner(self) -> None:
        if self.problem.learner.imports and self._estimator is None:
            raise InputError(f"This worker was not started with the estimator {self.problem.learner.name}.")

    def _search(self, brief: Brief) -> Search:
        self._check_learner()
        with self._lock:
            self._slots[brief.search] = slot = self._slots.pop(brief.search, None) or _Slot()
            while len(self._slots) > self.held:
                del self._slots[next(iter(self._slots))]
        with slot.lock:
            if slot.search is None:
                extremes = self._kind.extremes(self.problem.settings)
                slot.search = self._kind(
                    SearchSpace(self.problem, self._plan, brief, self._estimator, extremes)
                )
            return slot.search
