"""Features that matter two at a time: a pair is good if it goes together differently from class to class.

Each feature is cut to one bit a row, so that every pair of thousands can be tried.
"""

from typing import Any

import numpy as np
from numba import extending
from scipy.special import chdtri

from ..arrays import Floats, Ints, kernel
from ..data.table import Table
from .base import Verdict

LEVEL = 0.05  # The chance that a table of noise has a pair that passes.
_MOST_CLASSES = 5  # The rarer ones are merged.
_LEAST_SHARE = (
    0.1  # Of the rows, on each side of a cut. With fewer, the statistic has a longer tail than it should.
)
_intrinsic: Any = extending.intrinsic


def pairs(table: Table) -> Verdict:
    """A feature's score is the chi-squared of its best pair. Those that pass for all the pairs tried are selected."""
    bits, scores = halves(table), np.zeros(table.features)
    share = bits.mean(axis=0)
    able = np.flatnonzero(np.minimum(share, 1 - share) >= _LEAST_SHARE)
    rank = np.argsort(np.argsort(-np.bincount(table.target), kind="stable"))
    group = np.minimum(rank, _MOST_CLASSES - 1)[table.target]
    parts = [bits[group == g][:, able] for g in np.unique(group)]
    if len(able) < 2 or len(parts) < 2:
        return Verdict(scores, ())
    words = [_packed(part) for part in parts]
    best = np.zeros(len(able))
    _best_pairs(
        np.vstack(words),
        np.cumsum([0, *map(len, words)]),
        np.array([float(len(part)) for part in parts]),
        np.array([part.mean(axis=0) for part in parts]),
        1 / (share * (1 - share) + (share == 0) + (share == 1))[able],
        np.empty(len(able), np.uint64),
        np.empty((2, len(able))),
        best,
    )
    scores[able] = best
    bar = chdtri(len(parts) - 1, LEVEL / (len(able) * (len(able) - 1) / 2))
    return Verdict(scores, tuple(np.flatnonzero(scores > bar).tolist()))


def halves(table: Table) -> np.ndarray:
    """Rows x features. A number is cut at its median; a nominal feature's commonest value stands against the rest."""
    ordered = np.sort(table.values, axis=0)
    median = ordered[np.count_nonzero(ordered == ordered, axis=0) // 2 - 1, np.arange(table.features)]
    above, reached = table.values > median, table.values >= median
    bits = np.where(abs(above.mean(axis=0) - 0.5) <= abs(reached.mean(axis=0) - 0.5), above, reached)
    for feature in np.flatnonzero(table.arity):
        codes = np.nan_to_num(table.values[:, feature], nan=-1).astype(np.int64) + 1
        bits[:, feature] = codes == np.bincount(codes).argmax()
    return bits


def _packed(bits: np.ndarray) -> Ints:
    """Words x features, so that the loop over a feature's partners is vectorised."""
    whole = np.zeros((bits.shape[1], -(-len(bits) // 64) * 64), bool)
    whole[:, : len(bits)] = bits.T
    return np.ascontiguousarray(np.packbits(whole, axis=1).view(np.uint64).T)


@_intrinsic
def _ones(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@kernel
def _best_pairs(
    words: Ints,
    ends: Ints,
    sizes: Floats,
    shares: Floats,
    precision: Floats,
    both: Ints,
    sums: Floats,
    best: Floats,
) -> None:
    """Class c has words[ends[c] : ends[c + 1]]. The statistic is the spread of a pair's covariance over the classes."""
    total, squares, rows = sums[0], sums[1], sizes.sum()
    for a in range(1, len(best)):
        for b in range(a):
            total[b] = squares[b] = 0.0
        for c in range(len(sizes)):
            for b in range(a):
                both[b] = 0
            for w in range(ends[c], ends[c + 1]):
                line, own = words[w], words[w, a]
                for b in range(a):
                    both[b] += _ones(line[b] & own)
            share, expected, each = shares[c], shares[c, a] * sizes[c], 1 / sizes[c]
            for b in range(a):
                excess = np.int32(both[b]) - expected * share[b]
                total[b] += excess
                squares[b] += excess * excess * each
        for b in range(a):
            squares[b] = (squares[b] - total[b] * total[b] * (1 / rows)) * (precision[a] * precision[b])
            best[b] = max(best[b], squares[b])
        top = 0.0
        for b in range(a):
            if squares[b] > top:
                top = squares[b]
        best[a] = top
