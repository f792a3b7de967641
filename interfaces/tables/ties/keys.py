"""The columns that may tie rows together, whether or not they are features, and a quick look at each."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from heapq import nlargest
from math import isqrt
from typing import Any

import numpy as np
import pandas as pd

from ....selection.arrays import Floats, Ints
from ....selection.data.table import Table
from ....selection.errors import InputError
from ....selection.randomness import stream
from ...text import counted, quoted
from ..dataframes import as_features, feature_names, finite, take, to_table
from ..reading.cells import interpret_text
from .scores import Scores, distinct, numbered, scores_of

FEWEST_VALUES = 5
MANY_VALUES = 10
_MOST_CROSSED, _MOST_TRIED = 24, 6  # Columns.
_SAMPLE = 4_000  # Rows.
_LEAST_SHARED = 0.05
_NUMBER = re.compile(r"\d{1,15}")
_BLOCK_CELLS = 2**20


@dataclass(frozen=True)
class Key:
    table: Table
    column: int
    date: bool = False
    count: int = 0  # Of its values, in the rows that were looked at.
    sorts: bool = False  # Whether the rows are in its order.
    whole: bool = False  # Whether it holds labels or whole numbers.
    # The target's correlation between rows that are neighbours by this column, and between those that tie in it.
    next_door: float = 0.0
    shared: float = 0.0

    @property
    def name(self) -> str:
        return self.table.names[self.column]

    @property
    def nominal(self) -> bool:
        return self.table.categories[self.column] is not None

    @cached_property
    def values(self) -> Floats:
        return self.table.take(columns=np.array([self.column])).values[:, 0]

    @cached_property
    def positions(self) -> Floats | None:
        """The values as numbers in their order, if they have one."""
        labels = self.table.categories[self.column]
        if labels is None:
            return self.values
        order = _order_of(labels)
        return None if order is None else _looked_up(order, self.values)

    def moments(self) -> Ints | None:
        """Each row's place in time. A row with none has the one before it if the rows are in order, and else -1."""
        if self.positions is None:
            return None
        times = pd.Series(self.positions)
        known = times.dropna()
        if known.is_monotonic_increasing or known.is_monotonic_decreasing:
            times = times.ffill().bfill()
        return numbered(times.to_numpy())


@dataclass(frozen=True)
class Glance:
    rows: Ints
    scores: Scores  # Of those rows.
    keys: list[Key]  # The columns of several values.
    is_sorted: bool  # Whether the rows are in the order of any column.

    def labels(self) -> list[Key]:
        """The few whose ties share the target most."""
        found = (key for key in self.keys if key.whole and key.shared > _LEAST_SHARED)
        return nlargest(_MOST_TRIED, found, lambda key: key.shared)

    def orders(self, fewest: int) -> list[Key]:
        """Of the columns with so many values that are not dates, the few whose neighbours share the target most."""
        found = (key for key in self.keys if not key.date and key.count >= fewest and key.next_door > 0)
        return nlargest(_MOST_TRIED, found, lambda key: key.next_door)


def as_keys(X: Any) -> Table:
    """Columns that are no features, read as features are."""
    X = interpret_text(as_features(X))[0]
    return to_table(finite(X, feature_names(X))[0], np.zeros(X.shape[0]), regression=True)


def keys_beside(X: Any, rows: Ints, ignored: Collection[str]) -> tuple[list[Table], list[str]]:
    """Of some rows: the ignored columns and a DataFrame's index, unless that only numbers the rows. Then the names of
    those that hold dates."""
    names, ignored = feature_names(X), set(ignored)
    places = np.array([place for place, name in enumerate(names) if name in ignored], dtype=np.int64)
    parts = [take(take(X, columns=places), rows)] if len(places) else []
    if not isinstance(X, pd.DataFrame):
        return [replace(as_keys(part), names=tuple(names[place] for place in places)) for part in parts], []
    for level, name in enumerate(X.index.names):
        labels = X.index.get_level_values(level)
        if name not in names and (name is not None or X.index.nlevels > 1 or labels.dtype.kind not in "iu"):
            parts.append(pd.DataFrame({str(name or "index"): labels[rows]}))
    parts = [interpret_text(as_features(part.select_dtypes(exclude="complex")))[0] for part in parts]
    return list(map(as_keys, parts)), [name for part in parts for name in date_names(part)]


def date_names(X: Any) -> list[str]:
    kinds = X.dtypes.items() if isinstance(X, pd.DataFrame) else ()
    return [str(name) for name, kind in kinds if kind.kind == "M" or isinstance(kind, pd.PeriodDtype)]


def moments_in(column: pd.Series) -> Ints:
    """Those of the column that the user says is the time."""
    moments = Key(as_keys(column.to_frame()), 0).moments()
    if moments is None or 2 * np.count_nonzero(moments < 0) > len(moments):
        raise InputError(
            f"{quoted(column.name)} must have a number, or a date such as 2024-01-31, in most rows."
        )
    return moments


def in_time_order(moments: Ints, name: str | None) -> tuple[Ints, list[str]]:
    """The places of the rows that have a moment, and a note if that is not all of them."""
    lost = int(np.count_nonzero(moments < 0))
    note = f"Dropped {counted(lost, 'row')} with no value of {quoted(name)}, and so no place in time."
    return np.argsort(moments, kind="stable")[lost:], [note] if lost else []


def glance(table: Table, rows: Ints, given: Sequence[Table], dates: Collection[str]) -> Glance:
    """At a sample of the rows, so large that even in a long table hundreds share a small set with another."""
    shuffled = stream(0, "ties").permutation(rows)[: max(_SAMPLE, 12 * isqrt(len(rows)))]
    some = np.sort(shuffled)
    scores, mixed = scores_of(table, some), np.searchsorted(some, shuffled)
    keys, is_sorted, step = [], False, max(1, _BLOCK_CELLS // len(some))
    for part in given:
        filled = part.filled(0.5)
        for columns in (filled[start : start + step] for start in range(0, len(filled), step)):
            values = part.take(some, columns).values
            counts, sorts = distinct(np.sort(values, axis=0)), _sorted(values, part.arity[columns] > 0)
            is_sorted |= bool(sorts.any())
            many = counts >= FEWEST_VALUES
            # Shuffled, or equal values would stay in the order of the file.
            values, columns = np.asfortranarray(values[mixed][:, many]), columns[many]
            for place in np.flatnonzero(part.arity[columns]):
                values[:, place] = _by_label(values[:, place], part.categories[columns[place]] or ())
            whole = ~(np.abs(values - np.round(values)) > 0).any(axis=0)
            facts = (columns, counts[many], sorts[many], whole, *_likeness(values, scores.target[mixed]))
            for column, *about in zip(*(fact.tolist() for fact in facts), strict=True):
                keys.append(Key(part, column, part.names[column] in dates, *about))
    return Glance(some, scores, keys, is_sorted)


def _by_label(codes: Floats, labels: Sequence[str]) -> Floats:
    """Ranks, if the labels that occur have an order."""
    seen = np.unique(codes[~np.isnan(codes)])
    ranks = _order_of([labels[int(code)] for code in seen])
    return codes if ranks is None else np.append(ranks, np.nan)[np.searchsorted(seen, codes)]


def _likeness(values: Floats, target: Floats) -> tuple[Floats, Floats]:
    """For each column, `next_door` and `shared`."""
    order = np.argsort(values, axis=0, kind="stable")
    ties = np.diff(np.take_along_axis(values, order, axis=0), axis=0) == 0
    alike = 1 - sum(np.diff(score[order], axis=0) ** 2 for score in target.T) / (2 * target.shape[1])
    pairs = ties.sum(axis=0)
    return np.mean(alike, axis=0), np.where(
        pairs >= MANY_VALUES, (alike * ties).sum(axis=0) / np.maximum(pairs, 1), 0
    )


def in_panel(key: Key, keys: Sequence[Key]) -> bool:
    """Whether it and another column make a well-filled grid with one row in a cell, as firms and years do."""
    rows = key.table.rows
    others = [other for other in keys if other is not key and (other.whole or other.date)]
    others = sorted(
        (other for other in others if key.count * other.count <= 3 * rows), key=lambda other: -other.count
    )
    own = numbered(key.values) + 1
    for other in others[:_MOST_CROSSED]:
        theirs = numbered(other.values) + 1
        if (
            0.9 * rows <= own.max() * theirs.max() <= 3 * rows
            and len(pd.unique(own * (rows + 1) + theirs)) >= 0.98 * rows
        ):
            return True
    return False


def _sorted(values: Floats, nominal: np.ndarray) -> np.ndarray:
    """For each column, whether it only rises or only falls, or has each of its repeated labels in one run."""
    steps = np.diff(values, axis=0)
    rises, falls = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    found, changes = (rises == 0) != (falls == 0), (rises + falls)[nominal]
    runs = changes == distinct(np.sort(values[:, nominal], axis=0)) - 1
    found[nominal] = runs & (changes > 0) & (2 * changes < len(values))
    return found & (2 * np.isnan(steps).sum(axis=0) < len(steps))


def _order_of(labels: Sequence[str]) -> Floats | None:
    """Labels have an order if they differ only in one number, as "week 7" does, or in several after a year."""
    first = _NUMBER.findall(labels[0]) if labels else []
    if not first or (first[1:] and len(first[0]) != 4):
        return None
    form = _NUMBER.sub("0", labels[0])
    if any(_NUMBER.sub("0", label) != form for label in labels):
        return None
    numbers = np.array([_NUMBER.findall(label) for label in labels], dtype=np.int64)
    return np.argsort(np.lexsort(numbers.T[::-1])).astype(float)


def _looked_up(numbers: Floats, codes: Floats) -> Floats:
    return np.append(numbers, np.nan)[np.nan_to_num(codes, nan=-1).astype(np.int64)]
