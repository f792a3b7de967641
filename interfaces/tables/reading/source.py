"""A file's bytes, unpacked, and their encoding."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
from bs4 import UnicodeDammit

from ....selection.errors import InputError
from . import limits

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@dataclass(frozen=True)
class Source:
    data: bytes
    suffix: str  # Of the file inside any compression, in lower case.


def unpacked(path: Path) -> Source:
    suffix = path.suffix.lower()
    inner = path.with_suffix("").suffix.lower()
    try:
        if suffix == ".zip":
            return _only_member(path)
        if suffix in OPENERS:
            return Source(_content(OPENERS[suffix](path, "rb")), inner)
        if suffix == ".zst":
            return Source(_content(pa.CompressedInputStream(path.open("rb"), "zstd")), inner)
        limits.check_bytes(path.stat().st_size)
        if path.is_file():
            return Source(path.read_bytes(), suffix)
        return Source(_content(path.open("rb")), suffix)
    except FileNotFoundError:
        raise InputError("There is no such file.") from None
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"It cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def encoding_of(data: bytes) -> str:
    """What a byte-order mark says, or else UTF-8, or else Windows-1252."""
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).original_encoding or "utf-8"


def text_lines(data: bytes, encoding: str) -> Iterator[str]:
    """Each with its own line end, and the first without a byte-order mark."""
    lines = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    return chain([lines.readline().removeprefix("\ufeff")], lines)


def _only_member(path: Path) -> Source:
    with zipfile.ZipFile(path) as archive:
        members = [
            m for m in archive.infolist() if not m.is_dir() and not Path(m.filename).name.startswith(".")
        ]
        if len(members) != 1:
            raise InputError(f"It holds {len(members)} files. Unpack it, and name the one with the table.")
        limits.check_bytes(members[0].file_size)
        return Source(_content(archive.open(members[0])), Path(members[0].filename).suffix.lower())


def _content(stream: Any) -> bytes:
    content = io.BytesIO()
    with stream:
        while block := stream.read(2**22):
            content.write(block)
            limits.check_bytes(content.tell())
    return content.getvalue()
