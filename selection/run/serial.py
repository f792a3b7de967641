"""The simplest driver: one task at a time. Every other driver must give its answer."""

from ..learners.base import ScorerFactory
from ..problem import Problem
from ..records import Checkpoint, Evolve
from .epoch_span import EpochSpan, in_flight
from .ledger import Ledger
from .work import Work


def solve(problem: Problem, estimator: ScorerFactory | None = None) -> Ledger:
    ledger, work = Ledger(problem), Work(problem, estimator)
    while not ledger.finished:
        for task in ledger.due(width=1):
            ledger.record(
                evolve(work, task, task.brief.epochs) if isinstance(task, Evolve) else work.perform(task)
            )
    return ledger


def evolve(work: Work, task: Evolve, until: int) -> Checkpoint:
    span = EpochSpan(task.brief, task.islands, in_flight(task.brief, task.islands), until)
    while turn := span.next_turn():
        span.receive(span.finish(work.advance(turn)))
    return Checkpoint(search=task.search, islands=tuple(span.islands.values()))
