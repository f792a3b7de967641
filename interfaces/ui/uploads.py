"""Files on their way from the page or to it. The page knows each by a random key, and never by a path."""

import asyncio
import re
import secrets
import shutil
from collections.abc import AsyncIterable
from pathlib import Path

from ...selection.errors import InputError
from ..text import tidy

MOST_BYTES = 256 * 2**20
MOST_FILES = 16
TOO_LARGE = (
    f"The page takes files of up to {MOST_BYTES // 2**20} MiB. Compress it as .zip or .gz, "
    "or use skerry run in a terminal."
)
_LONGEST_NAME = 200  # In bytes, with room for what a download's name adds.


class TooLarge(InputError):
    pass


def file_name(given: str) -> str:
    """As near to the given name as one file's can be, with its ending, which tells its format."""
    name = re.sub(r"[/\\]|^~", "_", tidy(given))
    name = name.encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore").lstrip("~")
    return name if name.strip(".") else "table"


class Uploads:
    """Keeps the files that were used last, each alone in a folder."""

    def __init__(self, folder: Path):
        self._folder = folder
        self._paths: dict[str, Path] = {}

    def __getitem__(self, key: str) -> Path:
        if key not in self._paths:
            raise InputError("That file is no longer here. Choose it again.")
        self._paths[key] = self._paths.pop(key)
        return self._paths[key]

    async def place_for(self, name: str) -> tuple[str, Path]:
        key = secrets.token_hex(8)
        path = self._paths[key] = self._folder / key / file_name(name)
        path.parent.mkdir(parents=True)
        if len(self._paths) > MOST_FILES:
            await self._drop(next(iter(self._paths)))
        return key, path

    async def receive(self, name: str, size: int | None, blocks: AsyncIterable[bytes]) -> str:
        """`size` is what the sender says, if anything."""
        if (size or 0) > MOST_BYTES:
            raise TooLarge(TOO_LARGE)
        key, path = await self.place_for(name)
        try:
            with path.open("xb") as file:
                async for block in blocks:
                    if file.tell() + len(block) > MOST_BYTES:
                        raise TooLarge(TOO_LARGE)
                    await asyncio.to_thread(file.write, block)
        except BaseException:
            await self._drop(key)
            raise
        return key

    async def _drop(self, key: str) -> None:
        self._paths.pop(key, None)
        await asyncio.to_thread(shutil.rmtree, self._folder / key, ignore_errors=True)
