"""The journal of a run: one JSON event a line, only ever appended to.

`at` is the run's age in seconds, not counting the time between an interruption and `resume`.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import Any

import msgspec

from ..selection.analysis.result import Result
from ..selection.analysis.worth import Substitute
from ..selection.errors import InputError
from ..selection.problem import Problem
from ..selection.records import Appraisal, Brief, Checkpoint, Finding, Outcome, Ranking
from ..selection.run.ledger import Account, Ledger

FORMAT = 1


class Source(msgspec.Struct, frozen=True):
    """What it takes to read a run's table again."""

    path: str  # Absolute.
    options: dict[str, Any]  # How the file was read.
    time: str | None = None  # The column that put its rows in order.
    # How its columns were written, by which later rows are read. Releases before 0.3.0 stored none.
    conventions: dict[str, Any] | None = None


class Origin(msgspec.Struct, frozen=True):
    """Where a run came from, for its report."""

    name: str = "table"  # The data file's name, without its folder.
    command: tuple[str, ...] = ()  # The arguments of `skerry` that repeat the run.
    notes: tuple[str, ...] = ()  # How the table was read.
    path: str = ""  # The data file, as it was typed.
    source: Source | None = None
    alarms: tuple[str, ...] = ()  # The notes that belong beside the answer.


class _Event(msgspec.Struct, frozen=True, kw_only=True, tag_field="event", tag=str.lower):
    at: float


class Started(_Event, frozen=True, kw_only=True):
    """The first line."""

    format: int
    version: str  # Of Skerry.
    time: str  # ISO 8601.
    origin: Origin
    names: tuple[str, ...]  # Findings refer to features by their place here.
    # 0.1.0 wrote neither of these.
    procedure: str = ""  # Findings of different procedures must not be mixed.
    problem: str = ""  # The SHA-256 of the packed problem.


class Trial(msgspec.Struct, frozen=True, tag="trial"):
    """A learner's score in the race with which a search began before 0.3.0."""

    search: int
    learner: str
    score: float


class Found(_Event, frozen=True, kw_only=True, omit_defaults=True):
    finding: Finding | Trial
    # With the first checkpoint of the search on all rows: what its bits mean, so that any later release can read it.
    brief: Brief | None = None


class Noted(_Event, frozen=True, kw_only=True):
    """Something that cannot change the answer: an agent came or went, or the run was resumed."""

    text: str


class Ended(_Event, frozen=True, kw_only=True):
    """The run completed or was interrupted. If it is resumed, more events follow."""

    result: Result
    stand_ins: tuple[Substitute, ...] = ()


Event = Started | Found | Noted | Ended


class _Header(msgspec.Struct):
    format: int


_DECODER: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


def encode(event: Event) -> bytes:
    return msgspec.json.encode(event) + b"\n"


def decode(lines: Iterable[bytes]) -> Iterator[Event]:
    """The events of a journal. A last line with no newline was torn by a crash, and is left out."""
    for number, line in enumerate(lines, 1):
        if not line.endswith(b"\n"):
            return
        try:
            if number == 1 and (found := msgspec.json.decode(line, type=_Header).format) != FORMAT:
                raise InputError(f"The journal has format {found}, and this Skerry reads format {FORMAT}.")
            yield _DECODER.decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"Line {number} of the journal is damaged: {error}.") from error


def replay(events: Iterable[Event], ledger: Ledger) -> float:
    """Record the findings of this procedure's journal in a new ledger of its problem. Returns the run's age."""
    age = 0.0
    for event in events:
        age = event.at
        if isinstance(event, Found) and not isinstance(event.finding, Trial):
            _account_of(event, ledger)
            ledger.record(event.finding)
    return age


def read_back(events: Iterable[Event], ledger: Ledger) -> float:
    """`replay` for the journal of any procedure. It plans nothing, so the ledger can be read but cannot go on."""
    age, whole, trials = 0.0, ledger.accounts[0], list[Trial]()
    whole.brief = None
    for event in events:
        age = event.at
        if isinstance(event, Found):
            account = _account_of(event, ledger)
            account.brief = event.brief or account.brief
            match event.finding:
                case Ranking() as ranking:
                    account.rankings[ranking.filter] = ranking
                case Trial(search=0) as trial:
                    trials.append(trial)
                case Checkpoint() as checkpoint:
                    account.checkpoint = checkpoint
                case Outcome() as outcome:
                    account.outcome = outcome
                case Appraisal() as appraisal:
                    account.appraisal = appraisal
    if whole.checkpoint and not whole.brief:
        whole.brief = _implied_brief(ledger.problem, whole, whole.checkpoint, trials)
    return age


def _account_of(found: Found, ledger: Ledger) -> Account:
    if not 0 <= found.finding.search < len(ledger.accounts):
        raise InputError("The journal does not belong to its problem.")
    return ledger.accounts[found.finding.search]


def _implied_brief(problem: Problem, whole: Account, checkpoint: Checkpoint, trials: list[Trial]) -> Brief:
    """The migration of a journal of 0.1.0, which has no brief.

    Its learner is the race's best. Its bits are the problem's genes or, where `islands` screened them,
    the first 300 that the filters name in turn.
    """
    genes, gene_of = problem.genes, {feature: gene for gene in problem.genes for feature in gene}
    rankings = (whole.rankings[name].features for name in problem.settings.filters or ())
    orders = [order for r in rankings if (order := dict.fromkeys(gene_of[f] for f in r if f in gene_of))]
    if problem.settings.search == "islands" and orders and len(genes) > 300:
        genes = tuple(sorted([g for g in dict.fromkeys(chain(*zip_longest(*orders))) if g][:300]))
    trials = [trial for name in ("linear", "nb", "knn", "c45") for trial in trials if trial.learner == name]
    return Brief(
        search=0,
        learner=min(trials, key=lambda trial: trial.score).learner if trials else problem.learner.name,
        genes=genes,
        orders={},
        islands=len(checkpoint.islands),
        epochs=checkpoint.epoch,
        evaluations=0,
    )
