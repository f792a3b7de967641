"""What the directory offers the monitor page. Every call is quick, and is made on the directory's loop."""

import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from ...protocols.wire.contents import CancelRun, Control, Listing, RunListing
from ..directory import DirectoryAgent
from ..run_folder import RunFolder


class View:
    """Actions raise InputError if they cannot be done."""

    def __init__(self, directory: DirectoryAgent):
        self._directory, self._core = directory, directory.core
        self.address = directory.address
        self.standing = directory.standing
        self.sniffer = directory.sniffer
        self.join_line = directory.join_line

    @property
    def folder(self) -> RunFolder | None:
        return self._directory.folder

    @property
    def waiting(self) -> str:
        return self._core.waiting

    def agents(self) -> list[Listing]:
        """With those that are starting, and the latest that have gone."""
        return [*self._core.listings(), *self._core.roster.absent()]

    def runs(self) -> list[RunListing]:
        return self._directory.runs()

    async def take_up(self, path: Path) -> None:
        await self._directory.take_up_folder(path)

    def forget(self, run: str) -> None:
        self._directory.forget(run)

    def target_of(self, run: str) -> str:
        """The column that a run predicts, while it is queued or running."""
        store = self._core.queue.runs[run].store
        return store.ledger.problem.table.target_name if store else ""

    def label(self, address: str) -> str:
        return self._core.roster.label(address)

    def restarts(self) -> list[tuple[float, str]]:
        """The latest agents that died and were started again: when, by the steady clock, and their labels."""
        return list(self._directory.restarts)

    def add_island(self, as_before: bool = False) -> None:
        """One that is started `as_before` stays paused if its predecessor was, when the platform was last up."""
        address = self._directory.add_island()
        if not as_before:
            self._core.registry.paused.pop(address, None)

    def pause(self, address: str) -> None:
        self._act(Control("pause", address))

    def resume(self, address: str) -> None:
        self._act(Control("resume", address))

    def stop(self, address: str) -> None:
        self._act(Control("stop", address))

    def cancel(self, run: str) -> None:
        self._act(CancelRun(run))

    def _act(self, request: Control | CancelRun) -> None:
        self._core.act(request, time.monotonic())
        self._directory.act()


# Serves the monitor page inside a block, and gives its address.
Page = Callable[[View], AbstractAsyncContextManager[str]]
