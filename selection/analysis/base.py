"""What an analysis reads. An analysis is a function from `Finished` to a value that travels as JSON."""

from dataclasses import dataclass

from ..problem import Problem
from ..records import Appraisal, Member
from ..run.ledger import Ledger


@dataclass(frozen=True)
class Finished:
    """The searches of a run that is complete."""

    problem: Problem
    front: tuple[Member, ...]  # Of the search on all rows.
    choice: Member
    # Of each outer fold, in order. There may be none.
    choices: tuple[Member, ...]
    folds: tuple[Appraisal, ...]


def finished(ledger: Ledger) -> Finished | None:
    whole, folds = ledger.accounts[0].outcome, tuple(a.appraisal for a in ledger.accounts if a.appraisal)
    if not (whole and ledger.finished):
        return None
    choices = tuple(ledger.choice(fold.search) for fold in folds)
    return Finished(ledger.problem, whole.front, ledger.choice(0), choices, folds)
