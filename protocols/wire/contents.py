"""What messages say. Each content has one performative, and one that opens a conversation has a protocol."""

from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta

from ...selection.records import (
    Appraisal,
    Appraise,
    Brief,
    Conclude,
    Finding,
    Island,
    Migrant,
    Outcome,
    Rank,
    Ranking,
)
from ..journal import Origin

Name = Annotated[str, Meta(max_length=300)]
Names = Annotated[tuple[Name, ...], Meta(max_length=32)]
Line = Annotated[str, Meta(max_length=2000)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Seconds = Annotated[float, Meta(ge=0, le=1e9)]
Digest = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
RunId = Annotated[str, Meta(pattern=r"\A[0-9a-z-]{1,64}\Z")]
Role = Literal["directory", "island", "filter"]
# The last three are of agents that are not registered, which only the monitor lists.
AgentState = Literal[
    "idle", "loading", "working", "paused", "stopping", "refused", "starting", "stopped", "lost"
]
RunState = Literal["receiving", "queued", "running", "complete", "failed", "cancelled"]
ENDED: tuple[RunState, ...] = ("complete", "failed", "cancelled")


def line(text: str) -> str:
    """Any text as a `Line`."""
    return " ".join(text.encode(errors="replace").decode().split())[:2000]


class Value(msgspec.Struct, frozen=True):
    pass


class Blob(Value, frozen=True):
    """Bytes that can be fetched from whoever names them."""

    sha256: Digest
    size: Count


class Listing(Value, frozen=True):
    address: str
    role: Role
    state: AgentState
    offers: tuple[str, ...] = ()
    behaviours: tuple[str, ...] = ()
    error: str = ""
    islands: tuple[tuple[int, int], ...] = ()  # Search and island.
    evaluations: int = 0
    rate: float = 0.0  # Evaluations a second.
    label: str = ""  # A short name that it keeps, and that no other agent gets.


class RunListing(Value, frozen=True):
    id: str
    name: str
    state: RunState
    progress: float = 0.0
    folder: str = ""
    error: str = ""

    @property
    def ended(self) -> bool:
        return self.state in ENDED


class Load(Value, tag="load", frozen=True):
    """The task of getting a run's table."""

    packed: Blob = msgspec.field(name="parcel")


class SpanShare(Value, tag="leg", frozen=True):
    """One host's share of a span."""

    brief: Brief
    islands: tuple[Island, ...]
    migrants: tuple[Migrant, ...]  # Those for its islands that were in flight at the checkpoint.
    until: int
    hosts: tuple[str, ...]  # The address that holds each island of the search.
    pace: Seconds = 0.0  # The least time that one island's epoch takes, for demonstrations.

    @property
    def search(self) -> int:
        return self.brief.search


Share = Load | Rank | SpanShare | Conclude | Appraise


class Evolved(Value, tag="islands", frozen=True):
    islands: tuple[Island, ...]


class Flight(Value, array_like=True, frozen=True):
    """A migrant that was sent, for the sniffer."""

    age: Seconds
    receiver: Name
    deal: Count


class Mark(Value, array_like=True, frozen=True):
    """What a submitter already has of one search."""

    ranked: bool
    epoch: int
    concluded: bool
    appraised: bool


def _hyphenated(name: str) -> str:
    return "".join(f"-{c.lower()}" if c.isupper() else c for c in name)[1:]


class Content(Value, omit_defaults=True, tag=_hyphenated, frozen=True):
    performative: ClassVar[str] = "inform"
    protocol: ClassVar[str] = "skerry-notice"

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class _Request(Content, frozen=True):
    performative = "request"
    protocol = "fipa-request"


class _Query(Content, frozen=True):
    performative = "query-ref"
    protocol = "fipa-query"


# Answers to anything.


class Agree(Content, frozen=True):
    performative = "agree"


class Done(Content, frozen=True):
    pass


class Refuse(Content, frozen=True):
    performative = "refuse"
    reason: Line
    unknown: bool = False  # The run or table that was named is not known here.


class Failure(Content, frozen=True):
    performative = "failure"
    reason: Line
    bad_input: bool = False
    out_of_memory: bool = False  # Another agent may manage.


class NotUnderstood(Content, frozen=True):
    performative = "not-understood"
    reason: Line


# The directory as DF and AMS.


class Register(_Request, frozen=True):
    role: Literal["island", "filter"]
    offers: Names = ()  # A filter agent's filters, or an island agent's estimator.
    version: Name = (
        ""  # Skerry's build. A filter agent written without Skerry has none, and gets no packed problem.
    )


class Registered(Content, frozen=True):
    lease: Seconds
    label: Name = ""  # What the platform calls it.


class Deregister(_Request, frozen=True):
    error: Line = ""


class Status(Content, frozen=True):
    protocol = "skerry-lease"
    holding: tuple[Count, ...] = ()  # The deals that it has agreed to and not finished.
    behaviours: Names = ()
    evaluations: Count = 0
    migrants: Count = 0  # Sent since the last status.
    flights: Annotated[tuple[Flight, ...], Meta(max_length=8)] = ()  # A sample of them.


class Lapsed(Content, frozen=True):
    """The sender is not registered, or not present. It should send its presence and register again."""

    performative = "failure"


class Search(_Query, frozen=True):
    role: Role | None = None
    offer: Name | None = None


class Subscribe(Content, frozen=True):
    performative = "subscribe"
    protocol = "fipa-subscribe"
    role: Role | None = None
    offer: Name | None = None


class Unsubscribe(Content, frozen=True):
    performative = "cancel"
    protocol = "fipa-subscribe"


class Agents(Content, frozen=True):
    agents: tuple[Listing, ...]


class Control(_Request, frozen=True):
    action: Literal["pause", "resume", "stop"]
    address: Name


class Stop(_Request, frozen=True):
    reason: Line


class Notice(Content, frozen=True):
    text: Line


# Work.


class Job(_Request, frozen=True):
    deal: Count
    run: RunId
    task: Share
    oldest: Count = 0  # Nothing more will be asked about the receiver's earlier deals.
    searches: tuple[int, ...] = ()  # Those that are worth keeping prepared.


class Finished(Content, frozen=True):
    result: Ranking | Evolved | Outcome | Appraisal | None = None  # None for a Load.
    seconds: Seconds = 0.0  # Spent computing.
    opening: Seconds = 0.0  # Those of a span's first turn, in which a search may have had to be prepared.


class Recall(Content, frozen=True):
    performative = "cancel"
    protocol = "fipa-request"
    deal: Count


class Unload(Content, frozen=True):
    run: RunId


class Migration(Content, tag="migrant", frozen=True):
    protocol = "skerry-migration"
    deal: Count
    migrant: Migrant


class Overdue(_Query, frozen=True):
    deal: Count
    island: int
    epoch: int


# Tables.


class Fetch(_Query, frozen=True):
    sha256: Digest
    offset: Count


class Chunk(Content, frozen=True):
    sha256: Digest
    offset: Count
    data: bytes


class Rows(_Query, frozen=True):
    run: RunId
    search: Count


class RowsAt(Content, frozen=True):
    blob: Blob


# Runs.


class Submit(_Request, frozen=True):
    run: RunId
    version: Name
    packed: Blob = msgspec.field(name="parcel")
    origin: Origin
    findings: tuple[Finding, ...] = ()


class Follow(_Query, frozen=True):
    run: RunId
    marks: tuple[Mark, ...]


class News(Content, frozen=True):
    state: RunState
    findings: tuple[Finding, ...] = ()
    waiting: Line = ""  # Why it is not going on, or why it failed.
    bad_input: bool = False


class CancelRun(_Request, frozen=True):
    run: RunId


class ListRuns(_Query, frozen=True):
    pass


class Runs(Content, frozen=True):
    runs: tuple[RunListing, ...]


AnyContent = (
    Agree | Done | Refuse | Failure | NotUnderstood
    | Register | Registered | Deregister | Status | Lapsed
    | Search | Subscribe | Unsubscribe | Agents | Control | Stop | Notice
    | Job | Finished | Recall | Unload | Migration | Overdue
    | Fetch | Chunk | Rows | RowsAt
    | Submit | Follow | News | CancelRun | ListRuns | Runs
)  # fmt: skip
