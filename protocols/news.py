"""How a submitter's ledger keeps up with the directory's. It says what it has, so nothing lost matters."""

from collections.abc import Iterator, Sequence

from ..selection.records import Finding
from ..selection.run.ledger import Account, Ledger
from .wire.contents import Mark

NOTHING = Mark(ranked=False, epoch=0, concluded=False, appraised=False)


def marks_of(ledger: Ledger) -> tuple[Mark, ...]:
    return tuple(
        Mark(
            ranked=len(account.rankings) == len(ledger.problem.filters),
            epoch=account.checkpoint.epoch if account.checkpoint else 0,
            concluded=account.outcome is not None,
            appraised=account.appraisal is not None,
        )
        for account in ledger.accounts
    )


def findings_after(accounts: Sequence[Account], marks: Sequence[Mark] = ()) -> Iterator[list[Finding]]:
    """Search by search, in the order in which a ledger takes them. With no marks, all that there are."""
    marked = list(zip(accounts, marks or [NOTHING] * len(accounts), strict=False))
    for account, mark in marked:
        if account.brief is None or mark.concluded:
            continue
        findings: list[Finding] = [] if mark.ranked else [*account.rankings.values()]
        if account.checkpoint and account.checkpoint.epoch > mark.epoch:
            findings.append(account.checkpoint)
        if account.outcome:
            findings.append(account.outcome)
        if findings:
            yield findings
    for account, mark in marked:
        if account.appraisal and not mark.appraised:
            yield [account.appraisal]
