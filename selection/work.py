"""Does the tasks of one problem. A worker keeps one, and may call it from several threads."""

import threading
import zlib
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from . import budget
from .arena import Arena, Tally
from .assessment import Examiner
from .choice import recommend
from .errors import InputError
from .learners import is_estimator, scorer_factory
from .learners.base import ScorerFactory
from .leg import Turn
from .problem import Problem
from .ranking import ranking
from .records import FAILED, Brief, Conclude, Island, Member, Outcome, Race, Rank, Ranking, Trial
from .scored import SCORE, Scored
from .searches import search_class
from .searches.base import Search
from .searches.islands import Islands

# A tree's front counts nodes, so it may lean on features that the other learners' fronts would shed. Charging
# this share of its race score for each feature gives them the near ties.
_TREE_FEATURE_PRICE = 0.005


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
        if not is_estimator(learner):
            return scorer_factory(learner)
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
                arena = Arena(self.problem, brief, self._factory(brief.learner))
                slot.search = search_class(self.problem.settings.search)(arena)
            return slot.search

    def _race(self, brief: Brief) -> Trial:
        arena, tally = Arena(self.problem, brief, self._factory(brief.learner), budget.RACE_ROWS), Tally()
        search = Islands(arena)
        front = Scored.from_points(search.advance(Island(index=0), None, tally).archive, arena.genes)
        if not len(front):
            return Trial(search=brief.search, learner=brief.learner, score=FAILED, features=(), evaluations=0)
        # Scored again on new folds, since learners differ in how far they flatter the folds they were searched on.
        entry = front.masks[recommend(front, search.memo)]
        again = arena.memo(arena.inner_splits("race")).score(entry[None], tally)
        score = float(again.scores[0, SCORE])
        if brief.learner == "c45":
            score += abs(score) * _TREE_FEATURE_PRICE * int(entry.sum())
        return Trial(
            search=brief.search,
            learner=brief.learner,
            score=score,
            features=arena.features(entry),
            evaluations=tally.evaluations,
        )

    def _conclude(self, task: Conclude) -> Outcome:
        search, tally = self._search(task.brief), Tally()
        arena, islands = search.arena, task.islands
        populations = Scored.from_bytes(
            b"".join(i.population for i in islands), b"".join(i.scores for i in islands), arena.genes
        )
        archives = Scored.from_points([point for i in islands for point in i.archive], arena.genes)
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
                Member(features=arena.features(mask), score=score, loss=loss, size=size)
                for mask, (score, loss, size) in zip(front.masks, front.scores.tolist(), strict=True)
            ),
            choice=choice,
            rows=len(arena.rows),
            evaluations=tally.evaluations,
        )
        return self._tested(outcome, arena, front) if task.search else self._with_trees(outcome, arena)

    def _tested(self, outcome: Outcome, arena: Arena, front: Scored) -> Outcome:
        examiner = Examiner(self.problem, outcome.search, outcome.learner, self._factory(outcome.learner))
        losses = examiner.losses(arena.columns, arena.feature_masks(front.masks))
        selected, evidence = examiner.assess(np.array(outcome.front[outcome.choice].features))
        # With no features, any learner can only guess from the training rows' classes, or their mean.
        guesser = scorer_factory("linear" if self.problem.table.regression else "nb")
        if self.problem.table.regression:
            evidence = evidence - np.median(evidence)  # Only its order matters, and it travels as float32.
        return replace(
            outcome,
            front=tuple(
                replace(member, test_loss=loss, test_size=size)
                for member, (loss, size) in zip(outcome.front, losses, strict=True)
            ),
            selected=selected,
            all_features=examiner.assess(np.arange(self.problem.table.features))[0],
            no_features=examiner.assess(np.empty(0, dtype=np.int64), guesser)[0],
            evidence=zlib.compress(evidence.astype("<f4").tobytes()),
        )

    def _with_trees(self, outcome: Outcome, arena: Arena) -> Outcome:
        if outcome.learner != "c45":
            return outcome
        from .learners.c45 import describe

        def grown(member: Member) -> Member:
            text, size = describe(self.problem.table.take(arena.rows, np.array(member.features)))
            return replace(member, tree=text, test_size=size)

        return replace(outcome, front=tuple(map(grown, outcome.front)))
