"""Shrunken linear discriminants and ridge regression for many subsets, from one scatter matrix."""

import numpy as np

from ...arrays import Floats, Ints, Masks
from ...data.table import Table
from ...numerics.panels import product, solve
from ..base import NEVER
from ..encoding import Encoding
from .algebra import fit_and_apply, wide

_STRETCH = 4_096  # Rows that are worked on at a time.


def ridge(dimensions: Ints | int, rows: int, regression: bool) -> Floats:
    """What is added to the diagonal: next to nothing for few dimensions, and more as they near the rows."""
    fullness = np.asarray(dimensions) / rows
    return 1 / rows + fullness**2 if regression else 0.1 / rows + 0.7 * fullness


class Scatter:
    """Both models solve (scatter + ridge I) w = sides, and give offsets + w . (row - anchors).

    For classes the scatter is within them, and the outputs are log odds against the first class in training.
    """

    def __init__(self, table: Table, unseen: Floats, most_cells: int, shrinkage: float = 0.0):
        """With `shrinkage`, the ridge is so much for each dimension."""
        self.encoding = Encoding.learn(table.values, table.arity)
        training, self._owner = self.encoding.apply(table.values), self.encoding.owner
        target, rows = table.target, table.rows
        weights = table.row_weights()
        dimensions, stretches = training.shape[1], np.array_split(training, rows // _STRETCH + 1)
        self._variances = np.sum([(part * part).sum(axis=0) for part in stretches], axis=0) / rows
        self.rows, self._tested, self._testing = rows, len(unseen), wide(self.encoding.apply(unseen).T)
        sizes = np.arange(dimensions + 1)
        self._ridges = shrinkage * sizes if shrinkage else ridge(sizes, rows, not table.kind.nominal)
        if not table.kind.nominal:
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
        """Subsets x outputs x the unseen rows."""
        if self._scatter is None:
            return np.array([self.outputs(*self.coefficients(mask), mask) for mask in masks])
        live = np.empty((len(masks), len(self._live), self._tested))
        model = self._scatter, self._sides, self._anchors, self._offsets
        fit_and_apply(*model, self._testing, self._owner, self._ridges, masks, live)
        outputs = np.empty((len(live), len(self._blank), self._tested))
        outputs[:] = self._blank[:, None]
        outputs[:, self._live] = live
        return outputs

    def coefficients(self, mask: Masks, penalty: float | None = None) -> tuple[Floats, Floats]:
        """The subset's dimensions x outputs, and an intercept for each output. `penalty` is in rows."""
        used = mask[self._owner]
        live = self._solved(used, self._ridges[used.sum()] if penalty is None else penalty / self.rows)
        slopes, intercepts = np.zeros((len(live), len(self._blank))), self._blank.copy()
        slopes[:, self._live] = live
        intercepts[self._live] = self._offsets - (live * self._anchors[used]).sum(axis=0)
        return slopes, intercepts

    def outputs(self, slopes: Floats, intercepts: Floats, mask: Masks) -> Floats:
        return product(slopes, self._testing[mask[self._owner], : self._tested]) + intercepts[:, None]

    def importances(self, slopes: Floats, mask: Masks) -> np.ndarray:
        """The variance of each feature's term, for classes as it differs between them."""
        used = mask[self._owner]
        if len(self._blank) > 1:
            slopes = slopes[:, self._blank == 0] - slopes[:, self._blank == 0].mean(axis=1, keepdims=True)
        return np.bincount(
            self._owner[used], (slopes * slopes).sum(axis=1) * self._variances[used], len(mask)
        )

    def _solved(self, used: Masks, penalty: float) -> Floats:
        sides = self._sides[used]
        if self._scatter is not None:
            return solve(self._scatter[np.ix_(used, used)], penalty, sides)
        training = self._training if used.all() else self._training[:, used]
        if training.shape[1] <= len(training):
            return solve(product(training, training), penalty, sides)
        # Woodbury's identity trades a system of dimensions for one of rows.
        turned = training.T
        dual = solve(product(turned, turned), penalty, product(turned, sides))
        return (sides - product(training, dual)) / penalty
