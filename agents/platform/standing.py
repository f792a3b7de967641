"""A platform that stands: it takes runs from anyone invited, one after another, until it is stopped."""

import asyncio
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...behaviours.base import OneShot
from ...prosody import launcher
from ...prosody.site import DOMAIN
from ...protocols.checks import misfit
from ...protocols.directory.runs import Admit, Close, Run
from ...protocols.journal import Noted
from ...protocols.wire.contents import RunListing
from ...protocols.wire.transfer import blob_of
from ...selection.analysis.result import Result
from ...selection.errors import InputError
from ...selection.run import packing
from ..directory import DirectoryAgent
from ..invite import DIRECTORY, Invite, join_line
from ..launch.background import Background
from ..launch.fork_server import ForkServer
from ..launch.own_agents import OwnAgents
from ..run_folder import REPORT, RESULT, RunFolder, read_events, read_started
from .home import LOCAL, Home, Place
from .memory import Memory, keep, recall
from .view import Page, View

ReportWriter = Callable[[Path], object]
_FAILED, _CANCELLED = "Failed: ", "Cancelled."  # The journal's note of how a run ended.


class AdmitRun(OneShot):
    def __init__(self, admit: Admit):
        super().__init__()
        self.admit = admit

    async def run(self) -> None:
        agent, run = self.agent, self.admit.run
        try:
            folder = await asyncio.to_thread(agent.make_folder, self.admit)
        except Exception as error:  # Whatever a stranger's table raises ends its run and not the platform.
            agent.core.queue.end(run, "failed", error)
            agent.say(f"Run {run.id} was refused. {error}")
        else:
            agent.say(f"Run {run.id} ({run.name}) was submitted.")
            agent.core.add(run, folder, str(folder.path), time.monotonic())
        agent.act()


class CloseRun(OneShot):
    def __init__(self, close: Close):
        super().__init__()
        self.close = close

    async def run(self) -> None:
        run = self.close.run
        try:
            await asyncio.to_thread(self.agent.write_result, run, self.close.store)
        except Exception as error:
            run.error = run.error or error
        self.agent.writing.discard(run.id)
        self.agent.tell(f"Run {run.id} ({run.name}): {run.state}. {run.error or run.folder}")


class _Directory(DirectoryAgent):
    def __init__(self, invite: Invite, home: Home, report: ReportWriter | None, say: Callable[[str], None]):
        super().__init__(invite, home.is_invited, say)
        self.home, self.report = home, report
        self.closing = ExitStack()
        self.writing: set[str] = set()  # Runs whose folders a thread is opening or closing.
        self.closing.callback(self._release_folders)
        self._memory, self._remembered = recall(home.memory), False
        self.own_server = invite.account == f"{DIRECTORY}@{DOMAIN}"
        self.join_line = join_line(home.local_invite) if self.own_server else "skerry island --join INVITE"

    def add_island(self) -> str:
        if not self.own_server:
            raise InputError("On your own server, agents need accounts. Start one with skerry island --join.")
        if not self.own:
            fork_server = self.closing.enter_context(ForkServer(self._memory.family))
            self.own = OwnAgents(fork_server, f"{LOCAL}@{DOMAIN}", self.home.local_invite)
            self.closing.callback(setattr, self, "own", None)
        return self.start_agent("island")

    def act(self) -> None:
        runs, paused = list(self.core.queue.runs), self.core.registry.paused
        if self._remembered and (runs, paused) != (self._memory.runs, self._memory.paused):
            self._memory = replace(self._memory, runs=runs, paused=dict(paused))
            keep(self._memory, self.home.memory)
        super().act()

    def carry_out(self, instruction: object) -> None:
        match instruction:
            case Admit():
                self.add_behaviour(AdmitRun(instruction))
            case Close():
                self.writing.add(instruction.run.id)
                self.add_behaviour(CloseRun(instruction))
                if self.own:
                    self.own.forgive()
            case _:
                super().carry_out(instruction)

    def runs(self) -> list[RunListing]:
        """A run is listed as ended once its result and its report are there."""
        return [replace(run, state="running") if run.id in self.writing else run for run in super().runs()]

    async def take_up_folder(self, path: Path) -> None:
        known = self.core.queue.runs.get(path.name)
        if path.name in self.writing or (known and not known.ended):
            raise InputError(f"Run {path.name} is already queued or running.")
        self.writing.add(path.name)
        with ExitStack() as undo:
            try:
                folder = undo.enter_context(await asyncio.to_thread(RunFolder.reopen, path))
                blob = await asyncio.to_thread(lambda: blob_of(folder.packed()))
            finally:
                self.writing.discard(path.name)
            if refusal := self.core.queue.refusal(blob):
                raise InputError(refusal)
            for outdated in (RESULT, REPORT):
                (path / outdated).unlink(missing_ok=True)
            undo.pop_all()
        self.tell(f"Run {path.name} ({folder.started.origin.name}) was submitted.")
        self.take_up(folder, path.name, blob)

    def remember(self) -> None:
        """List the runs in the home folder, queue again those that had not ended, and keep agents paused."""
        self.core.registry.paused = dict(self._memory.paused)
        self.core.roster.reserve(self._memory.paused)
        for path in _in_order(self.home.runs, self._memory):
            try:
                if (path / RESULT).exists():
                    self.core.queue.runs[path.name] = _past_run(path)
                else:
                    self.take_up(folder := RunFolder.reopen(path), path.name)
                    self.tell(
                        f"Run {path.name} goes on"
                        + (f". {folder.restart}" if folder.restart else " from its journal.")
                    )
            except (InputError, OSError, msgspec.DecodeError) as error:
                self.tell(f"{path} is left as it is. {error}")
        self._remembered = True

    def _release_folders(self) -> None:
        for run in self.core.queue.runs.values():
            if isinstance(run.store, RunFolder):
                run.store.close()

    def make_folder(self, admit: Admit) -> RunFolder:
        paths = (self.home.runs / f"{admit.run.id}{f'-{n}' if n else ''}" for n in itertools.count())
        out = next(path for path in paths if not path.exists())
        with ExitStack() as undo:
            folder = undo.enter_context(
                RunFolder.create(packing.unpack(admit.data), admit.submit.origin, out)
            )
            undo.callback(folder.discard)
            for finding in admit.submit.findings:
                if fault := misfit(folder.ledger, finding):
                    raise InputError(f"A finding that came with the run does not fit it: {fault}.")
                folder.record(finding)
            admit.run.blob = blob_of(folder.packed())
            undo.pop_all()
        return folder

    def write_result(self, run: Run, folder: RunFolder) -> None:
        with folder:
            # With no result, a run that the disk stopped goes on when the platform next starts.
            if isinstance(run.error, OSError):
                return
            if run.state != "complete":
                folder.note(f"{_FAILED}{run.error}" if run.error else _CANCELLED)
            folder.finish()
        if self.report:
            self.report(folder.path)


def _in_order(runs: Path, memory: Memory) -> list[Path]:
    """A run that the queue did not hold is an old one if it has ended, and else the newest."""
    places = {name: place for place, name in enumerate(memory.runs)}

    def turn(path: Path) -> tuple[int, str]:
        return places.get(path.name, -1 if (path / RESULT).exists() else len(places)), path.name

    return sorted(runs.iterdir(), key=turn)


def _past_run(path: Path) -> Run:
    run = Run(path.name, read_started(path).origin.name, "cancelled", folder=str(path))
    if msgspec.json.decode((path / RESULT).read_bytes(), type=Result).status == "complete":
        run.state, run.progress = "complete", 1.0
        return run
    notes = (event.text for event in read_events(path) if isinstance(event, Noted))
    *_, ending = _CANCELLED, *(note for note in notes if note.startswith((_FAILED, _CANCELLED)))
    if ending.startswith(_FAILED):
        run.state, run.error = "failed", RuntimeError(ending.removeprefix(_FAILED))
    return run


class Standing:
    url: str | None = None
    join_line: str
    background: Background

    def wait(self) -> None:
        """For ever, unless the directory fails."""
        self.background.wait()


@contextmanager
def standing_platform(
    home: Home,
    place: Place,
    own: Invite,
    *,
    server: str | None,
    page: Page | None = None,
    report: ReportWriter | None = None,
    say: Callable[[str], None],
) -> Iterator[Standing]:
    """`server` is the kind to start, or None if one is running. Unfinished runs stay in the home folder."""
    standing, ready = Standing(), threading.Event()

    async def main() -> None:
        directory = _Directory(own, home, report, say)
        standing.join_line = directory.join_line
        async with AsyncExitStack() as stack:
            if server:
                await stack.enter_async_context(
                    launcher.running(server, home.site, place.host, place.port, say)
                )
            stack.enter_context(directory.closing)
            directory.remember()
            await stack.enter_async_context(directory)
            await directory.until_up()
            if page:
                standing.url = await stack.enter_async_context(page(View(directory)))
            ready.set()
            await directory.until_ended()

    with Background(main) as standing.background:
        standing.background.wait(ready)
        yield standing
