"""A file's bytes, unpacked, and their encoding."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charset_normalizer
import pyarrow as pa

from ..selection.errors import InputError
from . import limits

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]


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
        return Source(_content(path.open("rb")), suffix)
    except FileNotFoundError:
        raise InputError("There is no such file.") from None
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"It cannot be read: {getattr(error, 'strerror', None) or error}.") from error


def encoding_of(data: bytes) -> str:
    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=100.0).best()
    if found is None:
        raise InputError(
            "It is not text in UTF-8, UTF-16 or Windows-1252. If it is text, give its --encoding."
        )
    return "utf_8_sig" if found.encoding == "utf_8" and found.bom else found.encoding


def text_lines(data: bytes, encoding: str) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")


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
