"""ReliefF: a feature is good if it differs more between near rows of two classes than of one."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from ..arrays import Floats, Ints, Masks, kernel
from ..data.table import Table
from .base import Verdict

NEIGHBOURS = 10
# The distances from _QUERIES rows to one tile of _TILE rows stay in the fastest cache.
_QUERIES, _TILE = 16, 256
_STEPS = 252  # Of a rounded feature's range. It fits a byte, and halves, thirds and quarters are exact.
_BYTES = 64  # Of a vector.
_intrinsic: Any = extending.intrinsic


def quick_relieff(table: Table) -> Verdict:
    """Neighbours are found by rounded values, which is far quicker. The weights still come from the true ones."""
    return relieff(table, (table.arity <= 2) & ~np.isnan(table.values).any(axis=0))


def relieff(table: Table, rounded: Masks | None = None) -> Verdict:
    values, target = _scaled(table), table.target
    # The difference that a missing value makes to a nominal feature; -1 marks a numeric one.
    blank = np.where(table.arity > 0, 1 - 1 / np.maximum(table.arity, 1), -1.0)
    counts = np.bincount(target)
    first = np.concatenate([[0], np.cumsum(np.minimum(counts, NEIGHBOURS))])
    rounded = np.zeros(table.features, bool) if rounded is None else rounded
    neighbours = _neighbours(values, blank, target, first, rounded)

    theirs = np.repeat(np.arange(len(counts)), np.diff(first))
    same = target[:, None] == theirs
    found = np.clip(counts[theirs] - same, 1, NEIGHBOURS)
    strangers = np.maximum(table.rows - counts[target], 1)[:, None]
    weights = np.where(same, -1, counts[theirs] / strangers) / found
    scores = np.zeros(table.features)
    _weigh(values, blank, neighbours, weights, scores)
    return Verdict(scores / table.rows)


def _scaled(table: Table) -> Floats:
    halves = table.values / 2  # Exact, and no range can overflow.
    low, high = np.fmin.reduce(halves), np.fmax.reduce(halves)
    halves -= np.where(table.arity > 0, 0, low)
    halves /= np.where(table.arity > 0, 0.5, np.where(high > low, high - low, 1))
    return np.ascontiguousarray(halves)


def _neighbours(values: Floats, blank: Floats, target: Ints, first: Ints, rounded: Masks) -> Ints:
    """Rows x slots, where class c has the slots from first[c]. An unfilled slot holds -1."""
    steps = np.zeros((len(values), -(-np.count_nonzero(rounded) // _BYTES) * _BYTES), np.uint8)
    if rounded.any():
        steps[:, : np.count_nonzero(rounded)] = values.compress(rounded, axis=1) * _STEPS + 0.5
        values, blank = values.compress(~rounded, axis=1), blank[~rounded]
    rows, features = values.shape
    count = -(-rows // _TILE)
    width = -(-rows // (count * 32)) * 32
    padded = np.pad(values, ((0, count * width - rows), (0, 0)))
    tiles = np.ascontiguousarray(padded.reshape(count, width, features).transpose(0, 2, 1))
    complete = np.isnan(values).sum(axis=0) == 0
    neighbours = np.full((rows, first[-1]), -1, np.int32)
    nearness = np.full(neighbours.shape, np.inf)
    worst = np.full((rows, len(first) - 1), np.inf)
    for start in range(0, rows, _QUERIES):
        distances = np.zeros((count, min(_QUERIES, rows - start), width))
        if steps.size:
            _set_rounded_distances(steps, start, distances)
        if features:
            _add_distances(
                values[start : start + _QUERIES], tiles, start // width, blank, complete, distances
            )
        _offer(distances, start, target, first, neighbours, nearness, worst)
    return neighbours


@kernel
def _set_rounded_distances(steps: Ints, start: int, distances: Floats) -> None:
    """`steps` is rows x features, as bytes, and padded to whole vectors."""
    length = steps.shape[1]
    for row in range(start, len(steps)):
        tile, place = divmod(row, distances.shape[2])
        for q in range(distances.shape[1]):
            total = 0
            for f in range(0, length, _BYTES):
                total += _apart(steps, (start + q) * length + f, row * length + f)
            distances[tile, q, place] = total * (1 / _STEPS)


@_intrinsic
def _apart(_: Any, steps: Any, first: Any, second: Any) -> Any:
    """The sum of |a - b| over the vectors of bytes at two flat positions. Processors have an instruction for it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data, word = context.make_array(signature.args[0])(context, builder, values[0]).data, ir.IntType(32)
        narrow, wide = ir.VectorType(ir.IntType(8), _BYTES).as_pointer(), ir.VectorType(word, _BYTES)
        a, b = (builder.load(builder.bitcast(builder.gep(data, [at]), narrow), align=1) for at in values[1:])
        gaps = builder.sub(builder.zext(a, wide), builder.zext(b, wide))
        gaps = builder.select(builder.icmp_signed("<", gaps, wide(None)), builder.sub(wide(None), gaps), gaps)
        name, kind = f"llvm.vector.reduce.add.v{_BYTES}i32", ir.FunctionType(word, [wide])
        return builder.call(builder.module.declare_intrinsic(name, fnty=kind), [gaps])

    return types.int32(steps, types.intp, types.intp), generate


@kernel
def _difference(a: float, b: float, blank: float) -> float:
    gap = abs(a - b)
    known = b if math.isnan(a) else a
    far = 1.0 if math.isnan(known) else known if known > 1 - known else 1 - known
    return (far if blank < 0 else blank) if math.isnan(gap) else gap if gap < 1 else 1.0


@kernel
def _add_distances(
    queries: Floats, tiles: Floats, first_tile: int, blank: Floats, complete: Masks, distances: Floats
) -> None:
    """`tiles` is tiles x features x rows, and `distances` tiles x queries x rows.

    Rows are innermost, so the loop is vectorised while each sum keeps the order of the features.
    """
    for t in range(first_tile, len(tiles)):
        for f in range(tiles.shape[1]):
            for q in range(len(queries)):
                a, missing = queries[q, f], blank[f]
                if complete[f]:
                    for r in range(tiles.shape[2]):
                        gap = abs(a - tiles[t, f, r])
                        distances[t, q, r] += gap if gap < 1 else 1.0
                else:
                    for r in range(tiles.shape[2]):
                        distances[t, q, r] += _difference(a, tiles[t, f, r], missing)


@kernel
def _offer(
    distances: Floats,
    start: int,
    target: Ints,
    first: Ints,
    neighbours: Ints,
    nearness: Floats,
    worst: Floats,
) -> None:
    """Offer each query and each later row to one another. Every row thus meets the others in their order."""
    width = distances.shape[2]
    for q in range(distances.shape[1]):
        query, own = start + q, target[start + q]
        for t in range(query // width, len(distances)):
            for later in range(max(query + 1, t * width), min(len(target), (t + 1) * width)):
                distance = distances[t, q, later - t * width]
                if distance >= worst[query, target[later]] and distance >= worst[later, own]:
                    continue
                for side in range(2):
                    row, other = (later, query) if side else (query, later)
                    c = target[other]
                    if distance < worst[row, c]:
                        slot = first[c]
                        while nearness[row, slot] != worst[row, c]:
                            slot += 1
                        neighbours[row, slot], nearness[row, slot] = other, distance
                        farthest = distance
                        for slot in range(first[c], first[c + 1]):
                            farthest = max(farthest, nearness[row, slot])
                        worst[row, c] = farthest


@kernel
def _weigh(values: Floats, blank: Floats, neighbours: Ints, weights: Floats, scores: Floats) -> None:
    for row in range(len(values)):
        for slot in range(neighbours.shape[1]):
            other, weight = neighbours[row, slot], weights[row, slot]
            if other >= 0:
                for f in range(len(scores)):
                    scores[f] += weight * _difference(values[row, f], values[other, f], blank[f])
