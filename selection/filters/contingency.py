"""The filters that read a feature's table of value against class: information gain, chi-squared and SU."""

import math

import numpy as np

from ..arrays import Floats, Ints, kernel
from ..data.table import Table
from .base import Verdict
from .discretise import learn_bins

GAIN, SU, CHI2 = range(3)


class Coded:
    """A table with every feature nominal. A missing value has the code after the feature's last."""

    def __init__(self, table: Table):
        bins = learn_bins(table.values, table.arity, table.target, count_candidates=True)
        values = bins.code(table.values)
        self.arity = bins.arity
        # Features x rows.
        self.codes = np.where(np.isnan(values), self.arity, values).T.astype(np.int32, order="C")
        for f in np.flatnonzero(self.arity > table.rows):
            # A sample of a table declares far more values than it holds.
            held, codes = np.unique(np.append(self.codes[f], self.arity[f]), return_inverse=True)
            self.codes[f], self.arity[f] = codes[:-1], len(held) - 1
        self.target = table.target.astype(np.int32)
        self.classes = len(table.classes)

    def with_class(self, measure: int) -> Floats:
        return self._measures(np.arange(len(self.arity)), self.target, self.classes)[:, measure]

    def redundancy(self, feature: int, others: Ints) -> Floats:
        """The symmetrical uncertainty between one feature and each of some others."""
        return self._measures(others, self.codes[feature], int(self.arity[feature]))[:, SU]

    def _measures(self, features: Ints, other: Ints, width: int) -> Floats:
        height = self.arity[features].max(initial=0) + 1
        measures = np.zeros((len(features), 3))
        cells, down, across = np.empty((height, width + 1)), np.empty((2, height)), np.empty((2, width + 1))
        _measure(self.codes, self.arity, features, other, cells, down, across, measures)
        return measures


def info_gain(table: Table) -> Verdict:
    return Verdict(Coded(table).with_class(GAIN))


def chi2(table: Table) -> Verdict:
    return Verdict(Coded(table).with_class(CHI2))


def su(table: Table) -> Verdict:
    return Verdict(Coded(table).with_class(SU))


@kernel
def _measure(
    codes: Ints,
    arity: Ints,
    features: Ints,
    other: Ints,
    cells: Floats,
    down: Floats,
    across: Floats,
    measures: Floats,
) -> None:
    """Fill features x (GAIN, SU, CHI2) from each feature's table against `other`.

    In `cells`, the last row and column in use count missing values. `down` and `across` hold the margins,
    first before and then after those counts are spread over the known values.
    """
    rows, width = len(other), cells.shape[1] - 1
    for k in range(len(features)):
        f = features[k]
        height = arity[f]
        for j in range(width + 1):
            across[0, j] = across[1, j] = 0
        for i in range(height + 1):
            down[0, i] = down[1, i] = 0
            for j in range(width + 1):
                cells[i, j] = 0
        for r in range(rows):
            cells[codes[f, r], other[r]] += 1
        for i in range(height + 1):
            for j in range(width + 1):
                down[0, i] += cells[i, j]
                across[0, j] += cells[i, j]
        own, others = rows - down[0, height], rows - across[0, width]
        both = own + others - rows + cells[height, width]
        if height < 2 or not own or not others:
            continue
        total = 0.0
        for i in range(height):
            for j in range(width):
                if both:
                    cells[i, j] += cells[i, j] / both * cells[height, width]
                cells[i, j] += down[0, i] / own * cells[height, j] + across[0, j] / others * cells[i, width]
                down[1, i] += cells[i, j]
                across[1, j] += cells[i, j]
                total += cells[i, j]
        gain = entropies = chi = 0.0
        for i in range(height):
            for j in range(width):
                expected = down[1, i] * across[1, j] / total
                if expected > 0:
                    chi += (cells[i, j] - expected) * (cells[i, j] - expected) / expected
                if cells[i, j] > 0:
                    gain += cells[i, j] * math.log2(cells[i, j] / expected)
                    entropies -= cells[i, j] * math.log2(expected / total)
        if gain > 1e-13 * total:
            measures[k, GAIN], measures[k, SU], measures[k, CHI2] = gain / total, 2 * gain / entropies, chi
