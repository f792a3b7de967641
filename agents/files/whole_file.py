"""Files that appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafted(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """A new, empty file beside `path`, which takes its place if the block ends well."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(mode, exist_ok=False)
        yield draft
        with draft.open("r+b") as file:  # Windows syncs only what is open for writing.
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    with drafted(path, mode) as draft:
        draft.write_bytes(content)
