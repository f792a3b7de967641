"""A table and settings that have been checked against each other: all that the answer depends on."""

import difflib
import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from .arrays import Ints, Split
from .errors import InputError
from .filters import FILTERS
from .folds import folds
from .learners import AUTO, LEARNERS, is_estimator, traits
from .metrics import Metric, default_metric, metric_for
from .randomness import stream
from .searches import SEARCHES, search_class
from .settings import Settings
from .table import Table

FEWEST_ROWS = 10
_RANGES = {
    "seed": (0, 2**32 - 1),
    "outer": (0, 1000),
    "inner": (2, 100),
    "islands": (1, 256),
    "evaluations": (1, 10**9),
    "max_features": (1, 10**9),
}


@dataclass(frozen=True, eq=False)
class Problem:
    """Made by `pose`."""

    table: Table
    settings: Settings
    metric: Metric
    outer: Sequence[Split]
    inner: Sequence[Sequence[Split]] | None = None  # For each search, if the user gave a splitter.

    @property
    def searches(self) -> int:
        return 1 + len(self.outer)

    @property
    def learner(self) -> str:
        return self.settings.learner or AUTO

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
    def sha256(self) -> str:
        """Of the table's content, whatever file it came from."""
        table = self.table
        digest = hashlib.sha256(repr((table.names, table.categories, table.classes)).encode())
        step = max(1, 2**20 // table.rows)
        for start in range(0, table.features, step):
            block = table.take(columns=np.arange(start, min(start + step, table.features))).values
            digest.update(np.nan_to_num(block, nan=np.inf).T.tobytes())
        digest.update(table.target.tobytes())
        return digest.hexdigest()

    def training_rows(self, search: int) -> Ints:
        return self.outer[search - 1][0] if search else np.arange(self.table.rows)

    @cached_property
    def _bundles(self) -> list[tuple[int, ...]]:
        bundle: dict[int, tuple[int, ...]] = {c: (c,) for c in range(self.table.features)}
        for names in self.settings.together:
            merged = tuple(sorted({m for c in _columns(self.table, names, "group") for m in bundle[c]}))
            bundle.update(dict.fromkeys(merged, merged))
        return sorted(set(bundle.values()))


def pose(
    table: Table,
    settings: Settings,
    *,
    metric: Metric | None = None,
    outer: Sequence[Split] | None = None,
    inner: Sequence[Sequence[Split]] | None = None,
) -> Problem:
    """Check a request and fill in its defaults, or raise InputError.

    `metric` carries a user's own scorer. `outer` and `inner` are the splits that a user's splitters made, as
    rows of the table; `inner` has those of all rows first, then those of each outer fold's training rows.
    """
    check_table(table)
    _check_numbers(settings)
    _check_name("search", settings.search, SEARCHES)
    search = search_class(settings.search)
    metric = metric or metric_for(settings.metric or default_metric(table), table)
    filters = search.filters if settings.filters is None else tuple(dict.fromkeys(settings.filters))
    for name in filters:
        _check_name("filter", name, FILTERS)
    learner = settings.learner or search.learner
    if not is_estimator(learner):
        _check_name("learner", learner, [AUTO, *LEARNERS], " Name your own as module:factory.")
    if table.regression and not traits(learner).regression:
        raise InputError(
            f'{learner} predicts classes, and "{table.target_name}" is a number. Try linear or knn.'
        )
    outer = outer_folds(table, settings) if outer is None else outer
    if len(outer) == 1:
        raise InputError(
            "One outer fold gives no estimate. Ask for 2 or more, or for 0 to skip the estimate."
        )
    settings = replace(settings, learner=learner, metric=metric.name, filters=filters, outer=len(outer))
    problem = Problem(table, settings, metric, outer, inner)
    _check_choice(problem)
    _check_splits(problem)
    return problem


def outer_folds(table: Table, settings: Settings) -> list[Split]:
    if not settings.outer:
        return []
    return folds(table, np.arange(table.rows), settings.outer, stream(settings.seed, "outer"))


def check_table(table: Table) -> None:
    if not table.features:
        raise InputError(f'There is no feature to choose from besides the target, "{table.target_name}".')
    if table.rows < FEWEST_ROWS:
        raise InputError(
            f"Too few rows: {table.rows} with a target, and a search needs at least {FEWEST_ROWS}."
        )
    if (table.target == table.target[0]).all():
        only = (
            f"value, {table.target[0]:g}"
            if table.regression
            else f'class, "{table.classes[table.target[0]]}"'
        )
        raise InputError(
            f'The target "{table.target_name}" has a single {only}, so there is nothing to predict.'
        )
    if not table.regression and np.bincount(table.target).max() < 2:
        raise InputError(f'Every row has its own class of "{table.target_name}". Is that the right target?')


def _check_numbers(settings: Settings) -> None:
    for field, (low, high) in _RANGES.items():
        value = getattr(settings, field)
        if value is not None and not low <= value <= high:
            raise InputError(f"{field.replace('_', '-')} must be between {low} and {high:,}, not {value}.")
    if settings.time_limit is not None and not 0 < settings.time_limit < math.inf:
        raise InputError(f"time-limit must be a positive number of seconds, not {settings.time_limit}.")


def _check_name(kind: str, name: str, known: Iterable[str], more: str = "") -> None:
    if name not in known:
        raise InputError(f'There is no {kind} "{name}". Choose from {", ".join(known)}.{more}')


def _check_choice(problem: Problem) -> None:
    cap, forced = problem.settings.max_features, len(problem.forced)
    if cap is not None and forced > cap:
        raise InputError(
            f"{forced} features must be kept, but at most {cap} are allowed. Raise max-features."
        )
    if not problem.genes:
        raise InputError("Nothing is left to choose: every feature is either forced in or past max-features.")


def _check_splits(problem: Problem) -> None:
    groups = problem.table.groups
    for search in range(problem.searches):
        rows = problem.training_rows(search)
        if len(rows if groups is None else np.unique(groups[rows])) < 2:
            kind = "rows" if groups is None else "groups"
            raise InputError(f"Too few {kind} to cross-validate: a search would have fewer than two.")
    for train, test in [*problem.outer, *(split for splits in problem.inner or () for split in splits)]:
        if not len(train) or not len(test):
            raise InputError("The splitter made a split with no training rows or no test rows.")
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise InputError(
                "The splitter puts a group on both sides of a split. Use one such as GroupKFold."
            )
    for search, splits in enumerate(problem.inner or ()):
        if not all(np.isin(np.concatenate(split), problem.training_rows(search)).all() for split in splits):
            raise InputError(
                "An inner split uses rows of its outer test fold. Give a splitter, not row numbers."
            )


def _columns(table: Table, names: Iterable[str], verb: str) -> list[int]:
    place = {name: column for column, name in enumerate(table.names)}
    for name in names:
        if name not in place:
            close = difflib.get_close_matches(name, table.names, n=1)
            hint = f' Did you mean "{close[0]}"?' if close else ""
            raise InputError(f'There is no feature "{name}" to {verb}.{hint}')
    return [place[name] for name in names]
