"""What a model remembers of its training rows, so that later ones can be compared with them. It holds no row.

Exported models store it, so the keys of rows and their places in a sketch must never change.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from ..arrays import Floats, Ints
from ..data.table import Table

_BINS = 10
_ROWS_A_COUNTER, _MOST_COUNTERS = 4, 4096


class Spread(msgspec.Struct, frozen=True, array_like=True):
    """Of one column."""

    cuts: tuple[float, ...]  # The upper ends of a number's bins, but for the last. A category is its own bin.
    counts: tuple[int, ...]  # The rows in each bin, and lastly those without a value.

    def counts_of(self, column: Floats, nominal: bool) -> Ints:
        bins = column if nominal else np.searchsorted(self.cuts, column)
        bins = np.where(np.isnan(column), len(self.counts) - 1, bins)
        return np.bincount(bins.astype(np.int64), minlength=len(self.counts))


class Reference(msgspec.Struct, frozen=True):
    spreads: tuple[Spread, ...]
    target: Spread
    # A count sketch: each distinct row adds 1 or -1 to one counter, which it shares with others. So it tells how many
    # of a table's rows were in training, and not whether any one of them was.
    sketch: tuple[int, ...]
    twins: float  # The share of rows that equal another, which is how often a new row equals one by chance.

    def overlap(self, keys: Ints) -> tuple[float, float]:
        """How many of some distinct rows were in training, and the standard error of that."""
        ours = np.array(self.sketch)
        found = float((ours * _sketch(keys, len(ours))).sum())
        return found, math.sqrt(len(keys) * float((ours * ours).mean()))


def reference_of(table: Table, features: Sequence[int], target: Floats, classes: int) -> Reference:
    """`target` is the table's, coded as that of later rows will be, which have so many `classes`."""
    spreads: list[Spread] = []
    for places, block in table.blocks(np.array(features)):
        spreads += map(_spread, block.T, table.arity[places].tolist())
    keys, twins = distinct_rows(table, features, target)
    counters = min(_MOST_COUNTERS, max(1, len(keys) // _ROWS_A_COUNTER))
    return Reference(tuple(spreads), _spread(target, classes), tuple(_sketch(keys, counters).tolist()), twins)


def distinct_rows(table: Table, features: Sequence[int], target: Floats) -> tuple[Ints, float]:
    """Their keys, and the share of rows that equal another."""
    columns = (column for _, block in table.blocks(np.array(features)) for column in block.T)
    keys, copies = np.unique(keys_of(chain(columns, [target])), return_counts=True)
    return keys, round(1 - int((copies == 1).sum()) / table.rows, 6)


@np.errstate(over="ignore")
def keys_of(columns: Iterable[Floats]) -> Ints:
    """A hash of each row. Values count to single precision, which they keep in any file format."""
    keys: Any = np.uint64(0)
    for column in columns:
        single = np.where(np.isnan(column), np.inf, column + 0.0).astype(np.float32)
        keys = (keys ^ single.view(np.uint32)) + np.uint64(0x9E3779B97F4A7C15)  # SplitMix64.
        keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        keys ^= keys >> np.uint64(31)
    return keys


def _sketch(keys: Ints, counters: int) -> Ints:
    rest, sign = np.divmod(keys, np.uint64(2))
    places = (rest % np.uint64(counters)).astype(np.int64)
    return np.bincount(places, 2.0 * sign - 1, counters).astype(np.int64)


def _spread(column: Floats, arity: int) -> Spread:
    known, cuts = column[~np.isnan(column)], []
    if len(known) and not arity:
        cuts = np.unique(np.quantile(known, np.arange(1, _BINS) / _BINS, method="lower")).tolist()
    empty = Spread(tuple(cuts), (0,) * ((arity or len(cuts) + 1) + 1))
    return Spread(empty.cuts, tuple(empty.counts_of(column, bool(arity)).tolist()))
