"""The decisions of an island or filter agent: what to answer, what to compute next and where migrants go."""

import errno
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from ..selection.errors import InputError
from ..selection.records import LAG, Appraisal, Appraise, Conclude, Island, Migrant, Outcome, Rank, Ranking
from ..selection.run.epoch_span import EpochSpan, Turn
from .checks import are_migrants
from .core import Core, End, Say
from .directory.ring import settled
from .wire import contents as c
from .wire.acl import ASKING, Acl, new_conversation, opening
from .wire.limits import MOST_TABLE, PATIENCE
from .wire.transfer import Download

_REGISTER_SECONDS = 0.5
_MOST_EARLY = 4096


@dataclass(frozen=True)
class Enrol:
    """Send directed presence to the directory, and then this request."""

    request: Acl


@dataclass(frozen=True)
class Unpack:
    """Take up a table: the bytes given, a copy that is `shelved` on its machine, or else the one it was born with."""

    data: bytearray | None
    sha256: str = ""
    shelved: bool = False


@dataclass(frozen=True)
class Forget:
    """Let go of the table."""


@dataclass(frozen=True)
class Step:
    """One piece of computing. An agent does one at a time."""

    deal: int
    action: Unpack | Forget | Rank | Turn | Conclude | Appraise
    searches: tuple[int, ...] = ()  # To keep prepared.
    pace: float = 0.0


Made = Island | Ranking | Outcome | Appraisal | None


@dataclass
class _Held:
    request: Acl
    job: c.Job
    moved: float  # When it last went on, or asked for what it lacks.
    span: EpochSpan | None = None
    download: Download | None = None
    sent: dict[tuple[int, int], Migrant] = field(default_factory=dict)
    seconds: float = 0.0
    opening: float = 0.0
    answer: c.Finished | c.Failure | None = None

    def fetches(self, now: float) -> list[Acl]:
        due = self.download.due(now) if self.download else []
        return [fetch.under(self.request.conversation) for fetch in due]


class WorkerCore(Core):
    def __init__(
        self,
        address: str,
        directory: str,
        service: c.Register,
        born_with: str = "",
        shelved: Callable[[str], bool] = lambda sha256: False,
    ):
        """It need not fetch the packed problem whose SHA-256 is `born_with`, nor one that is `shelved`."""
        super().__init__()
        self.address, self.directory, self.service = address, directory, service
        self.registered = False
        self.evaluations = 0
        self._born_with, self._shelved = born_with, shelved
        self._run = ""  # Whose table is loaded.
        self._forget = False
        self._held: dict[int, _Held] = {}
        self._searches: tuple[int, ...] = ()
        self._early: deque[tuple[str, c.Migration]] = deque(maxlen=_MOST_EARLY)  # Came before their deal.
        self._flights: deque[tuple[float, str, int]] = deque(maxlen=4)
        self._migrants = 0
        self._enrolled = -math.inf
        self._tries = 0

    def connected(self, now: float) -> None:
        self.registered, self._enrolled = False, -math.inf
        self.tick(now)

    def presence(self, address: str, available: bool, now: float) -> None:
        if address == self.directory and not available:
            self.registered = False

    def tick(self, now: float) -> None:
        if not self.registered and now >= self._enrolled + min(_REGISTER_SECONDS * self._tries, PATIENCE):
            self._enrolled, self._tries = now, self._tries + 1
            self.out.append(Enrol(new_conversation(self.directory, self.service)))
            if self._tries == 5:
                self.out.append(Say("Waiting for the directory."))
        for held in self._unfinished():
            if held.download:
                self.out += held.fetches(now)
            elif held.span and now >= held.moved + PATIENCE:
                held.moved = now
                for island, epoch in held.span.awaited():
                    overdue = c.Overdue(held.job.deal, island, epoch)
                    self.out.append(new_conversation(_host(held, island - 1), overdue))

    @property
    def busy(self) -> bool:
        return bool(self._unfinished())

    def report(self, behaviours: tuple[str, ...], now: float) -> None:
        """Renew the lease. From what it is holding, the directory sees whether a message was lost."""
        status = c.Status(
            holding=tuple(held.job.deal for held in self._unfinished()),
            behaviours=behaviours,
            evaluations=self.evaluations,
            migrants=self._migrants,
            flights=tuple(c.Flight(round(now - at, 3), to, deal) for at, to, deal in self._flights),
        )
        self._flights.clear()
        self._migrants = 0
        self.out.append(new_conversation(self.directory, status))

    def hear(self, message: Acl, now: float) -> None:
        match content := message.content:
            case c.Migration():
                self._take_in(message.peer, content, now)
            case c.Overdue():
                self._send_again(message, content)
            case _ if message.peer == self.directory:
                self._obey(message, now)
            case _ if content.performative in ASKING:
                self.out.append(message.reply(c.Refuse("Only the directory may ask that.")))

    def too_long(self, message: Acl, reason: str) -> None:
        self.out.append(message.reply(c.Failure(reason)))

    def next_step(self) -> Step | None:
        """The earliest search first, so that searches end one by one and their memory is freed."""
        if self._forget:
            self._forget = False
            return Step(-1, Forget())
        for held in sorted(self._unfinished(), key=lambda held: getattr(held.job.task, "search", -1)):
            deal = held.job.deal
            match task := held.job.task:
                case c.Load() if held.job.run == self._run:
                    self._answer(held, c.Finished())
                case c.Load() if held.download is None or held.download.whole:
                    self._run = ""
                    self._held = {d: other for d, other in self._held.items() if other.answer or d == deal}
                    data, sha256 = held.download.data if held.download else None, task.packed.sha256
                    return Step(deal, Unpack(data, sha256, data is None and sha256 != self._born_with))
                case c.SpanShare() if held.span and (turn := held.span.next_turn()):
                    return Step(deal, turn, self._searches, task.pace)
                case Rank() | Conclude() | Appraise():
                    return Step(deal, task, self._searches)
        return None

    def finish(self, step: Step, made: Made, seconds: float, now: float) -> None:
        self.evaluations += getattr(made, "evaluations", 0)
        if isinstance(step.action, Turn):
            self.evaluations -= step.action.island.evaluations
        held = self._held.get(step.deal)
        if held is None or held.answer:
            return
        held.seconds, held.opening, held.moved = held.seconds + seconds, held.opening or seconds, now
        if not isinstance(made, Island):
            if isinstance(step.action, Unpack):
                self._run = held.job.run
            self._answer(held, c.Finished(made, round(held.seconds, 4)))
        # If the job was recalled and given again meanwhile, this turn belongs to a span that is gone.
        elif held.span and made.epoch == held.span.islands[made.index].epoch + 1:
            self._send_on(held, held.span.finish(made), now)
            islands = tuple(held.span.islands.values())
            if held.span.over or settled(held.span.brief, islands):
                self._answer(held, c.Finished(c.Evolved(islands), held.seconds, held.opening))

    def fail(self, step: Step, error: Exception) -> None:
        held = self._held.get(step.deal)
        if held and isinstance(held.job.task, c.Load) and getattr(step.action, "shelved", False):
            held.download = Download(held.job.task.packed, self.directory)  # The next tick asks for it.
        elif held:
            self._answer(held, _failure(error))

    def _obey(self, message: Acl, now: float) -> None:
        match content := message.content:
            case c.Registered():
                if not self.registered:
                    self.out.append(Say(f"Joined the platform as {content.label}."))
                self.registered, self._tries = True, 0
            case c.Refuse() | c.NotUnderstood() if message.conversation.startswith(self.service.kind):
                self.out.append(End(InputError(f"The directory refused this agent. {content.reason}")))
            case c.Lapsed():
                self.registered = False
            case c.Job():
                self._accept(message, content, now)
            case c.Recall():
                # A finished span is kept even so, since another host may yet ask for its migrants.
                if content.deal in self._held and not self._held[content.deal].answer:
                    del self._held[content.deal]
                self.out.append(message.reply(c.Done()))
            case c.Chunk():
                self._collect(content, now)
            case c.Unload() if content.run == self._run:
                self._run, self._forget = "", True
                self._held = {deal: held for deal, held in self._held.items() if held.job.run != content.run}
            case c.Notice():
                self.out.append(Say(content.text))
            case c.Stop():
                self.out += [message.reply(c.Agree()), message.reply(c.Done()), Say(content.reason), End()]
            case _ if content.performative in ASKING:
                self.out.append(
                    message.reply(c.NotUnderstood(f'This agent does not answer "{content.kind}".'))
                )

    def _accept(self, request: Acl, job: c.Job, now: float) -> None:
        task, known = job.task, self._held.get(job.deal)
        if known and known.job == job:
            self.out.append(request.reply(known.answer or c.Agree()))
            return
        if refusal := self._refusal(job):
            self.out.append(request.reply(refusal))
            return
        self._held = {d: held for d, held in self._held.items() if d >= job.oldest or not held.answer}
        self._held[job.deal] = held = _Held(request, job, now)
        self._searches = job.searches
        self.out.append(request.reply(c.Agree()))
        if isinstance(task, c.SpanShare):
            held.span = EpochSpan(task.brief, task.islands, task.migrants, task.until)
            early = [entry for entry in self._early if entry[1].deal >= job.oldest]
            self._early.clear()
            for sender, migration in early:
                self._take_in(sender, migration, now)
        elif isinstance(task, c.Load) and job.run == self._run:
            self._answer(held, c.Finished())
        elif isinstance(task, c.Load) and not (
            task.packed.sha256 == self._born_with or self._shelved(task.packed.sha256)
        ):
            held.download = Download(task.packed, self.directory)
            self.out += held.fetches(now)

    def _refusal(self, job: c.Job) -> c.Refuse | None:
        task, service = job.task, self.service
        if isinstance(task, c.Load):
            return (
                c.Refuse(f"The table is over {MOST_TABLE:,} bytes.")
                if task.packed.size > MOST_TABLE
                else None
            )
        if job.run != self._run:
            return c.Refuse("The run's table is not loaded.", unknown=True)
        if service.role == "filter" and not (isinstance(task, Rank) and task.filter in service.offers):
            return c.Refuse(c.line(f"This agent only ranks by {', '.join(service.offers)}."))
        return None

    def _collect(self, chunk: c.Chunk, now: float) -> None:
        for held in self._unfinished():
            if held.download and held.download.take(self.directory, chunk):
                self.out += held.fetches(now)
                if held.download.whole and not held.download.sound:
                    self._answer(held, c.Failure("The table that arrived does not match its SHA-256."))

    def _take_in(self, sender: str, migration: c.Migration, now: float) -> None:
        held, migrant = self._held.get(migration.deal), migration.migrant
        if held is None:
            self._early.append((sender, migration))
        elif (
            held.span
            and sender == _host(held, migrant.island - 1)
            and are_migrants(migrant.subset, held.span.brief)
        ):
            held.span.receive(migrant)
            held.moved = now

    def _send_on(self, held: _Held, migrant: Migrant, now: float) -> None:
        assert held.span
        receiver = _host(held, migrant.island)
        if receiver == self.address:
            held.span.receive(migrant)
        # The last migrants of a span travel in its checkpoint.
        elif migrant.epoch + LAG <= held.span.until:
            held.sent[migrant.island, migrant.epoch] = migrant
            self._flights.append((now, receiver, held.job.deal))
            self._migrants += 1
            self.out.append(opening(receiver, held.request.conversation, c.Migration(held.job.deal, migrant)))

    def _send_again(self, query: Acl, overdue: c.Overdue) -> None:
        held = self._held.get(overdue.deal)
        migrant = held.sent.get((overdue.island, overdue.epoch)) if held else None
        if held and migrant and query.peer == _host(held, migrant.island):
            self.out.append(query.reply(c.Migration(overdue.deal, migrant)))
        else:
            self.out.append(query.reply(c.Refuse("That migrant has not been chosen yet.")))

    def _answer(self, held: _Held, answer: c.Finished | c.Failure) -> None:
        held.answer, held.download, held.span = answer, None, None
        self.out.append(held.request.reply(answer))

    def _unfinished(self) -> list[_Held]:
        return [held for held in self._held.values() if not held.answer]


def _failure(error: Exception) -> c.Failure:
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return c.Failure(c.line(f"It ran out of memory. {error}"), out_of_memory=True)
    bad_input = isinstance(error, InputError)
    return c.Failure(c.line(str(error) if bad_input else f"{type(error).__name__}: {error}"), bad_input)


def _host(held: _Held, island: int) -> str:
    assert isinstance(held.job.task, c.SpanShare)
    return held.job.task.hosts[island % len(held.job.task.hosts)]
