"""Cells that would mislead a learner: wild values, and gaps that mean something. Training rows tell which."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats, Ints, Masks
from .table import Table

# A wild value lies beyond a gap of so many times the spread of the rest: more, the heavier the rest's own tail is.
_LEAST_GAP, _WIDEST_GAP, _GAP_PER_TAIL = 12, 150, 6
_MOST_WILD = 0.05  # Of a column's values, unless they are all the same one, as a code is.
_FEWEST_VALUES, _FEWEST_BENEATH = 10, 4
_TELLING = 3.3  # Standard errors between the targets of rows with a value and without.
_BLOCK_CELLS = 2**18


def limits(columns: Floats) -> tuple[Floats, Floats]:
    """For each of some columns: its lowest and highest value that is not wild, and the fences beyond those."""
    edges, fences = np.empty((2, 2, columns.shape[1]))
    step = max(1, _BLOCK_CELLS // len(columns))
    for start in range(0, columns.shape[1], step):
        part = slice(start, start + step)
        ordered = columns[:, part].T.copy()
        ordered.sort(axis=1)
        known, gappy = np.full(len(ordered), len(columns)), np.isnan(ordered[:, -1])
        known[gappy] -= np.isnan(ordered[gappy]).sum(axis=1)
        for count in np.unique(known):
            alike = np.flatnonzero(known == count)
            values = (
                (ordered if len(alike) == len(ordered) else ordered[alike])[:, :count]
                if count
                else np.zeros((len(alike), 1))
            )
            edges[0, start + alike], fences[0, start + alike] = np.negative(_upper(-values[:, ::-1]))
            edges[1, start + alike], fences[1, start + alike] = _upper(values)
    return edges, fences


@np.errstate(over="ignore", invalid="ignore", divide="ignore")
def _upper(ordered: Floats) -> tuple[Floats, Floats]:
    """`ordered` is columns x values, ascending."""
    count = ordered.shape[1]
    if count < _FEWEST_VALUES:
        return ordered[:, -1], np.full(len(ordered), np.inf)
    low, high = ordered[:, [count // 10]], ordered[:, [3 * count // 4]]

    def fences(places: Ints, columns: Ints) -> Floats:
        tail = ordered[np.ix_(columns, places)]
        spread = tail - low[columns]
        factor = np.clip(_GAP_PER_TAIL * spread / (high - low)[columns], _LEAST_GAP, _WIDEST_GAP)
        # In a column of mostly zeros, the first few other values say nothing of how far the rest may lie.
        grounded = ordered[np.ix_(columns, np.maximum(places - _FEWEST_BENEATH, 0))] > low[columns]
        return np.where((spread > 0) & (grounded | (high > low)[columns]), tail + factor * spread, np.inf)

    edge, fence = ordered[:, -1].copy(), fences(np.array([count - 1]), np.arange(len(ordered)))[:, 0]
    middle = ordered[:, count // 2]
    far = np.flatnonzero(edge > middle + _LEAST_GAP * (middle - low[:, 0]))  # No other can have a wild value.
    if not len(far):
        return edge, fence
    tail, all_fences = ordered[far, count // 2 :], fences(np.arange(count // 2, count), far)
    few = np.arange(tail.shape[1] - 1, 0, -1) <= max(1, _MOST_WILD * count)
    wild = (tail[:, 1:] > all_fences[:, :-1]) & (few | (tail[:, 1:] == tail[:, -1:]))
    last = np.arange(len(far)), np.where(wild.any(axis=1), wild.argmax(axis=1), -1)
    edge[far], fence[far] = tail[last], all_fences[last]
    return edge, fence


def tamed(table: Table, rows: Ints) -> Table:
    """With the wild targets of those rows, and of no others, drawn in to the rest."""
    if not table.kind.tamed:
        return table
    (low, high), _ = limits(table.target[rows, None])
    target = table.target.copy()
    target[rows] = np.clip(target[rows], low, high)
    return replace(table, target=target)


@dataclass(frozen=True)
class Mending:
    """Wild values become missing, and a feature whose gaps tell of the target gets a second column that marks them."""

    fences: Floats  # Low and high x features.
    centres: Floats  # The mean of each number's other values.
    complete: Masks  # The numbers that no training row lacks, so that a learner cannot know what a gap means.
    marked: Ints

    @classmethod
    def learn(cls, table: Table, rows: Ints, extremes: bool) -> "Mending":
        """With `extremes`, no value is wild."""
        values = table.values if len(rows) == table.rows else table.values[rows]
        fences, numeric = np.repeat([[-np.inf], [np.inf]], table.features, axis=1), table.arity == 0
        if not extremes:
            fences[:, numeric] = limits(values if numeric.all() else values[:, numeric])[1]
        missing = ~((values >= fences[0]) & (values <= fences[1]))
        gaps = np.count_nonzero(missing, axis=0) if missing.any() else np.zeros(table.features, np.int64)
        gappy = np.flatnonzero((gaps > 0) & (gaps < len(values)))
        # A ticked box has nothing to say but by its gaps, however faintly they say it.
        lone = np.fmin.reduce(values[:, gappy]) == np.fmax.reduce(values[:, gappy])
        # Row after row, so that a feature's centre is the same whatever other features the table has.
        shares = (np.where(missing, 0, values) if gaps.any() else values) / np.maximum(len(values) - gaps, 1)
        centres = np.cumsum(shares, axis=0, out=shares)[-1].copy()
        marked = (
            gappy[lone | _telling(missing[:, gappy], table.kind.rough_bins(table.target[rows]))]
            if len(gappy)
            else gappy
        )
        return cls(fences, centres, numeric & (gaps == 0), marked)

    @property
    def owner(self) -> Ints:
        """The feature behind each column of a mended table."""
        return np.concatenate([np.arange(self.fences.shape[1]), self.marked])

    def table(self, table: Table) -> Table:
        wild = (table.values < self.fences[0]) | (table.values > self.fences[1])
        return replace(
            table,
            values=self._with_marks(np.where(wild, np.nan, table.values) if wild.any() else table.values),
            names=(*table.names, *(table.names[feature] for feature in self.marked)),
            categories=(*table.categories, *[("(present)", "(missing)")] * len(self.marked)),
        )

    @np.errstate(over="ignore", invalid="ignore")
    def values(self, values: Floats) -> Floats:
        """Of later rows. Past a fence a value sinks back to the centre, and only twice as far out is it missing.

        So a prediction moves steadily with the value, where calling it missing at the fence would make it jump.
        """
        low, high = self.fences
        if (wild := (values < low) | (values > high)).any():
            mirrored = 2 * np.clip(values, low, high) - values
            within = np.where(values > high, mirrored > self.centres, mirrored < self.centres)
            values = np.where(wild, np.where(within, mirrored, np.nan), values)
        if (strange := np.isnan(values) & self.complete).any():
            values = np.where(strange, self.centres, values)
        return self._with_marks(values)

    def _with_marks(self, values: Floats) -> Floats:
        return np.hstack([values, np.isnan(values[:, self.marked])]) if len(self.marked) else values


def _telling(missing: np.ndarray, target: Ints) -> np.ndarray:
    """For each column, whether some class, or a high or low target, goes with its gaps."""
    classes = target.max() + 1
    shares, gaps = np.bincount(target, minlength=classes)[:, None] / len(target), missing.sum(axis=0)
    excess = np.array([missing[target == c].sum(axis=0) for c in range(classes)]) - shares * gaps
    variance = shares * (1 - shares) * gaps * (1 - gaps / len(target))
    return ((np.abs(excess) > 2) & (excess * excess > _TELLING**2 * variance)).any(axis=0)
