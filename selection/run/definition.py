"""From a table and settings to a problem: every check, and every default that the table decides."""

import dataclasses
import math
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from ..arrays import Split
from ..data.folds import folds, sample
from ..data.settings import Settings
from ..data.table import Table
from ..errors import InputError
from ..filters import FILTERS
from ..learners import AUTO, LEARNERS, check_target, learner_named
from ..metrics import default_metric, metric_for
from ..metrics.base import Metric
from ..problem import Problem
from ..randomness import stream
from ..searches import SEARCHES, search_class
from .time_limit import affordable_rows, affordable_searches

FEWEST_ROWS = 10
# Outer folds: the most on up to so many rows, and fewer by the root of the rows beyond, where each says more.
_MOST_FOLDS, _MOST_FOLDS_ROWS = 10, 1_000
SIZE_FOLDS = 3  # Also the fewest outer ones.
_DEAREST = 1e15
_RANGES = {
    "seed": (0, 2**32 - 1),
    "outer": (0, 1000),
    "inner": (2, 100),
    "islands": (1, 256),
    "evaluations": (1, 10**9),
    "max_features": (1, 10**9),
}


def define_problem(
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
    for name in settings.filters or ():
        _check_name("filter", name, FILTERS)
    learner = learner_named(settings.learner or search.learner)
    if not learner.imports:
        _check_name("learner", learner.name, [AUTO, *LEARNERS], " Name your own as module:factory.")
    if learner.name == AUTO:  # A paper's search takes that for its own learner.
        learner = learner_named(search.learner)
    check_target(learner, table)
    filters = (
        search.default_filters(learner)
        if settings.filters is None
        else tuple(dict.fromkeys(settings.filters))
    )
    outer = outer_folds(table, settings) if outer is None else outer
    if len(outer) == 1:
        raise InputError(
            "One outer fold gives no estimate. Ask for 2 or more, or for 0 to skip the estimate."
        )
    settings = replace(settings, learner=learner.name, metric=metric.name, filters=filters, outer=len(outer))
    size_folds = [] if outer or search.chooses else _size_folds(table, settings, inner)
    problem = Problem(table, settings, metric, outer, inner, size_folds)
    _check_choice(problem)
    _check_splits(problem)
    return _within_time(problem)


def _within_time(problem: Problem) -> Problem:
    """On a sample of the rows, if the time limit leaves no room for all. Every split keeps its part of that sample."""
    table = problem.table
    if (most := affordable_rows(table, problem.settings, problem.searches)) == table.rows:
        return problem
    rows = sample(
        table, np.arange(table.rows), most, stream(problem.settings.seed, "time"), in_proportion=True
    )

    def within(splits: Sequence[Split]) -> list[Split]:
        return [(train[np.isin(train, rows)], test[np.isin(test, rows)]) for train, test in splits]

    outer, size_folds = within(problem.outer), within(problem.size_folds)
    inner = problem.inner and list(map(within, problem.inner))
    if not all(
        len(side) for splits in (outer, size_folds, *(inner or ())) for split in splits for side in split
    ):
        return problem
    return dataclasses.replace(problem, outer=outer, inner=inner, size_folds=size_folds, rows=rows)


def outer_count(table: Table, settings: Settings) -> int:
    if settings.outer is not None:
        return settings.outer
    usual = round(_MOST_FOLDS * math.sqrt(min(1, _MOST_FOLDS_ROWS / table.rows)))
    return max(SIZE_FOLDS, int(min(usual, affordable_searches(table, settings) - 1)))


def outer_folds(table: Table, settings: Settings) -> list[Split]:
    count = outer_count(table, settings)
    return folds(table, np.arange(table.rows), count, stream(settings.seed, "outer")) if count else []


def _size_folds(table: Table, settings: Settings, inner: Sequence[Sequence[Split]] | None) -> list[Split]:
    """With no outer folds, a few still tell the size. A user's splitter knows best how the rows may be parted."""
    if inner:
        return list(inner[0][-SIZE_FOLDS:])
    return outer_folds(table, replace(settings, outer=SIZE_FOLDS))


def check_table(table: Table) -> None:
    if not table.features:
        raise InputError(f'There is no feature to choose from besides the target, "{table.target_name}".')
    if table.rows < FEWEST_ROWS:
        raise InputError(
            f"Too few rows: {table.rows} with a target, and a search needs at least {FEWEST_ROWS}."
        )
    if fault := table.kind.fault(table.target, table.target_name, table.classes):
        raise InputError(fault)


def _check_numbers(settings: Settings) -> None:
    for field, (low, high) in _RANGES.items():
        value = getattr(settings, field)
        if value is not None and not low <= value <= high:
            raise InputError(f"{field.replace('_', '-')} must be between {low} and {high:,}, not {value}.")
    for name, cost in (settings.costs or {}).items():
        if not 0 <= cost <= _DEAREST:
            raise InputError(f'The cost of "{name}" must be a number from 0 to {_DEAREST:g}, not {cost:g}.')
    if settings.max_cost is not None and not 0 <= settings.max_cost < math.inf:
        raise InputError(f"max-cost must be a number of 0 or more, not {settings.max_cost:g}.")
    if settings.tolerance is not None and not 0 <= settings.tolerance <= 1:
        raise InputError(f"tolerance must be a share from 0 to 1, not {settings.tolerance:g}.")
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
    least = problem.cost_of(problem.forced) if forced else min(map(problem.cost_of, problem.bundles))
    if (dearest := problem.settings.max_cost) is not None and least > dearest:
        what = "the features that must be kept cost" if forced else "the cheapest feature costs"
        raise InputError(f"Nothing fits under a max-cost of {dearest:g}: {what} {least:g}. Raise it.")
    if not problem.genes and not forced:
        smallest = min(problem.bundles, key=len)
        raise InputError(
            f"Nothing fits under a max-features of {cap}: the smallest group of features that go together has "
            f"{len(smallest)}. Raise it, or part the group."
        )
    if not problem.genes:
        limit = "max-features" if dearest is None else "max-features or max-cost" if cap else "max-cost"
        raise InputError(f"Nothing is left to choose: every feature is either forced in or past {limit}.")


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
