"""A problem as bytes, for agents and for run folders. Nothing in it is pickled."""

import zlib

import msgspec
import numpy as np

from ..arrays import Ints, Split
from ..data.settings import Settings
from ..data.table import Table
from ..errors import InputError
from ..problem import Problem
from .definition import define_problem

MOST_BYTES = 2**31  # Unpacked.


class _Packed(msgspec.Struct, frozen=True):
    settings: Settings
    names: tuple[str, ...]
    categories: tuple[tuple[str, ...] | None, ...]
    classes: tuple[str, ...]
    target_name: str
    values: memoryview
    target: bytes
    groups: bytes | None
    outer: list[tuple[bytes, bytes]]
    inner: list[list[tuple[bytes, bytes]]]  # Empty unless the user gave a splitter.
    weights: bytes | None = None
    weights_name: str | None = None


def pack(problem: Problem) -> bytes:
    table = problem.table
    if problem.metric.scorer is not None:
        raise InputError("A scorer of your own cannot be sent to agents. Name one of scikit-learn's metrics.")
    if table.rows * table.features * 8 > MOST_BYTES * 0.9:
        raise InputError(f"The table is too large to send or store: over {MOST_BYTES * 0.9 / 8:,.0f} cells.")
    values = table.values if isinstance(table.values, np.ndarray) else table.take().values
    packed = _Packed(
        problem.settings,
        table.names,
        table.categories,
        table.classes,
        table.target_name,
        values=np.ascontiguousarray(values, dtype="<f8").data.cast("B"),
        target=table.target.astype("<f8").tobytes(),
        groups=None if table.groups is None else table.groups.astype("<i8").tobytes(),
        outer=[_pack_split(split) for split in problem.outer],
        inner=[[_pack_split(split) for split in splits] for splits in problem.inner or ()],
        weights=None if table.weights is None else table.weights.astype("<f8").tobytes(),
        weights_name=table.weights_name,
    )
    # Deflating a large table of measurements takes longer than sending it, and saves little.
    return zlib.compress(msgspec.msgpack.encode(packed), 1 if values.nbytes < 2**25 else 0)


def unpack(data: bytes | bytearray) -> Problem:
    """Raises InputError if the bytes are not a whole, valid problem."""
    try:
        inflater = zlib.decompressobj()
        content = inflater.decompress(data, MOST_BYTES)
        if not inflater.eof:
            raise ValueError(f"it is cut short, or over {MOST_BYTES:,} bytes")
        packed = msgspec.msgpack.decode(content, type=_Packed)
        table = _table(packed)
        outer = [_unpack_split(split, table.rows) for split in packed.outer]
        inner = [[_unpack_split(s, table.rows) for s in splits] for splits in packed.inner]
        if inner and len(inner) != len(outer) + 1:
            raise ValueError("its inner splits do not match its outer ones")
    except (zlib.error, ValueError) as error:
        raise InputError(f"The packed table is damaged: {error}.") from error
    return define_problem(table, packed.settings, outer=outer, inner=inner or None)


def _table(packed: _Packed) -> Table:
    target = np.frombuffer(packed.target, "<f8").copy()
    table = Table(
        values=np.frombuffer(packed.values, "<f8").reshape(len(target), len(packed.names)),
        names=packed.names,
        categories=packed.categories,
        target=target.astype(np.int64) if packed.classes else target,
        classes=packed.classes,
        target_name=packed.target_name,
        groups=None if packed.groups is None else np.frombuffer(packed.groups, "<i8").reshape(len(target)),
        weights=None if packed.weights is None else np.frombuffer(packed.weights, "<f8").reshape(len(target)),
        weights_name=packed.weights_name,
    )
    # Kernels index with these codes and do not check bounds.
    if len(table.categories) != table.features or np.isinf(table.values).any():
        raise ValueError("its features do not match their description")
    for column in np.flatnonzero(table.arity):
        _check_range(table.values[:, column], table.arity[column])
    if not np.isfinite(target).all():
        raise ValueError("a row has no target")
    if table.weights is not None and not (np.isfinite(table.weights) & (table.weights > 0)).all():
        raise ValueError("a weight is not a positive number")
    if packed.classes:
        _check_range(target, len(packed.classes))
    return table


def _check_range(codes: np.ndarray, count: int) -> None:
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
