"""The simplest driver: one task at a time. Every other driver must give its answer."""

from .learners.base import ScorerFactory
from .ledger import Ledger
from .leg import Leg, in_flight
from .problem import Problem
from .records import Checkpoint, Evolve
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
    leg = Leg(task.brief, task.islands, in_flight(task.brief, task.islands), until)
    while turn := leg.next_turn():
        leg.receive(leg.finish(work.advance(turn)))
    return Checkpoint(search=task.search, islands=tuple(leg.islands.values()))
