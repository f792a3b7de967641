"""Cells that would mislead a learner: wild values, and gaps that mean something. Training rows tell which."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints
from .table import Table

# A wild value lies beyond a gap of so many times the spread of the rest: more, the heavier the rest's own tail is.
_LEAST_GAP, _WIDEST_GAP, _GAP_PER_TAIL = 12, 150, 6
_MOST_WILD = 0.05  # Of a column's values, unless they are all the same one, as a code is.
_FEWEST_VALUES = 10
_TELLING = 3.3  # Standard errors between the targets of rows with a value and without.
_BLOCK_CELLS = 2**18


def limits(columns: Floats) -> tuple[Floats, Floats]:
    """For each of some columns: its lowest and highest value that is not wild, and the fences beyond those."""
    edges, fences = np.empty((2, 2, columns.shape[1]))
    step = max(1, _BLOCK_CELLS // len(columns))
    for start in range(0, columns.shape[1], step):
        part = slice(start, start + step)
        ordered = np.sort(columns[:, part].T, axis=1)
        known = np.count_nonzero(ordered == ordered, axis=1)
        for count in np.unique(known):
            alike = np.flatnonzero(known == count)
            values = ordered[alike, :count] if count else np.zeros((len(alike), 1))
            edges[0, start + alike], fences[0, start + alike] = np.negative(_upper(-values[:, ::-1]))
            edges[1, start + alike], fences[1, start + alike] = _upper(values)
    return edges, fences


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def _upper(ordered: Floats) -> tuple[Floats, Floats]:
    """`ordered` is columns x values, ascending."""
    count, rows = ordered.shape[1], np.arange(len(ordered))
    if count < _FEWEST_VALUES:
        return ordered[:, -1], np.full(len(ordered), np.inf)
    low, tail = ordered[:, [count // 10]], ordered[:, count // 2 :]
    spread = tail - low
    factor = np.clip(_GAP_PER_TAIL * spread / (ordered[:, [3 * count // 4]] - low), _LEAST_GAP, _WIDEST_GAP)
    fence = np.where(spread > 0, tail + factor * spread, np.inf)
    few = np.arange(tail.shape[1] - 1, 0, -1) <= max(1, _MOST_WILD * count)
    wild = (tail[:, 1:] > fence[:, :-1]) & (few | (tail[:, 1:] == tail[:, -1:]))
    last = np.where(wild.any(axis=1), wild.argmax(axis=1), -1)
    return tail[rows, last], fence[rows, last]


def tamed(table: Table, rows: Ints) -> Table:
    """With the wild targets of those rows, and of no others, drawn in to the rest."""
    if not table.regression:
        return table
    (low, high), _ = limits(table.target[rows, None])
    target = table.target.copy()
    target[rows] = np.clip(target[rows], low, high)
    return replace(table, target=target)


@dataclass(frozen=True)
class Mending:
    """Wild values become missing, and a feature whose gaps tell of the target gets a second column that marks them."""

    fences: Floats  # Low and high x features.
    marked: Ints

    @classmethod
    def learn(cls, table: Table, rows: Ints, extremes: bool) -> "Mending":
        """With `extremes`, no value is wild."""
        values = table.values if len(rows) == table.rows else table.values[rows]
        fences, numeric = np.repeat([[-np.inf], [np.inf]], table.features, axis=1), table.arity == 0
        if not extremes:
            fences[:, numeric] = limits(values if numeric.all() else values[:, numeric])[1]
        missing = ~((values >= fences[0]) & (values <= fences[1]))
        gappy = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
        target = table.target[rows]
        # A ticked box has nothing to say but by its gaps, however faintly they say it.
        lone = np.fmin.reduce(values[:, gappy]) == np.fmax.reduce(values[:, gappy])
        return cls(fences, gappy[lone | _telling(missing[:, gappy], target, len(table.classes))])

    @property
    def owner(self) -> Ints:
        """The feature behind each column of a mended table."""
        return np.concatenate([np.arange(self.fences.shape[1]), self.marked])

    def values(self, values: Floats) -> Floats:
        wild = (values < self.fences[0]) | (values > self.fences[1])
        values = np.where(wild, np.nan, values) if wild.any() else values
        return np.hstack([values, np.isnan(values[:, self.marked])]) if len(self.marked) else values

    def table(self, table: Table) -> Table:
        return replace(
            table,
            values=self.values(table.values),
            names=(*table.names, *(table.names[feature] for feature in self.marked)),
            categories=(*table.categories, *[("(present)", "(missing)")] * len(self.marked)),
        )


def _telling(missing: np.ndarray, target: np.ndarray, classes: int) -> np.ndarray:
    """For each column, whether some class, or a high or low target, goes with its gaps."""
    if not classes:
        target, classes = np.searchsorted(np.quantile(target, [1 / 3, 2 / 3]), target), 3
    shares, gaps = np.bincount(target, minlength=classes)[:, None] / len(target), missing.sum(axis=0)
    excess = np.array([missing[target == c].sum(axis=0) for c in range(classes)]) - shares * gaps
    variance = shares * (1 - shares) * gaps * (1 - gaps / len(target))
    return ((np.abs(excess) > 2) & (excess * excess > _TELLING**2 * variance)).any(axis=0)
