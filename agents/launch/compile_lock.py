"""Keeps agents from all compiling the same kernel: one does, and the others then find it in Numba's cache."""

import fcntl
import os
import time
from contextlib import suppress
from typing import Any

from numba.core import caching, event, registry

# After so long the holder may be frozen, and compiling twice is better than waiting.
_MOST_SECONDS = 60


class _CompileLock(event.Listener):
    """A lock for all the agents of this installation, held until Numba lets go of its own compiler lock."""

    def __init__(self) -> None:
        self._file = os.open(__file__, os.O_RDONLY)
        self._depth = 0
        self._patience = _MOST_SECONDS

    def enter(self) -> None:
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            try:
                return fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.02)
            except OSError:  # The file system has no locks.
                break
        self._patience = 0

    def on_start(self, _: object) -> None:
        self._depth += 1

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if not self._depth:
            with suppress(OSError):
                fcntl.flock(self._file, fcntl.LOCK_UN)


def preload() -> None:
    """What Numba otherwise does at the first call of any kernel."""
    registry.cpu_target.target_context.refresh()


def take_turns() -> None:
    """On a miss in the cache, wait for whoever is compiling and look again.

    Call it after forking: a lock is shared by all who share its open file.
    """
    lock, load = _CompileLock(), caching.FunctionCache.load_overload

    def load_in_turn(*arguments: Any) -> Any:
        if (compiled := load(*arguments)) is not None:
            return compiled
        lock.enter()
        return load(*arguments)

    event.register("numba:compiler_lock", lock)
    caching.FunctionCache.load_overload = load_in_turn  # type: ignore[method-assign]
