"""Features as the dimensions of a space, for the learners that need one."""

import math

import numpy as np

from ..arrays import Floats, Ints
from .scaling import standardise

MOST_LEVELS = 32  # A nominal feature's rarer values share the all-zero code.
FURTHEST = 1e6  # Standard deviations; it keeps a wild test value from overflowing.
GAP = 2.0  # How far apart two nominal values lie, in standard deviations of a number.


def encode(training: Floats, testing: Floats, arity: Ints) -> tuple[Floats, Floats, Ints]:
    """Both sides as centred dimensions, and the feature behind each dimension.

    A numeric feature is standardised. A nominal one gets an indicator per value, missing being one of them.
    """
    numeric = np.flatnonzero(arity == 0)
    first, second = standardise(training, testing)
    np.clip(second, -FURTHEST, FURTHEST, out=second)
    if not arity.any():
        return first, second, numeric
    blocks, owner = [[first[:, numeric]], [second[:, numeric]]], [numeric]
    nominal = np.flatnonzero(arity)
    coded = [np.nan_to_num(side[:, nominal].T, nan=-1).astype(np.int64) + 1 for side in (training, testing)]
    for feature, *codes in zip(nominal, *coded, strict=True):
        counts = np.bincount(codes[0])
        levels = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, seen := np.count_nonzero(counts))]
        scale = GAP / math.sqrt(2)
        # Of two values, the second indicator would only repeat the first.
        if seen <= 2:
            levels, scale = levels[1:], GAP
        for block, code in zip(blocks, codes, strict=True):
            block.append(((code[:, None] == levels) - counts[levels] / len(training)) * scale)
        owner.append(np.full(len(levels), feature))
    first, second = (np.ascontiguousarray(np.hstack(block)) for block in blocks)
    return first, second, np.concatenate(owner)
