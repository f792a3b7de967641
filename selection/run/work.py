"""Does the tasks of one problem. A worker keeps one, and may call it from several threads."""

import threading
import zlib
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from ..errors import InputError
from ..learners import Learner, guesser, learner_named
from ..learners.base import ScorerFactory
from ..problem import Problem
from ..records import Brief, Conclude, Island, Member, Outcome, Race, Rank, Ranking, Trial
from ..searches import search_class
from ..searches.base import Search
from ..searches.scored import Scored
from ..searches.space import SearchSpace, Tally
from .assessment import OuterTest
from .conclusion import final_front
from .epoch_span import Turn
from .ranking import ranking
from .trials import run_trial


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
                return run_trial(
                    task, SearchSpace(self.problem, task.brief, self._factory(task.brief.learner))
                )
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

    def _tester(self, learner: Learner) -> ScorerFactory:
        return learner.tester if learner.model else self._factory(learner.name)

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
        outcome = Outcome(
            search=task.search,
            learner=task.brief.learner,
            front=front,
            choice=choice,
            rows=len(space.rows),
            evaluations=tally.evaluations,
        )
        return self._tested(outcome, space) if task.search else self._explained(outcome, space)

    def _tested(self, outcome: Outcome, space: SearchSpace) -> Outcome:
        learner, baseline = space.learner, learner_named(space.brief.baseline or outcome.learner)
        outer_test = OuterTest(self.problem, outcome.search, [learner, baseline])
        losses = outer_test.losses([member.features for member in outcome.front], self._factory(learner.name))
        selected, evidence = outer_test.assess(outcome.chosen, self._tester(learner))
        everything = tuple(range(self.problem.table.features))
        same = outcome.chosen == everything and baseline.name == learner.name
        if self.problem.table.regression:
            evidence = evidence - np.median(evidence)  # Only its order matters, and it travels as float32.
        return replace(
            outcome,
            front=tuple(
                replace(member, test_loss=loss, test_size=size)
                for member, (loss, size) in zip(outcome.front, losses, strict=True)
            ),
            selected=selected,
            all_features=selected if same else outer_test.assess(everything, self._tester(baseline))[0],
            no_features=outer_test.assess((), guesser(self.problem.table).scorer)[0],
            evidence=zlib.compress(evidence.astype("<f4").tobytes()),
        )

    def _explained(self, outcome: Outcome, space: SearchSpace) -> Outcome:
        if not space.learner.explainer:
            return outcome

        def grown(member: Member) -> Member:
            text, size = space.learner.explain(self.problem.table.take(space.rows, np.array(member.features)))
            return replace(member, tree=text, test_size=size)

        return replace(outcome, front=tuple(map(grown, outcome.front)))
