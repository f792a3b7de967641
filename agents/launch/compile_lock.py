"""Keeps agents from all compiling the same kernel: one does, and the others then find it in the cache."""

import fcntl
import os
import time
from pathlib import Path
from typing import Any

from numba.core import event, registry

from ...kernel_cache import KernelCache

# After so long the holder may be frozen, and compiling twice is better than waiting.
_MOST_SECONDS = 60


class _CompileLock(event.Listener):
    """A lock on a kernel's source file, held until Numba lets go of its own compiler lock.

    So agents compile different learners side by side. Only the outermost kernel's file is locked, so none deadlock.
    """

    def __init__(self) -> None:
        self._file: int | None = None
        self._depth = 0
        self._patience = _MOST_SECONDS

    def enter(self, source: Path) -> None:
        if self._file is not None:
            return
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            try:
                if self._file is None:
                    self._file = os.open(source, os.O_RDONLY)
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
        if not self._depth and self._file is not None:
            os.close(self._file)
            self._file = None


def preload() -> None:
    """What Numba otherwise does at the first call of any kernel."""
    registry.cpu_target.target_context.refresh()


def take_turns() -> None:
    """On a miss in the cache, wait for whoever is compiling and look again.

    Call it after forking: a lock is shared by all who share its open file.
    """
    lock, load = _CompileLock(), KernelCache.load_overload

    def load_in_turn(cache: Any, *arguments: Any) -> Any:
        if (compiled := load(cache, *arguments)) is not None:
            return compiled
        lock.enter(cache.source)
        return load(cache, *arguments)

    event.register("numba:compiler_lock", lock)
    KernelCache.load_overload = load_in_turn  # type: ignore[assignment]
