"""Tables travel by SHA-256, one chunk at a time, at the pace at which the receiver asks."""

import hashlib
import math
import zlib
from collections.abc import Callable
from functools import cache

import msgspec
import numpy as np

from ...selection.filters.base import with_classes
from ...selection.problem import Problem
from .acl import Acl, opening
from .contents import Blob, Chunk, Fetch, Refuse, RowsAt
from .limits import CHUNK, MOST_ROWS_CELLS, PATIENCE

_ROWS_KEPT = 8


def blob_of(data: bytes | bytearray) -> Blob:
    return Blob(hashlib.sha256(data).hexdigest(), len(data))


def chunk_of(data: bytes | bytearray, fetch: Fetch) -> Chunk:
    return Chunk(fetch.sha256, fetch.offset, bytes(data[fetch.offset : fetch.offset + CHUNK]))


class Download:
    def __init__(self, blob: Blob, source: str):
        self.blob = blob
        self.source = source
        self.data = bytearray()
        self._digest = hashlib.sha256()
        self._asked = -math.inf

    @property
    def whole(self) -> bool:
        return len(self.data) >= self.blob.size

    @property
    def sound(self) -> bool:
        return self._digest.hexdigest() == self.blob.sha256

    def due(self, now: float) -> list[Acl]:
        """The request for the next chunk, unless that was asked for a moment ago."""
        if self.whole or now < self._asked + PATIENCE:
            return []
        self._asked, offset = now, len(self.data)
        return [
            opening(self.source, f"fetch-{self.blob.sha256[:12]}-{offset}", Fetch(self.blob.sha256, offset))
        ]

    def take(self, sender: str, chunk: Chunk) -> bool:
        """Whether it was the chunk that is next."""
        wanted = (self.source, self.blob.sha256, len(self.data))
        if self.whole or not chunk.data or (sender, chunk.sha256, chunk.offset) != wanted:
            return False
        self.data += chunk.data
        self._digest.update(chunk.data)
        self._asked = -math.inf
        return True


class Offered:
    """What the directory gives out during one run."""

    def __init__(self, problem: Problem, blob: Blob, packed: Callable[[], bytes]):
        """A run's own agents are born with its table, so `packed` is called only if someone asks."""
        self._problem, self._blob, self._packed = problem, blob, cache(packed)
        self._rows: dict[int, tuple[Blob, bytes]] = {}  # Of the latest searches.

    def fetch(self, query: Fetch) -> Chunk | Refuse:
        if query.sha256 == self._blob.sha256:
            return chunk_of(self._packed(), query)
        for blob, data in self._rows.values():
            if query.sha256 == blob.sha256:
                return chunk_of(data, query)
        return Refuse("There is no such table.", unknown=True)

    def rows(self, search: int) -> RowsAt | Refuse:
        table = self._problem.table
        if search >= self._problem.searches:
            return Refuse("There is no such search.", unknown=True)
        if table.rows * table.features > MOST_ROWS_CELLS:
            return Refuse(f"The table has over {MOST_ROWS_CELLS:,} cells, too many to send as JSON.")
        if search not in self._rows:
            data = _rows_of(self._problem, search)
            self._rows = dict([*self._rows.items(), (search, (blob_of(data), data))][-_ROWS_KEPT:])
        return RowsAt(self._rows[search][0])


def _rows_of(problem: Problem, search: int) -> bytes:
    """The training rows of one search as deflated JSON, for a filter agent that cannot read a packed problem."""
    table = with_classes(problem.table.take(problem.training_rows(search)))
    rows = {
        "names": table.names,
        "categories": table.categories,
        "classes": table.classes,
        "target": table.target.tolist(),
        "columns": np.transpose(table.values).tolist(),  # NaN is written as null.
    }
    return zlib.compress(msgspec.json.encode(rows), 1)
