"""How likely two scores are to go together as they do by chance, given what ties the rows to one another."""

import numpy as np
from scipy.special import gammaincc

from ...arrays import Floats, Ints
from ...data.table import Table
from ...numerics.panels import product

_LEAST_SKEW = 0.01
_RECENT = 12  # Rows whose mean stands for a series' level.


class Chance:
    """Of the rows of one table.

    The statistic is the weighted sum of two scores' products. Its tail is taken from the gamma distribution that has
    the variance and the skew which shuffling would give it, since a normal one is far too light for rare values.
    Groups and weights make the rows count as fewer, by how much more the sums within groups vary than single rows do.
    A series is first freed of what its own past predicts, and its stretches then stand for groups.
    Where rows were watched for unequal times, a score that picks out the longer ones has the greater variance.
    """

    def __init__(self, table: Table, in_time_order: bool):
        self.weights, self._in_time_order = table.row_weights()[:, None], in_time_order
        units = np.arange(table.rows) if table.groups is None else table.groups
        if in_time_order and table.groups is None:
            units = units // round(table.rows ** (1 / 3))
        self.units: Ints = np.unique(units, return_inverse=True)[1]
        self._order = np.argsort(self.units, kind="stable")
        self._starts = np.flatnonzero(np.diff(self.units[self._order], prepend=-1))
        self._untied = table.weights is None and len(self._starts) == table.rows
        self._variances = table.kind.variances(table.target, table.row_weights())
        self.plain = self._untied and self._variances is None

    def of_all(self, first: Floats, second: Floats) -> Floats:
        """Two-sided p-values: the first's columns x the second's."""
        first, second = self._settled(first), self._settled(second)
        design = (
            1.0 if self._untied else np.column_stack([self._design(first * c[:, None]) for c in second.T])
        )
        sums = product(first, second * self.weights)
        return tail(
            sums,
            shape(first)[:, :, None] * shape(second)[:, None],
            design * self._uneven(first)[:, None],
            len(first),
        )

    def of_each(self, first: Floats, second: Floats) -> Floats:
        """Of each column of the first with the same column of the second."""
        first, second = self._settled(first), self._settled(second)
        terms = first * second
        design = 1.0 if self._untied else self._design(terms)
        return tail(
            self._weighted(terms).sum(axis=0),
            shape(first) * shape(second),
            design * self._uneven(first),
            len(first),
        )

    def _settled(self, scores: Floats) -> Floats:
        if self._in_time_order:
            scores = _surprises(scores - scores.mean(axis=0))
        return scores - self._weighted(scores).mean(axis=0)

    def _weighted(self, scores: Floats) -> Floats:
        return scores if self._untied else scores * self.weights

    def _uneven(self, scores: Floats) -> Floats:
        if self._variances is None:
            return np.ones(1)
        squares = scores * scores
        return np.maximum(
            (squares * self._variances[:, None]).sum(axis=0) / (squares.sum(axis=0) + 1e-300), 1
        )

    def _design(self, terms: Floats) -> Floats:
        """By how many times groups and weights raise the variance."""
        totals = np.add.reduceat((terms * self.weights)[self._order], self._starts)
        seen = (totals * totals).sum(axis=0) / np.maximum((terms * terms).sum(axis=0), 1e-300)
        return np.maximum(seen, (self.weights * self.weights).mean())


def shape(scores: Floats) -> Floats:
    """Each column's second and third moments, and its range."""
    squares = scores * scores
    return np.array([squares.mean(axis=0), (squares * scores).mean(axis=0), np.ptp(scores, axis=0)])


def tail(sums: Floats, shapes: Floats, design: Floats | float, rows: int) -> Floats:
    variance, third, step = np.maximum(shapes[0], 1e-100), shapes[1], shapes[2]
    skew = np.sign(sums) * third / (variance * np.sqrt(variance)) * np.sqrt(design / rows)
    # Where a few rows decide the sum it moves in steps, of which half a one is taken off.
    slack = step / 2 * design * np.minimum(1, 2 * np.abs(skew))
    z = np.maximum(np.abs(sums) - slack, 0) / np.sqrt(variance * design * rows * rows / (rows - 1))
    # The lighter tail is never trusted to be lighter than a normal one.
    size = 4 / np.maximum(skew, _LEAST_SKEW) ** 2
    return np.minimum(1, 2 * gammaincc(size, size + z * np.sqrt(size)))


def _surprises(series: Floats) -> Floats:
    """What each column's last value, and its recent level, leave unexplained. The first row says nothing."""
    totals = np.vstack([np.zeros((1, series.shape[1])), np.cumsum(series, axis=0)])
    ends = np.arange(1, len(series))
    starts = np.maximum(ends - _RECENT, 0)
    rest, last, level = series[1:], series[:-1], (totals[ends] - totals[starts]) / (ends - starts)[:, None]
    level = _without(level, last)
    return np.vstack([totals[:1], _without(_without(rest, last), level)])


def _without(columns: Floats, others: Floats) -> Floats:
    return columns - others * (columns * others).sum(axis=0) / np.maximum(
        (others * others).sum(axis=0), 1e-300
    )
