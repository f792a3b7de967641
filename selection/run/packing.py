"""A problem as bytes, for agents and for run folders. Nothing in it is pickled.

A small one is deflated MessagePack. A large one is `LARGE`, the length of such a header in 8 bytes, the header, and
then its arrays as they lie in memory, so that a file of it can be mapped and shared.
"""

import zlib
from collections.abc import Iterator
from typing import Any, Literal

import msgspec
import numpy as np

from .. import memory
from ..arrays import Ints, Split
from ..data.columns import Columns
from ..data.settings import Settings
from ..data.table import Table
from ..errors import InputError
from ..problem import Problem
from ..targets import CLASSES, KINDS, NUMBERS
from .definition import define_problem

MOST_BYTES = 5 * 2**30  # Unpacked.
LARGE = b"SKERRY\x00\x02"
_ALIGNED = 64
_Kind = Literal["<f8", "<f4", "<i8", "<i4", "<i2", "|i1", "<u8", "<u4", "<u2", "|u1"]


class _Packed(msgspec.Struct, frozen=True):
    settings: Settings
    names: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]
    classes: tuple[str, ...]
    target_name: str
    values: memoryview  # Rows x features of float64, unless `arrays` follow.
    target: bytes
    groups: bytes | None
    outer: list[tuple[bytes, bytes]]
    inner: list[list[tuple[bytes, bytes]]]  # Empty unless the user gave a splitter.
    weights: bytes | None = None
    weights_name: str | None = None
    # The type and length of each column or, if it is sparse, of a CSC matrix's data, indices and pointers.
    arrays: tuple[tuple[_Kind, int], ...] = ()
    sparse: bool = False
    copies: bool = False
    kind: str | None = None  # Without one, it is classes or numbers.
    partner_name: str | None = None
    event: str | None = None


def pack(problem: Problem) -> bytearray:
    packed = bytearray()
    for piece in pieces(problem):
        packed += piece
    return packed


def pieces(problem: Problem) -> Iterator[bytes | memoryview]:
    """End to end, they are the packed problem. Any refusal comes at once, and not with the first piece."""
    table = problem.table
    if problem.metric.scorer is not None:
        raise InputError("A scorer of your own cannot be sent to agents. Name one of scikit-learn's metrics.")
    arrays = _arrays(table)
    if sum(array.nbytes for array in arrays) > MOST_BYTES * 0.9:
        raise InputError(f"The table is too large to send or store: over {MOST_BYTES * 0.9:,.0f} bytes.")
    packed = _Packed(
        problem.settings,
        table.names,
        table.categories,
        table.classes,
        table.target_name,
        values=memoryview(b"" if arrays else table.take().values.astype("<f8").tobytes()),
        target=table.kind.packed(table.target),
        groups=None if table.groups is None else table.groups.astype("<i8").tobytes(),
        outer=[_pack_split(split) for split in problem.outer],
        inner=[[_pack_split(split) for split in splits] for splits in problem.inner or ()],
        weights=None if table.weights is None else table.weights.astype("<f8").tobytes(),
        weights_name=table.weights_name,
        arrays=tuple((_kind(array), len(array)) for array in arrays),
        sparse=table.sparse,
        copies=table.copies,
        kind=table.kind.name,
        partner_name=table.partner_name,
        event=table.event,
    )
    # Deflating a large table of measurements takes longer than sending it, and saves little.
    header = zlib.compress(msgspec.msgpack.encode(packed), 0 if arrays else 1)

    def large() -> Iterator[bytes | memoryview]:
        yield LARGE + len(header).to_bytes(8, "little")
        yield header + bytes(-(16 + len(header)) % _ALIGNED)
        for array in arrays:
            yield np.ascontiguousarray(array, _kind(array)).data.cast("B")
            yield bytes(-array.nbytes % _ALIGNED)

    return large() if arrays else iter([header])


def unpack(data: Any) -> Problem:
    """Of bytes or a mapped file, which a large table goes on using. Raises InputError if they are no whole problem."""
    view, start = memoryview(data).toreadonly(), 0
    header = view
    if view[: len(LARGE)] == LARGE:
        start = 16 + int.from_bytes(view[8:16], "little")
        header = view[16:start]
    try:
        inflater = zlib.decompressobj()
        content = inflater.decompress(header, MOST_BYTES)
        if not inflater.eof:
            raise ValueError(f"it is cut short, or over {MOST_BYTES:,} bytes")
        packed, arrays = msgspec.msgpack.decode(content, type=_Packed), []
        for kind, count in packed.arrays:
            start += -start % _ALIGNED
            if not 0 <= count * np.dtype(kind).itemsize <= len(view) - start:
                raise ValueError("it is cut short")
            arrays.append(np.frombuffer(view, kind, count, start))
            start += arrays[-1].nbytes
        table = _table(packed, arrays)
        outer = [_unpack_split(split, table.rows) for split in packed.outer]
        inner = [[_unpack_split(s, table.rows) for s in splits] for splits in packed.inner]
        if inner and len(inner) != len(outer) + 1:
            raise ValueError("its inner splits do not match its outer ones")
    except (zlib.error, ValueError) as error:
        raise InputError(f"The packed table is damaged: {error}.") from error
    return define_problem(table, packed.settings, outer=outer, inner=inner or None)


def _arrays(table: Table) -> list[np.ndarray]:
    values = table.values
    if table.sparse:
        return [values.data, values.indices, values.indptr]
    if isinstance(values, Columns):
        return list(values.arrays)
    return list(values.T) if values.size > memory.PLAIN_CELLS else []


def _kind(array: np.ndarray) -> Any:
    return array.dtype.newbyteorder("<").str


def _values(packed: _Packed, arrays: list[np.ndarray], rows: int) -> Any:
    if packed.sparse:
        from scipy.sparse import csc_matrix

        data, indices, pointers = arrays
        matrix = csc_matrix((data, indices, pointers), (rows, len(packed.names)))
        matrix.check_format()
        return matrix
    if not arrays:
        return np.frombuffer(packed.values, "<f8").reshape(rows, len(packed.names))
    if [len(array) for array in arrays] != [rows] * len(packed.names):
        raise ValueError("its columns do not match their description")
    return Columns(arrays, rows)


def _table(packed: _Packed, arrays: list[np.ndarray]) -> Table:
    if (kind := KINDS.get(packed.kind or (CLASSES if packed.classes else NUMBERS).name)) is None:
        raise ValueError("its kind of target is unknown")
    target = kind.unpacked(packed.target, len(packed.classes))
    table = Table(
        values=_values(packed, arrays, len(target)),
        names=packed.names,
        categories=packed.categories,
        target=target,
        classes=packed.classes,
        target_name=packed.target_name,
        groups=None if packed.groups is None else np.frombuffer(packed.groups, "<i8").reshape(len(target)),
        weights=None if packed.weights is None else np.frombuffer(packed.weights, "<f8").reshape(len(target)),
        weights_name=packed.weights_name,
        copies=packed.copies,
        partner_name=packed.partner_name,
        event=packed.event,
    )
    # Kernels index with these codes and do not check bounds.
    if len(table.categories) != table.features or any(np.isinf(a).any() for a in arrays or [table.values]):
        raise ValueError("its features do not match their description")
    for columns, block in table.blocks(np.flatnonzero(table.arity)):
        _check_range(block, table.arity[columns])
    if table.copies and table.groups is not None:
        _check_range(table.groups, table.rows)
    if table.weights is not None and not (np.isfinite(table.weights) & (table.weights > 0)).all():
        raise ValueError("a weight is not a positive number")
    return table


def _check_range(codes: np.ndarray, count: int | Ints) -> None:
    if ((codes < 0) | (codes >= count)).any():
        raise ValueError("an index is out of range")


def _pack_split(split: Split) -> tuple[bytes, bytes]:
    return split[0].astype("<i4").tobytes(), split[1].astype("<i4").tobytes()


def _unpack_split(split: tuple[bytes, bytes], rows: int) -> Split:
    def side(data: bytes) -> Ints:
        indices = np.frombuffer(data, "<i4").astype(np.int64)
        _check_range(indices, rows)
        return indices

    return side(split[0]), side(split[1])
