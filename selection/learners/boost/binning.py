"""Each feature as a byte, by what the training rows show, and those bytes gathered into a few coarse bins.

A split is sought among the coarse bins of all features, and then placed among the bytes of the one that won. That
costs little more than the coarse bins alone, and finds a sharp threshold as well as 255 bins would.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints, kernel
from ...data.table import Table

FINE = 256  # Byte 0 is for a missing value.
COARSE = 16
_MOST_SORTED = 20_000  # Rows from which the cuts are taken.
_PRIOR_ROWS = 10  # How far a category's mean target is drawn to that of all rows.
_USUAL_SHARE = 0.5


@dataclass(frozen=True)
class Bins:
    places: dict[
        int, Floats
    ]  # For each nominal feature, its categories' places in the order of their targets.
    cuts: Floats  # Features x the upper ends of bytes 1, 2, ..., padded with infinity.
    starts: Ints  # Features x the first byte of each coarse bin, padded with FINE.
    usual: (
        Ints  # The coarse bin that holds most rows, or -1. Histograms skip it, and work it out from the rest.
    )

    def code(self, values: Floats) -> Ints:
        """Features x rows. A category that no training row had is missing."""
        codes = np.empty(values.shape[::-1], np.uint8)
        _code(_columns(values, self.places), self.cuts, codes)
        return codes


def learn_bins(table: Table) -> Bins:
    places = {
        int(f): _places(table.values[:, f], int(table.arity[f]), table) for f in np.flatnonzero(table.arity)
    }
    ordered = np.sort(_columns(table.values[:: -(-table.rows // _MOST_SORTED)], places), axis=1)
    width = 2 ** min(ordered.shape[1], FINE - 1).bit_length()
    bins = Bins(
        places,
        np.full((table.features, width), np.inf),
        np.full((table.features, COARSE + 1), FINE, np.int64),
        np.full(table.features, -1, np.int64),
    )
    _cut(ordered, bins.cuts, bins.starts, bins.usual, np.empty(FINE, np.int64))
    return bins


def _columns(values: Floats, places: dict[int, Floats]) -> Floats:
    columns = np.array(values.T, order="C")
    for feature, place in places.items():
        columns[feature] = place[np.fmax(columns[feature], -1).astype(np.int64)]
    return columns


def _places(column: Floats, arity: int, table: Table) -> Floats:
    """With one more at the end, NaN, for a missing value."""
    if arity <= 2:
        return np.array([*map(float, range(arity)), np.nan])
    known = ~np.isnan(column)
    category = column[known].astype(np.int64)
    weights = table.row_weights()
    counts = np.bincount(category, weights[known], arity + 1)
    if not table.kind.nominal:
        departures = (table.target - (table.target * weights).mean()) * weights
        sums = np.bincount(category, departures[known], arity + 1)[:, None]
    else:
        classes = len(table.classes)
        cells = np.bincount(category * classes + table.target[known], weights[known], (arity + 1) * classes)
        sums = (
            cells.reshape(-1, classes)
            - counts[:, None] * np.bincount(table.target, weights, classes) / table.rows
        )
    means = sums / (counts + _PRIOR_ROWS)[:, None]
    # Of many classes, the order follows the direction in which the most telling category differs from the rest.
    telling = means[np.argmax((means * sums).sum(axis=1))]
    # The order would hand a tree the targets of categories with a row or two, so those share one place.
    rare = counts < min(_PRIOR_ROWS, table.rows // 40)
    place = np.lexsort((rare, np.where(rare, 0, (means * telling).sum(axis=1)))).argsort()
    place[rare] = place[rare].min(initial=arity)
    return np.where(counts > 0, place, np.nan)


@kernel
def _cut(ordered: Floats, cuts: Floats, starts: Ints, usual: Ints, sizes: Ints) -> None:
    """`ordered` is features x rows, ascending with NaN last. A bin takes an equal share of the rows that are left."""
    rows = ordered.shape[1]
    for f in range(len(ordered)):
        known, distinct = 0, 0
        while known < rows and ordered[f, known] == ordered[f, known]:
            distinct += known == 0 or ordered[f, known] > ordered[f, known - 1]
            known += 1
        sizes[0], byte, begun = rows - known, 1, 0
        for r in range(1, known):
            low, high = ordered[f, r - 1], ordered[f, r]
            if low < high:
                distinct -= 1
                free = FINE - 1 - byte
                if free and (distinct <= free or (r - begun) * (free + 1) >= known - begun):
                    middle = low / 2 + high / 2
                    cuts[f, byte - 1], sizes[byte] = middle if middle < high else low, r - begun
                    byte, begun = byte + 1, r
        sizes[byte] = known - begun
        starts[f, 0], coarse, held, left = 0, 0, 0, rows
        for b in range(byte + 1):
            held += sizes[b]
            if held > _USUAL_SHARE * rows:
                usual[f] = coarse
            free = COARSE - 1 - coarse
            if b < byte and held and free:
                share = left / (free + 1)
                if b == 0 or byte - b <= free or held >= share or sizes[b + 1] >= 2 * share:
                    coarse, left, held = coarse + 1, left - held, 0
                    starts[f, coarse] = b + 1


@kernel
def _code(columns: Floats, cuts: Floats, codes: Ints) -> None:
    """A binary search without branches: `cuts` has a power of two of columns."""
    for f in range(len(columns)):
        for r in range(columns.shape[1]):
            value, below, step = columns[f, r], np.uint64(0), np.uint64(cuts.shape[1] // 2)
            while step:
                below += step * np.uint64(cuts[f, below + step - np.uint64(1)] < value)
                step >>= np.uint64(1)
            codes[f, r] = (below + np.uint64(1)) * np.uint64(value == value)
