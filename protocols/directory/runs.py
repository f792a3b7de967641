"""The directory's queue of runs, from a submitter's first request to the last finding that it asks for."""

import itertools
from dataclasses import dataclass, field

from ...selection.errors import InputError
from ...selection.run.ledger import Account
from ..news import findings_after
from ..wire import contents as c
from ..wire.acl import Acl, unique
from ..wire.limits import MOST_QUEUED, MOST_TABLE, UPLOAD_SILENCE
from ..wire.transfer import Download
from .scheduler import RunStore

_SEARCHES_IN_NEWS = 4
_FOLLOW_SECONDS = 600  # How long an ended run's findings are kept for a submitter that does not ask.
_MOST_PAST = 200


@dataclass
class Run:
    id: str
    name: str
    state: c.RunState
    blob: c.Blob | None = None
    store: RunStore | None = None  # Until it has ended.
    accounts: list[Account] = field(default_factory=list)
    folder: str = ""
    progress: float = 0.0
    error: Exception | None = None
    age: float = 0.0  # Its store's, when it joined the queue.
    touched: float = 0.0  # When its submitter was last heard, or it ended.
    request: Acl | None = None
    download: Download | None = None
    upload: str = field(default_factory=lambda: unique("upload"))  # Names the conversations of its download.

    @property
    def ended(self) -> bool:
        return self.state in c.ENDED

    def fetches(self, now: float) -> list[Acl]:
        return [fetch.under(self.upload) for fetch in self.download.due(now)] if self.download else []

    def listing(self) -> c.RunListing:
        progress = self.store.ledger.progress if self.store else self.progress
        return c.RunListing(self.id, self.name, self.state, progress, self.folder, str(self.error or ""))


@dataclass(frozen=True)
class Admit:
    """Unpack a table that has arrived and make its folder. Then call `admit` or `end`."""

    run: Run
    submit: c.Submit
    data: bytearray


@dataclass(frozen=True)
class Close:
    """A run has ended: write its result."""

    run: Run
    store: RunStore


class Queue:
    def __init__(self, out: list[object]):
        self.runs: dict[str, Run] = {}
        self._out = out
        self._now = 0.0

    def next(self) -> Run | None:
        return next((run for run in self.runs.values() if run.state == "queued"), None)

    def refusal(self, packed: c.Blob) -> str | None:
        """Why there is no room for one more run."""
        waiting = [run.blob for run in self.runs.values() if not run.ended and run.blob]
        if packed.size + sum(blob.size for blob in waiting) > MOST_TABLE:
            return f"The tables in the queue may have {MOST_TABLE:,} bytes together, and this has {packed.size:,}."
        if len(waiting) >= MOST_QUEUED:
            return f"The queue is full, at {MOST_QUEUED} runs. Try later."
        return None

    def submit(self, request: Acl, submit: c.Submit, now: float) -> None:
        known = self.runs.get(submit.run)
        if known and not self._forgotten(known):
            self._out.append(request.reply(c.Agree() if known.state == "receiving" else c.Done()))
        elif refusal := self.refusal(submit.packed):
            self._out.append(request.reply(c.Refuse(refusal)))
        else:
            download = Download(submit.packed, request.peer)
            run = Run(submit.run, submit.origin.name[:200], "receiving", submit.packed, touched=now)
            run.request, run.download = request, download
            self.runs.pop(run.id, None)
            self.runs[run.id] = run
            self._out += [request.reply(c.Agree()), *run.fetches(now)]

    def collect(self, sender: str, chunk: c.Chunk, now: float) -> None:
        for run in list(self.runs.values()):
            if (download := run.download) and run.request and download.take(sender, chunk):
                run.touched = now
                self._out += run.fetches(now)
                if download.whole and download.sound:
                    assert isinstance(run.request.content, c.Submit)
                    self._out.append(Admit(run, run.request.content, download.data))
                    run.download = None
                elif download.whole:
                    self.end(
                        run, "failed", RuntimeError("The table that arrived does not match its SHA-256.")
                    )

    def admit(self, run: Run, store: RunStore, folder: str) -> None:
        run.folder = folder
        if run.ended:
            self._out.append(Close(run, store))
            return
        run.state, run.store, run.accounts = "queued", store, store.ledger.accounts
        if self.runs.get(run.id) is not run:
            self.runs.pop(run.id, None)  # A run that goes on again waits its turn.
        self.runs[run.id], run.age = run, store.elapsed
        self._answer(run, c.Done())

    def end(self, run: Run, state: c.RunState, error: Exception | None = None) -> None:
        run.progress = run.listing().progress
        run.state, run.error, run.download, run.touched = state, error, None, self._now
        self._answer(run, c.Failure(c.line(str(error or "It was cancelled.")), isinstance(error, InputError)))
        if run.store:
            self._out.append(Close(run, run.store))
            run.store = None

    def news(self, follow: c.Follow, waiting: str, now: float) -> c.News | c.Refuse:
        run = self.runs.get(follow.run)
        if run is None or self._forgotten(run):
            return c.Refuse("There is no such run.", unknown=True)
        run.touched = now
        if run.state == "queued":
            ahead = itertools.takewhile(lambda other: other is not run, self.runs.values())
            waiting = (
                f"Queued behind {max(1, sum(not other.ended for other in ahead))} of the platform's runs."
            )
        elif run.state != "running":
            waiting = str(run.error or "")
        searches = itertools.islice(findings_after(run.accounts, follow.marks), _SEARCHES_IN_NEWS)
        findings = tuple(itertools.chain.from_iterable(searches))
        return c.News(run.state, findings, c.line(waiting), isinstance(run.error, InputError))

    def tick(self, now: float) -> None:
        self._now = now
        for run in list(self.runs.values()):
            if run.download and now > run.touched + UPLOAD_SILENCE:
                self.end(run, "failed", RuntimeError("Its submitter stopped sending the table."))
            elif run.download:
                self._out += run.fetches(now)
            elif run.ended and now > run.touched + _FOLLOW_SECONDS:
                run.accounts = []
        for run in [run for run in self.runs.values() if run.ended][:-_MOST_PAST]:
            del self.runs[run.id]

    def _forgotten(self, run: Run) -> bool:
        return run.state == "complete" and not run.accounts

    def _answer(self, run: Run, content: c.Done | c.Failure) -> None:
        if run.request:
            self._out.append(run.request.reply(content))
            run.request = None
