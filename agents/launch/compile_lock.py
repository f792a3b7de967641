"""Keeps agents from all compiling the same kernel: one does, and the others then find it in Numba's cache."""

import fcntl
import os
import time
from typing import Any

from numba.core import caching, event, registry

# After so long the holder may be frozen, and compiling twice is better than waiting.
_MOST_SECONDS = 60


class _CompileLock(event.Listener):
    """A lock on a kernel's source file, held until Numba lets go of its own compiler lock.

    So agents compile different learners side by side. A kernel calls none from another file, so none can deadlock.
    """

    def __init__(self) -> None:
        self._files: dict[str, int] = {}
        self._depth = 0
        self._patience = _MOST_SECONDS

    def enter(self, source: str) -> None:
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            try:
                if source not in self._files:
                    self._files[source] = os.open(source, os.O_RDONLY)
                return fcntl.flock(self._files[source], fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(0.02)
            except OSError:  # The file system has no locks.
                break
        self._patience = 0

    def on_start(self, _: object) -> None:
        self._depth += 1

    def on_end(self, _: object) -> None:
        self._depth -= 1
        while not self._depth and self._files:
            os.close(self._files.popitem()[1])


def preload() -> None:
    """What Numba otherwise does at the first call of any kernel."""
    registry.cpu_target.target_context.refresh()


def take_turns() -> None:
    """On a miss in the cache, wait for whoever is compiling and look again.

    Call it after forking: a lock is shared by all who share its open file.
    """
    lock, load = _CompileLock(), caching.FunctionCache.load_overload

    def load_in_turn(cache: Any, *arguments: Any) -> Any:
        if (compiled := load(cache, *arguments)) is not None:
            return compiled
        lock.enter(cache._py_func.__code__.co_filename)
        return load(cache, *arguments)

    event.register("numba:compiler_lock", lock)
    caching.FunctionCache.load_overload = load_in_turn  # type: ignore[method-assign]
