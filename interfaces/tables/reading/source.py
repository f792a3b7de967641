"""A file as a stream of unpacked bytes or of text, which can be opened more than once."""

import bz2
import codecs
import gzip
import io
import logging
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from bs4 import UnicodeDammit

from ....selection.errors import InputError
from . import limits

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK = 2**20
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # The reader says what it cannot decode.


@dataclass(frozen=True)
class Source:
    path: Path
    opener: Callable[[], Any]
    suffix: str  # Of the file inside any compression, in lower case.
    size: int | None = None  # Known only of a file that is not packed.

    @cached_property
    def start(self) -> bytes:
        with self.lines() as stream:
            return stream.read(_BLOCK)

    @property
    def is_folder(self) -> bool:
        return self.path.is_dir()

    @property
    def is_workbook(self) -> bool:
        return self.start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))

    def lines(self) -> IO[bytes]:
        with _unreadable():
            return io.BufferedReader(_Bounded(self.opener()), _BLOCK)

    def text(self, encoding: str) -> IO[str]:
        """Each line keeps its own end."""
        return io.TextIOWrapper(self.lines(), encoding, newline="")

    def seekable(self) -> IO[bytes]:
        with _unreadable():
            return self.opener() if self.size is not None else io.BytesIO(_content(self.opener()))


def source_of(path: Path) -> Source:
    suffix, inner = path.suffix.lower(), Path(path.stem).suffix.lower()
    with _unreadable():
        if path.is_dir():
            return Source(path, io.BytesIO, suffix)
        if suffix == ".zip":
            return _only_member(path)
        if suffix in OPENERS:
            return Source(path, partial(OPENERS[suffix], path, "rb"), inner)
        if suffix == ".zst":
            return Source(path, lambda: pa.CompressedInputStream(path.open("rb"), "zstd"), inner)
        if not path.is_file():
            return Source(path, partial(io.BytesIO, _content(path.open("rb"))), suffix)
        limits.check_bytes(size := path.stat().st_size, limits.BYTES)
        return Source(path, partial(path.open, "rb"), suffix, size)


def encoding_of(part: bytes) -> str:
    """What a byte-order mark says, or else UTF-8, or else Windows-1252."""
    if part.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        part = part[:8]
    elif len(part) == _BLOCK:
        part = part.rstrip(bytes(range(128, 256)))  # It may end inside a character.
    return UnicodeDammit(part, user_encodings=["utf-8", "windows-1252"]).original_encoding or "utf-8"


class _Bounded(io.RawIOBase):
    """Ends the reading of a stream, or of one line, that goes past its limit."""

    def __init__(self, stream: Any):
        self._stream, self._count, self._line = stream, 0, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _unreadable():
            block = self._stream.read(len(buffer))
        self._count += len(block)
        self._line = 0 if b"\n" in block or b"\r" in block else self._line + len(block)
        limits.check_bytes(self._count, limits.BYTES)
        limits.check_bytes(self._line, limits.LINE_BYTES, "One line")
        buffer[: len(block)] = block
        return len(block)

    def close(self) -> None:
        self._stream.close()
        super().close()


@contextmanager
def _unreadable() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError("There is no such file.") from None
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"It cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def _only_member(path: Path) -> Source:
    with zipfile.ZipFile(path) as archive:
        members = [
            m for m in archive.infolist() if not m.is_dir() and not Path(m.filename).name.startswith(".")
        ]
    if len(members) != 1:
        raise InputError(f"It holds {len(members)} files. Unpack it, and name the one with the table.")
    limits.check_bytes(members[0].file_size, limits.BYTES)

    def opened() -> IO[bytes]:
        with zipfile.ZipFile(path) as archive:  # Its file stays open for as long as the member does.
            return archive.open(members[0])

    return Source(path, opened, Path(members[0].filename).suffix.lower())


def _content(stream: Any) -> bytes:
    content = io.BytesIO()
    with stream:
        while block := stream.read(_BLOCK):
            content.write(block)
            limits.check_bytes(content.tell(), limits.WHOLE_BYTES)
    return content.getvalue()
