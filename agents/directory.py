"""The directory/monitor agent. It alone writes a run's journal."""

import secrets
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from ..behaviours.base import Periodic
from ..protocols.directory.decisions import DirectoryCore, Greet
from ..protocols.directory.runs import Run
from ..protocols.directory.sniffer import Sniffer
from ..protocols.wire.acl import Acl, name_of
from ..protocols.wire.contents import Blob, RunListing
from ..protocols.wire.transfer import blob_of
from ..selection.errors import InputError
from .base import Peer
from .invite import Invite
from .launch.own_agents import Ending, OwnAgents
from .procedure import build
from .run_folder import RunFolder


def run_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"


class Supervise(Periodic):
    """Watches the processes of the agents that were started on this machine."""

    def __init__(self) -> None:
        super().__init__(period=0.2)

    async def run(self) -> None:
        agent = self.agent
        agent.core.behaviours = agent.doings()
        for ending in agent.own.tend(agent.core.stopped()) if agent.own else ():
            agent.note_ending(ending)
        agent.act()


class DirectoryAgent(Peer):
    core: DirectoryCore
    standing = True

    def __init__(
        self, invite: Invite, invited: Callable[[str], bool], say: Callable[[str], None], pace: float = 0.0
    ):
        # Deals are numbered from a random start, so that no other directory, nor this one restarted, repeats one.
        core = DirectoryCore(invite.directory, build(), invited, secrets.randbits(52), self.standing, pace)
        super().__init__(invite, invite.directory, core, self._note)
        self.sniffer = Sniffer()
        self.own: OwnAgents | None = None
        self.restarts: deque[tuple[float, str]] = deque(maxlen=20)  # When, and of whom by label.
        self.join_line = ""
        self.tell = say  # `say` also writes to the journal.
        self.folder: RunFolder | None = None  # That of the run which is going on, or else of the last.

    async def setup(self) -> None:
        await super().setup()
        self.add_behaviour(Supervise())

    def act(self) -> None:
        if self.core.scheduler and isinstance(self.core.scheduler.store, RunFolder):
            self.folder = self.core.scheduler.store
        super().act()

    def runs(self) -> list[RunListing]:
        """Whatever has ended the directory itself has failed its runs."""
        listings = [run.listing() for run in self.core.queue.runs.values()]
        if self.ended.done() and (error := self.ended.result()):
            return [
                replace(run, state="failed", error=str(error)) if run.state == "running" else run
                for run in listings
            ]
        return listings

    async def take_up_folder(self, path: Path) -> None:
        """Queue the unfinished run in a folder of the platform's home, under the folder's name."""
        raise InputError("This platform belongs to one run.")

    def forget(self, identifier: str) -> None:
        """Drop an ended run from the list. Its folder is left as it is."""
        listed = next((run for run in self.runs() if run.id == identifier), None)
        if listed is None:
            raise InputError(f"There is no run {identifier}.")
        if not listed.ended:
            raise InputError(f"Run {identifier} has not ended. Cancel it first.")
        del self.core.queue.runs[identifier]
        if self.folder and str(self.folder.path) == listed.folder:
            self.folder = None

    def take_up(self, folder: RunFolder, identifier: str, blob: Blob | None = None) -> None:
        """Queue a run that already has its folder."""
        self.folder = self.folder or folder
        run = Run(identifier, folder.started.origin.name, "receiving", blob or blob_of(folder.packed()))
        self.core.add(run, folder, str(folder.path), time.monotonic())
        self.act()

    def add_island(self) -> str:
        """Start an island agent on this machine, and return its address."""
        raise NotImplementedError

    def start_agent(self, role: Literal["island", "filter"], offers: tuple[str, ...] = ()) -> str:
        assert self.own
        self.core.expect(address := self.own.start(role, offers), role)
        return address

    def dismiss(self, reason: str) -> None:
        """Stop every agent, and write nothing more."""
        self.own = None
        self.core.dismiss(reason)
        self.act()

    def note_ending(self, ending: Ending) -> None:
        """A run fails when its last island agent is given up, since it would otherwise wait for ever."""
        assert self.own
        core, now = self.core, time.monotonic()
        core.exited(ending.address, ending.mishap, ending.restarted, now)
        self.act()
        label = core.roster.label(ending.address) or name_of(ending.address)
        if ending.restarted:
            self.restarts.append((now, label))
            self.say(f"{label} is started again. {ending.mishap}")
        elif ending.mishap:
            self.say(last := f"{label} is not started again. {ending.mishap}")
            joined = any(member.service.role == "island" for member in core.registry.members.values())
            if ending.role == "island" and not (self.own.islands or joined):
                core.fail(RuntimeError(f"No island agent is left: {last}"))

    def carry_out(self, instruction: object) -> None:
        if isinstance(instruction, Greet):
            self.link.greet(instruction.address)
        else:
            super().carry_out(instruction)

    def sniff(self, sender: str, receiver: str, message: Acl, size: int) -> None:
        self.sniffer.see(time.monotonic(), sender, receiver, message, size)

    def _note(self, text: str) -> None:
        self.tell(text)
        if self.core.scheduler and self.folder:
            with suppress(OSError):  # The next finding will meet the same error, and end the run with it.
                self.folder.note(text)
