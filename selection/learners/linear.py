"""Shrunken linear discriminants and ridge regression for many subsets, from one scatter matrix per fold."""

from collections.abc import Sequence

import numpy as np

from .. import memory
from ..arrays import Floats, Ints, Masks, Split
from ..data.table import Table
from ..numerics.panels import product, solve
from .algebra import fit_and_apply, wide
from .base import NEVER
from .encoding import encode

_STRETCH = 4_096  # Rows that are worked on at a time.


def ridge(dimensions: Ints | int, rows: int, regression: bool) -> Floats:
    """What is added to the diagonal: next to nothing for few dimensions, and more as they near the rows."""
    fullness = np.asarray(dimensions) / rows
    return 1 / rows + fullness**2 if regression else 0.1 / rows + 0.7 * fullness


class Linear:
    def __init__(self, table: Table, splits: Sequence[Split]):
        self.logarithmic = not table.regression
        self._type: type = np.float64 if table.regression else np.float32
        most = memory.CELLS // len(splits)
        self._folds = [_Fold(table.take(train), table.values[test], most) for train, test in splits]

    def predict(self, masks: Masks) -> tuple[Floats, Floats]:
        outputs: Floats = np.concatenate(
            [fold.predict(masks) for fold in self._folds], axis=2, dtype=self._type
        )
        return outputs, np.count_nonzero(masks, axis=1).astype(np.float64)

    def weigh(self, mask: Masks, split: int) -> tuple[Floats, Floats]:
        fold = self._folds[split]
        return fold.predict(np.array([mask]))[0].astype(self._type), fold.importances(mask)


class LinearPredictor:
    def __init__(self, table: Table):
        self.logarithmic, self._table = not table.regression, table
        self._fold = _Fold(table, table.values[:0], memory.CELLS)

    def outputs(self, values: Floats) -> Floats:
        outputs = self._fold.apply(encode(self._table.values, values, self._table.arity)[1])
        return outputs.astype(np.float32) if self.logarithmic else outputs


class _Fold:
    """Both models solve (scatter + ridge I) w = sides, and give offsets + w . (row - anchors).

    For classes the scatter is within them, and the outputs are log odds against the first class in training.
    """

    def __init__(self, table: Table, unseen: Floats, most_cells: int):
        training, testing, self._owner = encode(table.values, unseen, table.arity)
        target, rows = table.target, table.rows
        weights = table.row_weights()
        dimensions, stretches = training.shape[1], np.array_split(training, rows // _STRETCH + 1)
        self._variances = np.sum([(part * part).sum(axis=0) for part in stretches], axis=0) / rows
        self._rows, self._testing = len(unseen), wide(testing.T)
        self._ridges = ridge(np.arange(dimensions + 1), rows, table.regression)
        if table.regression:
            self._blank, self._live = np.zeros(1), np.zeros(1, np.int64)
            self._offsets = np.array([(target * weights).mean()])
            self._sides = product(training, ((target - self._offsets) * weights)[:, None]) / rows
            self._anchors = product(training, weights[:, None]) / rows
            training -= self._anchors.T
        else:
            counts = np.bincount(target, weights, len(table.classes))
            first, *others = np.flatnonzero(counts)
            self._blank, self._live = np.where(counts > 0, 0.0, NEVER), np.array(others, np.int64)
            members = (target[:, None] == np.arange(len(counts))) * weights[:, None]
            means = product(members, training) / np.where(counts > 0, counts, 1)[:, None]
            self._offsets = np.log(counts[self._live] / counts[first])
            self._sides = np.ascontiguousarray((means[self._live] - means[first]).T)
            self._anchors = np.ascontiguousarray((means[self._live] + means[first]).T / 2)
            for start in range(0, rows, _STRETCH):
                training[start : start + _STRETCH] -= means[target[start : start + _STRETCH]]
        training *= np.sqrt(weights / rows)[:, None]
        # On a very wide table the whole scatter matrix would cost more than it saves.
        shared = dimensions**2 <= most_cells and dimensions <= max(2 * rows, 1_500)
        self._scatter = product(training, training) if shared else None
        self._training = np.empty((0, 0)) if shared else training

    def predict(self, masks: Masks) -> Floats:
        live = np.empty((len(masks), len(self._live), self._rows))
        if self._scatter is None:
            for mask, outputs in zip(masks, live, strict=True):
                outputs[:] = self._alone(used := mask[self._owner], self._testing[used, : self._rows])
        else:
            model = self._scatter, self._sides, self._anchors, self._offsets
            fit_and_apply(*model, self._testing, self._owner, self._ridges, masks, live)
        return self._with_blanks(live)

    def apply(self, encoded: Floats) -> Floats:
        """With all features, to other rows."""
        return self._with_blanks(self._alone(np.ones(len(self._owner), bool), encoded.T)[None])[0]

    def _with_blanks(self, live: Floats) -> Floats:
        outputs = np.empty((len(live), len(self._blank), live.shape[2]))
        outputs[:] = self._blank[:, None]
        outputs[:, self._live] = live
        return outputs

    def importances(self, mask: Masks) -> np.ndarray:
        """The variance of each feature's term, for classes as it differs between them."""
        used = mask[self._owner]
        weights = self._weights(used)
        if len(self._blank) > 1:
            weights = np.hstack([weights, np.zeros((len(weights), 1))])
            weights = weights - weights.mean(axis=1, keepdims=True)
        return np.bincount(
            self._owner[used], (weights * weights).sum(axis=1) * self._variances[used], len(mask)
        )

    def _weights(self, used: Masks) -> Floats:
        sides, penalty = self._sides[used], self._ridges[used.sum()]
        if self._scatter is not None:
            return solve(self._scatter[np.ix_(used, used)], penalty, sides)
        training = self._training if used.all() else self._training[:, used]
        if training.shape[1] <= len(training):
            return solve(product(training, training), penalty, sides)
        # Woodbury's identity trades a system of dimensions for one of rows.
        turned = training.T
        dual = solve(product(turned, turned), penalty, product(turned, sides))
        return (sides - product(training, dual)) / penalty

    def _alone(self, used: Masks, testing: Floats) -> Floats:
        weights = self._weights(used)
        offsets = self._offsets - (weights * self._anchors[used]).sum(axis=0)
        return product(weights, testing) + offsets[:, None]
