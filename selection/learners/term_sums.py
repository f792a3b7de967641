"""The innermost loop of Naive Bayes: for each subset, add up the terms of its features."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..arrays import Floats, Ints, Masks, kernel

LANES = 32


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


@intrinsic
def _add_rows(_: Any, *arguments: Any) -> Any:
    """(tile, rows, count, out, at): out[at : at + LANES] = the sum of tile[rows[:count]].

    Written as one wide vector, the sum stays in registers. Numba's own loops would store it after each row.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kinds = signature.args[0]
        tile, rows, count, out, at = cgutils.unpack_tuple(builder, values[0])
        vector = ir.VectorType(ir.IntType(32), LANES)

        def data(position: int, array: Any) -> Any:
            return context.make_array(kinds[position])(context, builder, array).data

        lines, picks = builder.bitcast(data(0, tile), vector.as_pointer()), data(1, rows)
        total = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
        with cgutils.for_range(builder, count) as loop:
            row = builder.load(builder.gep(picks, [loop.index]))
            line = builder.load(builder.gep(lines, [row]), align=4)
            builder.store(builder.add(builder.load(total), line), total)
        target = builder.bitcast(builder.gep(data(3, out), [at]), vector.as_pointer())
        builder.store(builder.load(total), target, align=4)

    return types.void(types.StarArgTuple.from_types(arguments)), generate


@kernel
def sum_terms(terms: Ints, masks: Masks) -> tuple[Ints, Floats]:
    """Subsets x cells, and each subset's size. The last feature of `terms` is in every subset.

    `terms` is tiles x features x LANES cells. One tile fits the fastest cache, and all subsets of the batch
    take their turn at it before the next is fetched.
    """
    subsets, features = masks.shape
    picks = np.empty((subsets, features + 1), np.int32)
    counts = np.empty(subsets, np.int64)
    sizes = np.empty(subsets)
    for s in range(subsets):
        count = 0
        for f in range(features):
            picks[s, count] = f
            count += masks[s, f]
        picks[s, count] = features
        sizes[s], counts[s] = count, count + 1
    sums = np.empty((subsets, len(terms) * LANES), np.int32)
    for t in range(len(terms)):
        for s in range(subsets):
            _add_rows(terms[t], picks[s], counts[s], sums[s], t * LANES)
    return sums, sizes
