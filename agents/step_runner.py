"""Where an island or filter agent computes. One thread uses it."""

from collections.abc import Callable

from ..protocols.worker import Forget, Made, Step, Unpack
from ..selection.data.table import Table
from ..selection.learners.base import ScorerFactory
from ..selection.problem import Problem
from ..selection.run import packing
from ..selection.run.epoch_span import Turn
from ..selection.run.work import Work
from .files.mapped_tables import Shelf

# From an estimator's name, a table and the time limit to a ScorerFactory, which may have a `close` method.
EstimatorLoader = Callable[[str, Table, float | None], ScorerFactory]


class StepRunner:
    def __init__(
        self, born_with: Problem | None = None, estimator: tuple[str, EstimatorLoader] | None = None
    ):
        """`estimator` is the one that the agent's own command line named."""
        self._born_with, self._estimator = born_with, estimator
        self._work: Work | None = None
        self._factory: ScorerFactory | None = None
        self.shelf = Shelf()
        self._prepared: set[int] = set()

    def do(self, step: Step) -> Made:
        action = step.action
        if isinstance(action, Unpack | Forget):
            self.close()
            if isinstance(action, Unpack):
                born = action.data is None and not action.shelved
                self._load(
                    self._born_with if born else packing.unpack(self.shelf.take(action.sha256, action.data))
                )
            return None
        assert self._work
        search = action.brief.search if isinstance(action, Turn) else action.search
        for closed in self._prepared.difference(step.searches, [search]):
            self._work.release(closed)
        self._prepared = self._prepared.intersection(step.searches) | {search}
        self._work.held = len(self._prepared)
        return self._work.advance(action) if isinstance(action, Turn) else self._work.perform(action)

    def close(self) -> None:
        if close := getattr(self._factory, "close", None):
            close()
        self._work = self._factory = None
        self.shelf.close()

    def _load(self, problem: Problem | None) -> None:
        assert problem
        if self._estimator and self._estimator[0] in problem.learner.imports:
            name, load = self._estimator
            self._factory = load(name, problem.table, problem.settings.time_limit)
        self._work = Work(problem, self._factory)
