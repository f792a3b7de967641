"""The rows as a few standard scores, by which to judge whether some of them are alike."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import rankdata

from ....selection.arrays import Floats, Ints
from ....selection.data.table import Table

SURE = 4.0  # Standard errors. Many columns and orders are tried, so a finding must be far beyond chance.
_MOST_FEATURES, _MOST_CLASSES = 48, 8
_FEWEST_MEASURED = 10  # Values.
_WELL_FILLED = 0.05


@dataclass(frozen=True)
class Scores:
    target: Floats  # Rows x 1 for a quantity, and x the commonest classes otherwise.
    features: Floats  # Rows x some features, spread over the table.
    names: np.ndarray  # Of those features.
    measured: np.ndarray  # Whether each is a number with many values.

    def of(self, rows: Ints) -> "Scores":
        return Scores(self.target[rows], self.features[rows], self.names, self.measured)

    def without(self, name: str | None) -> "Scores":
        others = self.names != name
        return Scores(self.target, self.features[:, others], self.names[others], self.measured[others])

    def by(self, sets: Ints) -> "Scores":
        """The mean of each set."""
        return Scores(means(self.target, sets), means(self.features, sets), self.names, self.measured)

    def within(self, sets: Ints) -> "Scores":
        """Less the mean of each row's set."""
        own = self.by(sets).of(sets)
        return Scores(self.target - own.target, self.features - own.features, self.names, self.measured)

    def unexplained(self) -> Floats:
        """The features, less what the target says of them: rows of one class are alike without being tied."""
        return residuals(self.features, np.column_stack([np.ones(len(self.target)), self.target]))


def scores_of(table: Table, rows: Ints) -> Scores:
    """Numbers count by their ranks, and a nominal feature by whether it has its commonest value."""
    filled = table.filled(_WELL_FILLED)
    part = table.take(rows, filled[:: -(-len(filled) // _MOST_FEATURES) or 1])
    values = part.values
    for column in np.flatnonzero(part.arity):
        codes = np.nan_to_num(values[:, column], nan=-1).astype(np.int64) + 1
        values[:, column] = codes == np.bincount(codes).argmax()
    counts = distinct(np.sort(values, axis=0))
    features = _standard(
        rankdata(values, axis=0, nan_policy="omit" if np.isnan(values).any() else "propagate")
    )
    if not table.kind.nominal:
        target = rankdata(part.target)[:, None]
    else:
        sizes = np.bincount(part.target)
        common = np.argsort(-sizes, kind="stable")[: min(_MOST_CLASSES, max(1, np.count_nonzero(sizes) - 1))]
        target = (part.target[:, None] == common).astype(float)
    varied = counts > 1
    names = np.array(part.names, dtype=object)
    return Scores(_standard(target), features[:, varied], names[varied], counts[varied] >= _FEWEST_MEASURED)


def distinct(ordered: Floats) -> Ints:
    """The number of values in each of some sorted columns."""
    return (np.diff(ordered, axis=0) > 0).sum(axis=0) + 1


def numbered(values: np.ndarray) -> Ints:
    """From 0 in the order of the values, and -1 for a missing one."""
    return pd.factorize(values, sort=True)[0].astype(np.int64)


def means(values: Floats, sets: Ints) -> Floats:
    members = sparse.csr_matrix((np.ones(len(sets)), (sets, np.arange(len(sets)))))
    return members @ values / np.bincount(sets)[:, None]


def residuals(values: Floats, design: Floats) -> Floats:
    return values - design @ np.linalg.lstsq(design, values, rcond=None)[0]


def serial(values: Floats) -> Floats:
    """Each column's correlation with itself one row later."""
    centred = values - values.mean(axis=0)
    return (centred[1:] * centred[:-1]).sum(axis=0) / np.maximum((centred**2).sum(axis=0), 1e-9)


def _standard(values: Floats) -> Floats:
    known = ~np.isnan(values)
    centred = np.where(known, values - np.nansum(values, axis=0) / np.maximum(known.sum(axis=0), 1), 0)
    return centred / np.maximum(centred.std(axis=0), 1e-9)
