"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def drafted(path: Path, mode: int | None = None) -> Iterator[Path]:
    """A new, empty file beside `path`, which takes its place if the block ends well.

    With no `mode`, it has the mode and the group of the file that it replaces.
    """
    inherits = mode is None and path.is_file()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(mode or (0o600 if inherits else 0o666), exist_ok=False)
        yield draft
        with draft.open("r+b") as file:  # Windows syncs only what is open for writing.
            os.fsync(file.fileno())
        if inherits:
            with suppress(OSError, AttributeError):  # It takes a member of that group, and Windows has none.
                os.chown(draft, -1, path.stat().st_gid)
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, mode: int | None = None) -> None:
    with drafted(path, mode) as draft:
        draft.write_bytes(content)
