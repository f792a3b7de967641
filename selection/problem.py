"""A table and settings that have been checked against each other: all that the answer depends on."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Ints, Split
from .data.settings import Settings
from .data.table import Table
from .errors import InputError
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

    @property
    def searches(self) -> int:
        return 1 + len(self.outer)

    @property
    def learner(self) -> Learner:
        """The one that was asked for, which may be `auto`."""
        return learner_named(self.settings.learner or AUTO)

    @property
    def filters(self) -> tuple[str, ...]:
        return self.settings.filters or ()

    @cached_property
    def forced(self) -> tuple[int, ...]:
        """The features that every subset has: those kept, and any that go together with them."""
        kept = set(_columns(self.table, self.settings.keep, "keep"))
        return tuple(sorted(c for bundle in self._bundles if kept.intersection(bundle) for c in bundle))

    @cached_property
    def genes(self) -> tuple[tuple[int, ...], ...]:
        """What a search switches on and off: single features, and sets that go together."""
        forced = set(self.forced)
        room = (self.settings.max_features or self.table.features) - len(forced)
        return tuple(b for b in self._bundles if b[0] not in forced and len(b) <= room)

    @cached_property
    def in_time_order(self) -> bool:
        """Whether every outer fold tests only rows that come after those it trains on."""
        return bool(self.outer) and all(train.max() < test.min() for train, test in self.outer)

    def training_rows(self, search: int) -> Ints:
        return self.outer[search - 1][0] if search else np.arange(self.table.rows)

    @cached_property
    def _bundles(self) -> list[tuple[int, ...]]:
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
