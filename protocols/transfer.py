"""Tables travel by SHA-256, one chunk at a time, at the pace at which the receiver asks."""

import hashlib
import math
import zlib

import msgspec
import numpy as np

from ..selection.problem import Problem
from ..selection.ranking import with_classes
from .acl import Acl, opening
from .contents import Blob, Chunk, Fetch
from .limits import CHUNK, PATIENCE


def blob_of(data: bytes) -> Blob:
    return Blob(hashlib.sha256(data).hexdigest(), len(data))


def chunk_of(data: bytes, fetch: Fetch) -> Chunk:
    return Chunk(fetch.sha256, fetch.offset, data[fetch.offset : fetch.offset + CHUNK])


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


def rows_of(problem: Problem, search: int) -> bytes:
    """The training rows of one search as deflated JSON, for a filter agent that cannot read a parcel."""
    table = with_classes(problem.table.take(problem.training_rows(search)))
    rows = {
        "names": table.names,
        "categories": table.categories,
        "classes": table.classes,
        "target": table.target.tolist(),
        "columns": np.transpose(table.values).tolist(),  # NaN is written as null.
    }
    return zlib.compress(msgspec.json.encode(rows), 1)
