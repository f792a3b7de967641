"""Keeps a second process out of a folder."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ...selection.errors import InputError

LOCK = "lock"


@contextmanager
def locked(folder: Path, refusal: str) -> Iterator[None]:
    """The lock is the system's, so it ends with its process, and a file that a kill leaves behind means nothing."""
    lock = FileLock(folder / LOCK, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(refusal) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows removes no open file.
            (folder / LOCK).unlink()
        lock.release()
