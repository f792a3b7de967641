"""A table and settings that have been checked against each other: all that the answer depends on."""

import difflib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Floats, Ints, Split
from .data.settings import Settings
from .data.table import Table
from .errors import InputError
from .filters import RELATED
from .learners import AUTO, Learner, learner_named
from .metrics.base import Metric


@dataclass(frozen=True, eq=False)
class Problem:
    """Made by `define_problem`."""

    table: Table
    settings: Settings
    metric: Metric
    outer: Sequence[Split]
    inner: Sequence[Sequence[Split]] | None = None  # For each search, if the user gave a splitter.
    size_folds: Sequence[Split] = ()
    rows: Ints | None = None  # Those that the run uses, if a time limit leaves no room for all.

    @property
    def folds(self) -> Sequence[Split]:
        """Each has a search of its own. They give the estimate or, if there is to be none, only the size."""
        return self.outer or self.size_folds

    @property
    def searches(self) -> int:
        return 1 + len(self.folds)

    @property
    def learner(self) -> Learner:
        """The one that was asked for, which may be `auto`."""
        return learner_named(self.settings.learner or AUTO)

    @property
    def filters(self) -> tuple[str, ...]:
        """All that rank the features of each search. Only those of the settings seed it."""
        return tuple(dict.fromkeys([*(self.settings.filters or ()), RELATED]))

    @cached_property
    def forced(self) -> tuple[int, ...]:
        """The features that every subset has: those kept, and any that go together with them."""
        kept = set(_columns(self.table, self.settings.keep, "keep"))
        return tuple(sorted(c for bundle in self.bundles if kept.intersection(bundle) for c in bundle))

    @cached_property
    def genes(self) -> tuple[tuple[int, ...], ...]:
        """What a search switches on and off: single features, and sets that go together."""
        forced = set(self.forced)
        return tuple(b for b in self.bundles if b[0] not in forced and self.allows((*self.forced, *b)))

    @property
    def priced(self) -> bool:
        return self.settings.priced

    @cached_property
    def costs(self) -> Floats:
        """Each feature's part in the cost of its bundle, which is paid once: the dearest that was given, or else 1."""
        named = self.settings.costs or {}
        given = dict(zip(_columns(self.table, named, "give a cost"), named.values(), strict=True))
        costs = np.ones(self.table.features)
        for bundle in (b for b in self.bundles if b[1:] or b[0] in given):
            costs[list(bundle)] = max((given[c] for c in bundle if c in given), default=1) / len(bundle)
        return costs

    def cost_of(self, features: Sequence[int]) -> float:
        """To 12 digits, so that 0.1 and 0.2 fit under 0.3."""
        return float(f"{math.fsum(self.costs[list(features)]):.12g}")

    def allows(self, features: Sequence[int]) -> bool:
        """Whether they are within max-features and max-cost."""
        most, dearest = self.settings.max_features, self.settings.max_cost
        return (most is None or len(features) <= most) and (
            dearest is None or self.cost_of(features) <= dearest
        )

    @cached_property
    def in_time_order(self) -> bool:
        """Whether every fold tests only rows that come after those it trains on."""
        splits = self.outer or (self.inner[0] if self.inner else ())
        return bool(splits) and all(train.max() < test.min() for train, test in splits)

    def inner_splits(self, search: int, rows: Ints) -> list[Split]:
        """What the user's splitter leaves of some rows of a search, if there is such a splitter."""
        given = self.inner[search if self.outer else 0] if self.inner else ()
        within = ((train[np.isin(train, rows)], test[np.isin(test, rows)]) for train, test in given)
        return [(train, test) for train, test in within if len(train) and len(test)]

    def training_rows(self, search: int) -> Ints:
        if search:
            return self.folds[search - 1][0]
        return np.arange(self.table.rows) if self.rows is None else self.rows

    @cached_property
    def bundles(self) -> list[tuple[int, ...]]:
        """All features, alone or with those that they go together with."""
        bundle: dict[int, tuple[int, ...]] = {c: (c,) for c in range(self.table.features)}
        for names in self.settings.together:
            merged = tuple(sorted({m for c in _columns(self.table, names, "group") for m in bundle[c]}))
            bundle.update(dict.fromkeys(merged, merged))
        return sorted(set(bundle.values()))


def _columns(table: Table, names: Iterable[str], verb: str) -> list[int]:
    place = {name: column for column, name in enumerate(table.names)}
    for name in names:
        if name not in place:
            close = difflib.get_close_matches(name, table.names, n=1)
            hint = f' Did you mean "{close[0]}"?' if close else ""
            raise InputError(f'There is no feature "{name}" to {verb}.{hint}')
    return [place[name] for name in names]
