"""A table that is gathered a few rows at a time, within the limits, and in no more memory than it needs."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .....selection.arrays import Ints
from .. import limits


class Pieces:
    def __init__(self, width: int, skipped: set[int] | None = None, compact: bool = False):
        self.skipped = skipped or set()  # Columns that are left as nulls.
        self.compact = compact  # Whether whole numbers take the smallest type that holds them.
        self._chunks: list[list[Any]] = [[] for _ in range(width)]
        self._rows: list[Ints] = [np.empty(0, np.int64)]
        self._count = self._size = 0

    @property
    def rows(self) -> Ints:
        return np.concatenate(self._rows)

    def add(self, columns: Sequence[Any], rows: Ints) -> None:
        for place, (chunks, column) in enumerate(zip(self._chunks, columns, strict=True)):
            if place not in self.skipped:
                column = _narrowed(column) if self.compact and column.type == pa.float64() else column
                chunks += column.chunks if isinstance(column, pa.ChunkedArray) else [column]
                self._size += column.get_total_buffer_size()
        self._rows.append(rows)
        self._count += len(rows)
        self.check()

    def check(self, times: float = 1) -> None:
        """That the table so far, or one so many times as long, is within the limits."""
        limits.check_table(times * self._count, len(self._chunks), times * self._size)

    def columns(self) -> list[Any]:
        """The pieces are given up."""
        columns = []
        for chunks in self._chunks:
            kinds = {chunk.type for chunk in chunks} - {pa.null()}
            kind = max(
                kinds,
                key=lambda kind: (pa.types.is_floating(kind), kind.bit_width) if len(kinds) > 1 else 0,
                default=None,
            )
            columns.append(
                pa.chunked_array([c if c.type == kind else c.cast(kind) for c in chunks])
                if kind
                else pa.nulls(self._count)
            )
            chunks.clear()
        return columns


def _narrowed(numbers: Any) -> Any:
    if len(numbers) and (numbers[0].as_py() or 0.0).is_integer():
        most = pc.max(pc.abs(numbers)).as_py() or 0
        for kind in (pa.int8(), pa.int16(), pa.int32()):
            if most < 2 ** (kind.bit_width - 1):
                with suppress(pa.ArrowInvalid):  # Some are not whole.
                    return numbers.cast(kind)
                break
    return numbers
