"""Users' splitters, turned into the rows of every outer and inner split."""

import copy
from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from sklearn import model_selection as sk

from ...selection.arrays import Ints, Split
from ...selection.data.settings import Settings
from ...selection.errors import InputError
from ...selection.metrics.base import Metric
from ...selection.problem import Problem
from ...selection.randomness import stream
from ...selection.run.definition import define_problem, outer_count, outer_folds
from .dataframes import take
from .preparation import Prepared

# Skerry's own outer folds, which are stratified and keep groups whole, respect all that these do.
_EXCHANGEABLE = (
    sk.KFold,
    sk.StratifiedKFold,
    sk.RepeatedKFold,
    sk.RepeatedStratifiedKFold,
    sk.ShuffleSplit,
    sk.StratifiedShuffleSplit,
    sk.LeaveOneOut,
    sk.LeavePOut,
    sk.GroupKFold,
    sk.StratifiedGroupKFold,
    sk.GroupShuffleSplit,
    sk.LeaveOneGroupOut,
    sk.LeavePGroupsOut,
)
_MOST_SPLITS = 2_000
_PARTS = 3


class _Forward(NamedTuple):
    """TimeSeriesSplit, with fewer stretches where there are few moments, such as eight years."""

    stretches: int
    later_half: bool = False

    def split(self, moments: Any) -> Iterator[Split]:
        total = len(moments)
        count = min(self.stretches, total // 2 if self.later_half else total - 1)
        size = total // (2 * count if self.later_half else count + 1)
        for start in range(total - count * size, total, size):
            yield np.arange(start), np.arange(start, start + size)


def problem_with_splits(
    prepared: Prepared,
    settings: Settings,
    cv: Any,
    outer: Any = None,
    *,
    metric: Metric | None = None,
    X: Any = None,
) -> Problem:
    """`define_problem`, with `cv` and `outer` as scikit-learn takes them: None, a number, a splitter or index pairs.

    Index pairs count the rows as they were given, before any was dropped or moved. Splitters see `X`, if given, in
    place of the table's values. Rows of equal time stay on one side, and in time order so do groups.
    """
    table, times = prepared.table, prepared.times
    if isinstance(cv, Integral):
        settings, cv = replace(settings, inner=int(cv)), None
    if isinstance(outer, Integral):
        settings, outer = replace(settings, outer=int(outer)), None
    settings = replace(settings, outer=(folds_asked := outer_count(table, settings)))
    cv, outer = _materialised(cv, prepared), _materialised(outer, prepared)
    if cv is None and outer is None and times is not None:
        fewest = 2 if not settings.outer else 4 if table.groups is None else 3
        if (count := len(np.unique(times))) < fewest:
            raise InputError(
                f"Testing in time order takes {fewest} different times, and the rows have {count}."
            )
        # Each stretch is tested in parts if there are groups, so fewer stretches make as many folds.
        parts = 1 if table.groups is None else _PARTS
        cv = _Forward(-(-max(2, settings.inner or 5) // parts))
        outer = _Forward(max(1, folds_asked // parts), later_half=True) if settings.outer else None
    if cv is None and isinstance(outer, sk.TimeSeriesSplit):
        cv = sk.TimeSeriesSplit(settings.inner or 5, gap=outer.gap, max_train_size=outer.max_train_size)
    cutter = _Cutter(prepared, settings.seed, X)
    plain = define_problem(
        table, settings, metric=metric
    )  # So that a fault of the table is not blamed on a splitter.
    if outer is None and cv is not None and settings.outer:
        outer = _outer_like(cv, folds_asked, len(np.unique(times)) if times is not None else table.rows)
    if cv is None and outer is None:
        return plain
    folds = outer_folds(table, settings) if outer is None else cutter.splits(outer, np.arange(table.rows))
    trainings = [np.arange(table.rows), *(train for train, _ in folds)]
    inner = None if cv is None else [cutter.splits(cv, rows) for rows in trainings]
    return define_problem(table, settings, metric=metric, outer=folds, inner=inner)


def _materialised(splitter: Any, prepared: Prepared) -> Any:
    """Fixed splits as a list of pairs of the table's rows, which can be cut down to any of them."""
    if isinstance(splitter, sk.PredefinedSplit):
        splitter = splitter.split()
    if isinstance(splitter, str | float):
        raise InputError(f"Folds are given as a whole number or a splitter, not as {splitter!r}.")
    if splitter is None or hasattr(splitter, "split"):
        return splitter
    place = np.full(prepared.given_rows, -1)
    place[prepared.rows] = np.arange(len(prepared.rows))
    try:
        pairs = [(place[np.asarray(train)], place[np.asarray(test)]) for train, test in splitter]
    except (ValueError, IndexError, TypeError) as error:
        raise _cannot_split(prepared.given_rows, error) from error
    return [(train[train >= 0], test[test >= 0]) for train, test in pairs]


def _cannot_split(rows: int, error: Exception) -> InputError:
    return InputError(f"The splitter cannot split {rows:,} rows: {' '.join(str(error).split()).rstrip('.')}.")


def _outer_like(cv: Any, count: int, moments: int) -> Any:
    """A splitter that knows something about the rows, such as their order in time, governs both levels."""
    if type(cv) in _EXCHANGEABLE:
        return None
    if isinstance(cv, list):
        # Pairs that test every row once and train on the rest are folds, each of which can be left out in turn.
        if len(cv) > 2 and all(len(train) + len(test) == moments for train, test in cv):
            return cv
        raise InputError(
            "Fixed splits cannot be nested inside outer folds. Give cv a splitter, or skip the estimate with outer=0."
        )
    outer = copy.copy(cv)
    if type(cv) is sk.TimeSeriesSplit:
        # Test on the later half only: a search on the first few rows would say little about one on them all.
        outer.n_splits, outer.test_size = count, max(1, moments // (2 * count))
    return outer


class _Cutter:
    def __init__(self, prepared: Prepared, seed: int, X: Any):
        self._prepared, self._seed, self._X, self._times = prepared, seed, X, prepared.times

    def splits(self, splitter: Any, rows: Ints) -> list[Split]:
        splits: list[Split] = []
        try:
            pairs = self._within(splitter, rows)
            if isinstance(splitter, _Forward | sk.TimeSeriesSplit):
                pairs = (part for pair in pairs for part in self._by_group(*pair))
            for train, test in pairs:
                if np.isin(test, train).any():
                    raise ValueError("it tests on rows that it trains on")
                if len(splits) == _MOST_SPLITS:
                    raise ValueError(f"it makes over {_MOST_SPLITS:,} splits")
                splits.append((train, test))
            if not splits:
                raise ValueError("it makes no split")
        except (ValueError, IndexError, TypeError) as error:
            raise _cannot_split(len(rows), error) from error
        return splits

    def _by_group(self, train: Ints, test: Ints) -> Iterator[Split]:
        """A panel's later rows, a part of their groups at a time, each with the earlier rows of all other groups."""
        groups = self._prepared.table.groups
        if groups is None or not np.isin(groups[test], groups[train]).any():
            yield train, test
            return
        for part in np.array_split(stream(self._seed, "panel").permutation(np.unique(groups[test])), _PARTS):
            if len(part) and len(others := train[~np.isin(groups[train], part)]):
                yield others, test[np.isin(groups[test], part)]

    def _within(self, splitter: Any, rows: Ints) -> Iterator[Split]:
        if isinstance(splitter, list):
            for pair in splitter:
                train, test = (np.intersect1d(side, rows) for side in pair)
                if len(train) and len(test):
                    yield train, test
        elif self._times is not None:
            moments, moment = np.unique(self._times[rows], return_inverse=True)
            for train, test in splitter.split(moments):
                yield rows[np.isin(moment, train)], rows[np.isin(moment, test)]
        else:
            splitter = copy.copy(splitter)
            if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
                splitter.random_state = self._seed
            target, groups = (
                None if c is None else c.to_numpy()[rows]
                for c in (self._prepared.target, self._prepared.groups)
            )
            if (table := self._prepared.table).kind.partner and "Stratified" in type(splitter).__name__:
                target = table.kind.strata(table.target[rows])
            for train, test in splitter.split(self._shown(splitter, rows), target, groups):
                yield rows[train], rows[test]

    def _shown(self, splitter: Any, rows: Ints) -> Any:
        """scikit-learn's own splitters only count the rows."""
        if type(splitter).__module__.startswith("sklearn."):
            return rows[:, None]
        if self._X is not None:
            return take(self._X, rows)
        table = self._prepared.table
        return (table.narrowed(rows=rows) if table.sparse else table.take(rows)).values
