"""What an analysis reads. An analysis is a function from `Finished` to a value that travels as JSON."""

from dataclasses import dataclass

from ..problem import Problem
from ..records import Outcome
from ..run.ledger import Ledger


@dataclass(frozen=True)
class Finished:
    """The searches of a run that is complete."""

    problem: Problem
    whole: Outcome  # Of the search on all rows.
    folds: tuple[Outcome, ...]  # Of the outer folds, in order. There may be none.


def finished(ledger: Ledger) -> Finished | None:
    if not ledger.finished:
        return None
    whole, *folds = (account.outcome for account in ledger.accounts if account.outcome)
    return Finished(ledger.problem, whole, tuple(folds))
