"""Files on their way from the page or to it. The page knows each by a random key, and never by a path."""

import asyncio
import re
import secrets
import shutil
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from ...selection.errors import InputError
from ..text import tidy

MOST_BYTES = 256 * 2**20
MOST_FILES = 16
TOO_LARGE = (
    f"The page takes files of up to {MOST_BYTES // 2**20} MiB. Compress it as .zip or .gz, "
    "or use skerry run in a terminal."
)
GONE = "That file is no longer here. Choose it again."
_ENDINGS = re.compile(
    r"(\.(csv|tsv|tab|txt|data?|arff|xls[xmb]?|ods|parquet|pq|dta|z?sav|por|sas7bdat|xpt|svm|svmlight|libsvm))?"
    r"(\.(zip|gz|bz2|xz|zst))?$",
    re.IGNORECASE,
)
_LONGEST_NAME = 200  # In bytes, with room for what a download's name adds.


class TooLarge(InputError):
    pass


class _File(NamedTuple):
    path: Path
    run: str  # That it was made by, or sent to be cut or predicted by.


def stem_of(name: str) -> str:
    """Without the endings that tell its format and its compression. Any other dot is part of the name."""
    return _ENDINGS.sub("", name) or "table"


def file_name(given: str) -> str:
    """As near to the given name as one file's can be, with its ending, which tells its format."""
    name = re.sub(r"[/\\]|^~", "_", tidy(given))
    name = name.encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore").lstrip("~")
    return name if name.strip(".") else "table"


class Uploads:
    """Keeps each file alone in a folder. A file that belongs to a run goes when the run is deleted.

    Of those, and apart from them of the tables that runs are started from, the ones that were used last are kept.
    """

    def __init__(self, folder: Path):
        self._folder = folder
        self._files: dict[str, _File] = {}

    def __getitem__(self, key: str) -> Path:
        if key not in self._files:
            raise InputError(GONE)
        self._files[key] = self._files.pop(key)
        return self._files[key].path

    @asynccontextmanager
    async def making(self, name: str, run: str = "") -> AsyncIterator[tuple[str, Path]]:
        """The key and the place of a new file, which is kept if the block ends well and its run is still there."""
        key = secrets.token_hex(8)
        self._files[key] = _File(path := self._folder / key / file_name(name), run)
        try:
            path.parent.mkdir(parents=True)
            yield key, path
            if key not in self._files:
                raise InputError("The run was deleted meanwhile.")
        except BaseException:
            await self._drop([key])
            raise
        self._files[key] = self._files.pop(key)
        await self._drop([k for k, file in self._files.items() if bool(file.run) == bool(run)][:-MOST_FILES])

    async def receive(self, name: str, size: int | None, blocks: AsyncIterable[bytes], run: str = "") -> str:
        """`size` is what the sender says, if anything."""
        if (size or 0) > MOST_BYTES:
            raise TooLarge(TOO_LARGE)
        async with self.making(name, run) as (key, path):
            with path.open("xb") as file:
                async for block in blocks:
                    if file.tell() + len(block) > MOST_BYTES:
                        raise TooLarge(TOO_LARGE)
                    await asyncio.to_thread(file.write, block)
        return key

    async def drop_those_of(self, run: str) -> None:
        await self._drop([key for key, file in self._files.items() if file.run == run])

    async def _drop(self, keys: list[str]) -> None:
        for key in keys:
            self._files.pop(key, None)
        for key in keys:
            await asyncio.to_thread(shutil.rmtree, self._folder / key, ignore_errors=True)
