"""Naive Bayes for many subsets: a subset's log posterior is the sum of its features' precomputed terms."""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats, Ints, Masks, Split, kernel
from ...data.table import Table
from ...numerics.vectors import INTS, aligned, load, prefetch, store
from .likelihoods import learn

_TILES_AHEAD = 2


class NaiveBayes:
    """Terms are in fixed point, so that a sum is exact in any order.

    Only differences between classes matter, so each term is taken relative to the first class, which then
    needs none. Each test row has its own unit: the finest with which no sum can overflow.
    """

    logarithmic = True

    def __init__(self, table: Table, splits: Sequence[Split]):
        self._classes = len(table.classes)
        rows = sum(len(test) for _, test in splits)
        tiles = -(-(self._classes - 1) * rows // INTS)
        # The prior is one more feature, which every subset has.
        self._terms = aligned((tiles, table.features + 1, INTS), np.int32)
        self._units = np.empty(rows)
        start = 0
        for train, test in splits:
            training, testing, arity = self._coded(table, train, test)
            model = learn(training, arity, table.target[train], self._classes, table.row_weights(train))
            _store(model.log_terms(testing), model.log_prior, start, self._terms, self._units)
            start += len(test)

    def predict(self, masks: Masks) -> tuple[Floats, Floats]:
        sums, sizes = _sum_terms(self._terms, masks)
        return _log_odds(sums, self._units.astype(np.float32), self._classes), sizes

    @staticmethod
    def _coded(table: Table, train: Ints, test: Ints) -> tuple[Floats, Floats, Ints]:
        """The training values, test values and arities that the model is to see."""
        return table.values[train], table.values[test], table.arity


@kernel
def _store(logs: Floats, log_prior: Floats, start: int, terms: Ints, units: Floats) -> None:
    """Put one split's features x classes x rows in their place among the tiles, and choose the rows' units."""
    features, classes, rows = logs.shape
    reach = np.empty(rows)
    reach[:] = np.abs(log_prior).max() + 1
    for f in range(features):
        for r in range(rows):
            low = high = logs[f, 0, r]
            for c in range(1, classes):
                low, high = min(low, logs[f, c, r]), max(high, logs[f, c, r])
            reach[r] += high - low
    for r in range(rows):
        units[start + r] = reach[r] / (2.0**31 - 4 * features - 8)
        reach[r] = 1 / units[start + r]
    for f in range(features + 1):
        for c in range(1, classes):
            for r in range(rows):
                term = logs[f, c, r] - logs[f, 0, r] if f < features else log_prior[c] - log_prior[0]
                cell = (c - 1) * len(units) + start + r
                terms[cell // INTS, f, cell % INTS] = np.rint(term * reach[r])


@kernel
def _sum_terms(terms: Ints, masks: Masks) -> tuple[Ints, Floats]:
    """Subsets x cells, and each subset's size.

    `terms` is tiles x features x INTS cells. One tile fits the fastest cache, and all subsets of the batch take
    their turn at it before the next. The features that they use lie too scattered for the processor to
    foresee, so those of a later tile are asked for meanwhile.
    """
    subsets, features = masks.shape
    picks = np.empty((subsets, features + 1), np.int32)
    sizes, used = np.empty(subsets), np.zeros(features, np.bool_)
    for s in range(subsets):
        count = 0
        for f in range(features):
            picks[s, count] = f * INTS
            count += masks[s, f]
        sizes[s] = count
        for f in range(features):
            used[f] |= masks[s, f]
    wanted, count = np.empty(features + 1, np.int32), 0
    for f in range(features + 1):
        wanted[count] = f * INTS
        count += f == features or used[f]
    sums = np.empty((subsets, len(terms) * INTS), np.int32)
    for t in range(len(terms)):
        tile, ahead = t * (features + 1) * INTS, (t + _TILES_AHEAD) * (features + 1) * INTS
        for at in wanted[:count]:
            prefetch(terms, ahead + at)
            prefetch(terms, ahead + at + INTS // 2)  # A vector spans two cache lines.
        for s in range(subsets):
            total = load(terms, tile + features * INTS)
            for p in range(int(sizes[s])):
                total = total + load(terms, tile + picks[s, p])
            store(sums, (s * len(terms) + t) * INTS, total)
    return sums, sizes


@kernel
def _log_odds(sums: Ints, units: Floats, classes: int) -> Floats:
    """Subsets x classes x rows. The best class is moved to 0 while still exact, so float32 loses no decision."""
    rows = len(units)
    outputs = np.empty((len(sums), classes, rows), np.float32)
    top = np.empty(rows, np.int32)
    for s in range(len(sums)):
        top[:] = 0
        for c in range(1, classes):
            line = sums[s, (c - 1) * rows : c * rows]
            for r in range(rows):
                top[r] = max(top[r], line[r])
        out = outputs[s, 0]
        for r in range(rows):
            out[r] = -np.float32(top[r]) * units[r]
        for c in range(1, classes):
            line, out = sums[s, (c - 1) * rows : c * rows], outputs[s, c]
            for r in range(rows):
                out[r] = np.float32(np.int32(line[r] - top[r])) * units[r]
    return outputs
