"""Keeps agents from all compiling the same kernel: one does, and the others then find it in Numba's cache."""

import fcntl
import os
import time
from contextlib import suppress

from numba.core import event, registry

# After so long the holder may be frozen, and compiling twice is better than waiting.
_MOST_SECONDS = 60


class _Turnstile(event.Listener):
    """Extends Numba's compiler lock, which also guards its cache, to every agent of this installation."""

    def __init__(self) -> None:
        self._file = os.open(__file__, os.O_RDONLY)
        self._depth = 0
        self._patience: float = _MOST_SECONDS

    def on_start(self, _: object) -> None:
        self._depth += 1
        deadline = time.monotonic() + self._patience
        while self._depth == 1:
            try:
                return fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    self._patience = 0
                    return
                time.sleep(0.005)
            except OSError:  # The file system has no locks.
                return

    def on_end(self, _: object) -> None:
        self._depth -= 1
        if not self._depth:
            with suppress(OSError):
                fcntl.flock(self._file, fcntl.LOCK_UN)


def preload() -> None:
    """What Numba otherwise does at the first call of any kernel."""
    registry.cpu_target.target_context.refresh()


def take_turns() -> None:
    """Call it after forking: a lock is shared by all who share its open file."""
    event.register("numba:compiler_lock", _Turnstile())
