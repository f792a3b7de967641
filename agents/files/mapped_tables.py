"""Large packed tables as mapped files, so that all the agents of a machine share one copy."""

import mmap
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...prosody.tether import Tether
from ...protocols.wire.transfer import blob_of
from ...selection.run.packing import LARGE

_PREFIX = "skerry-table-"


def contents(path: Path) -> Any:
    """Bytes, or a map that reads like them. Windows could not remove a file that is mapped."""
    with path.open("rb") as file:
        if file.read(len(LARGE)) == LARGE and os.name == "posix":
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return path.read_bytes()


class Shelf:
    """Where one agent keeps the table that it fetched, for the same user's other agents to find.

    Each has a folder of its own with a link to the one file, which goes when the last of them is done, or killed.
    """

    def __init__(self) -> None:
        self._tether: Tether | None = None

    @staticmethod
    def has(sha256: str) -> bool:
        return bool(_copies(sha256))

    def take(self, sha256: str, fetched: bytearray | None) -> Any:
        """The table's contents, from another agent's copy or else from what was `fetched`."""
        if fetched is not None and not fetched.startswith(LARGE):
            return fetched
        self.close()
        own = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._tether, path = Tether(own), own / sha256
        if fetched is not None and not _copies(sha256):
            (own / "draft").write_bytes(fetched)
            (own / "draft").rename(path)
        # Of agents that wrote theirs at the same time, all keep the first.
        for other in _copies(sha256):
            with suppress(OSError):
                if other != path:
                    (own / "link").hardlink_to(other)
                    (own / "link").replace(path)
                if blob_of(found := contents(path)).sha256 == sha256:
                    return found
        if fetched is None:
            raise FileNotFoundError("Another agent's copy of the table is gone.")
        return fetched

    def close(self) -> None:
        if self._tether:
            self._tether.close()
        self._tether = None


def _copies(sha256: str) -> list[Path]:
    """The oldest first."""
    found = []
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if sha256.isalnum() and (about := (folder / sha256).stat()).st_uid == os.getuid():
                found.append((about.st_mtime_ns, folder / sha256))
    return [path for _, path in sorted(found)]
