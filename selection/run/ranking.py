"""A filter's ranking of the training rows of one search, within the budget of time and memory."""

from dataclasses import replace

import numpy as np

from .. import memory
from ..arrays import Floats, Ints
from ..data.cells import Mending
from ..data.folds import as_copies, sample
from ..filters import FILTERS, RELATED
from ..filters.base import FDR, Verdict, with_classes
from ..problem import Problem
from ..randomness import stream
from ..records import Ranking
from ..searches import search_class

LONGEST = 512  # The features that a ranking holds, which screen a wide table.
_MOST_ROWS = 20_000
_BLOCK_CELLS = 2_000_000
_MOST_JOINT_ROWS = 3_000
_TESTED_CELLS = 4_000_000


def ranking(problem: Problem, search: int, name: str) -> Ranking:
    table, kind = problem.table, FILTERS[name]
    rng = stream(problem.settings.seed, "filter rows", search)
    if kind.conclusive:
        return _of_sets(
            kind.load()(table, problem.training_rows(search), problem.in_time_order), search, name
        )
    if kind.tests:
        most = table.rows if table.sparse else max(_MOST_ROWS, _TESTED_CELLS // table.features)
        rows = sample(table, problem.training_rows(search), most, rng)
        return _tested(kind.load()(table, rows, problem.in_time_order, sets=False), search, name)
    columns = _candidates(problem, search)
    most = _MOST_ROWS if kind.univariate else _MOST_JOINT_ROWS
    rows = as_copies(table, sample(table, problem.training_rows(search), most, rng), most)
    mends, extremes = search_class(problem.settings.search).mends, problem.settings.trust_extremes

    def verdict(filter_: str, columns: Ints) -> Verdict:
        """A feature scores as its values do or as its gaps do, whichever is higher."""
        part = with_classes(replace(table.take(rows, columns), weights=None))
        if not mends:
            return FILTERS[filter_].apply(part)
        mending = Mending.learn(part, np.arange(part.rows), extremes)
        found, scores = FILTERS[filter_].apply(mending.table(part)), np.full(len(columns), -np.inf)
        np.maximum.at(scores, mending.owner, found.scores)
        return Verdict(scores, found.selected and tuple(mending.owner[list(found.selected)].tolist()))

    def one_by_one(filter_: str) -> Floats:
        count = min(len(columns), -(-len(rows) * len(columns) // _BLOCK_CELLS))
        return np.concatenate([verdict(filter_, block).scores for block in np.array_split(columns, count)])

    # A joint filter compares all pairs of rows, or of features. It gives up those with the least information gain.
    if not kind.univariate and len(rows) * len(columns) > memory.PASSING_CELLS:
        columns = np.sort(columns[_best(one_by_one("info-gain"))[: memory.PASSING_CELLS // len(rows)]])
    found = Verdict(one_by_one(name)) if kind.univariate else verdict(name, columns)
    scores, order = found.scores, _best(found.scores)
    order = (order if found.selected is None else order[np.isin(order, found.selected)])[:LONGEST]
    return Ranking(
        search=search,
        filter=name,
        features=tuple(columns[order].tolist()),
        scores=tuple(float(f"{score:.5g}") for score in scores[order]),
    )


def _candidates(problem: Problem, search: int) -> Ints:
    """All features or, of a sparse table, as many as fit in a block, by a test of its stored cells alone."""
    table, rows = problem.table, problem.training_rows(search)
    most = max(LONGEST, memory.PASSING_CELLS // min(len(rows), _MOST_ROWS))
    if not table.sparse or table.features <= most:
        return np.arange(table.features)
    return np.sort(_best(FILTERS[RELATED].load()(table, rows, sets=False).scores)[:most])


def _tested(found: Verdict, search: int, name: str) -> Ranking:
    assert found.q_values is not None
    order = _best(found.scores)
    order = order[(np.arange(len(order)) < LONGEST) | (found.q_values[order] <= FDR)]
    return Ranking(
        search=search,
        filter=name,
        features=tuple(order.tolist()),
        scores=tuple(found.scores[order].tolist()),
        q_values=tuple(found.q_values[order].tolist()),
    )


def _of_sets(found: Verdict, search: int, name: str) -> Ranking:
    members = found.members()
    return Ranking(
        search=search,
        filter=name,
        features=tuple(members),
        scores=tuple(found.scores[list(members)].tolist()),
        q_values=tuple(members.values()),
        sets=found.sets,
    )


def _best(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable")
