"""The journal of a run: one JSON event a line, only ever appended to.

`at` is the run's age in seconds, not counting the time between an interruption and `resume`.
"""

from collections.abc import Iterable, Iterator

import msgspec

from ..selection.errors import InputError
from ..selection.ledger import Ledger
from ..selection.records import Finding
from ..selection.result import Result
from ..selection.stand_ins import StandIn

FORMAT = 1


class Origin(msgspec.Struct, frozen=True):
    """Where a run came from, for its report."""

    name: str = "table"  # The data file's name, without its folder.
    command: tuple[str, ...] = ()  # The arguments of `skerry` that repeat the run.
    notes: tuple[str, ...] = ()  # How the table was read.
    path: str = ""  # The data file, as it was typed.


class _Event(msgspec.Struct, frozen=True, kw_only=True, tag_field="event", tag=str.lower):
    at: float


class Started(_Event, frozen=True, kw_only=True):
    """The first line."""

    format: int
    version: str  # Of Skerry.
    time: str  # ISO 8601.
    origin: Origin
    names: tuple[str, ...]  # Findings refer to features by their place here.


class Found(_Event, frozen=True, kw_only=True):
    finding: Finding


class Noted(_Event, frozen=True, kw_only=True):
    """Something that cannot change the answer: an agent came or went, or the run was resumed."""

    text: str


class Ended(_Event, frozen=True, kw_only=True):
    """The run completed or was interrupted. If it is resumed, more events follow."""

    result: Result
    stand_ins: tuple[StandIn, ...] = ()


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
    """Record a journal's findings in a new ledger of its problem. Returns the run's age."""
    age = 0.0
    for event in events:
        age = event.at
        if isinstance(event, Found):
            if not 0 <= event.finding.search < len(ledger.accounts):
                raise InputError("The journal does not belong to its problem.")
            ledger.record(event.finding)
    return age
