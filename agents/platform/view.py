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

    def add_island(self) -> None:
        self._core.roster.expect(self._directory.add_island())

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
