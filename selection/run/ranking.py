"""A filter's ranking of the training rows of one search, within the budget of time and memory."""

from dataclasses import replace
from weakref import WeakKeyDictionary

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
from ..searches import extremes_of

LONGEST = 512  # The features that a ranking holds, which screen a wide table.
_MOST_ROWS = 20_000
_BLOCK_CELLS = 2**19
_MOST_JOINT_ROWS = 3_000
_TESTED_CELLS = 4_000_000
_SCREEN = "info-gain"
# By search and filter, the verdicts that screen the features for other filters, so that none is worked out twice.
_SCREENS: WeakKeyDictionary[Problem, dict[tuple[int, str], tuple[Ints, Verdict]]] = WeakKeyDictionary()


def ranking(problem: Problem, search: int, name: str) -> Ranking:
    if FILTERS[name].conclusive:
        rows = problem.training_rows(search)
        return _of_sets(FILTERS[name].load()(problem.table, rows, problem.in_time_order), search, name)
    columns, found = _verdict(problem, search, name)
    if FILTERS[name].tests:
        return _tested(found, search, name)
    scores, order = found.scores, _best(found.scores)
    order = (order if found.selected is None else order[np.isin(order, found.selected)])[:LONGEST]
    return Ranking(
        search=search,
        filter=name,
        features=tuple(columns[order].tolist()),
        scores=tuple(float(f"{score:.5g}") for score in scores[order]),
    )


def _verdict(problem: Problem, search: int, name: str) -> tuple[Ints, Verdict]:
    """The features that the filter saw, and what it says of them."""
    if name not in (_SCREEN, RELATED):
        return _applied(problem, search, name)
    known = _SCREENS.get(problem, {})
    if (search, name) not in known:
        found = _applied(problem, search, name)
        # Only the latest search's are kept, as a table may have millions of features.
        known = {key: old for key, old in _SCREENS.get(problem, {}).items() if key[0] == search}
        _SCREENS[problem] = known = known | {(search, name): found}
    return known[search, name]


def _applied(problem: Problem, search: int, name: str) -> tuple[Ints, Verdict]:
    table, kind, training = problem.table, FILTERS[name], problem.training_rows(search)
    rng = stream(problem.settings.seed, "filter rows", search)
    columns: Ints = np.arange(table.features)
    if kind.tests:
        most = table.rows if table.sparse else max(_MOST_ROWS, _TESTED_CELLS // table.features)
        # The result lists what is related on all rows. A fold's list serves only its learner.
        partners = not (search and problem.learner.additive)
        rows = sample(table, training, most, rng)
        return columns, kind.load()(table, rows, problem.in_time_order, sets=False, partners=partners)

    def screened(by: str, count: int) -> Ints:
        seen, found = _verdict(problem, search, by)
        return np.sort(seen[_best(found.scores)[:count]])

    # Of a sparse table, as many features as fit in a block, by a test that reads its stored cells alone.
    if table.sparse and len(columns) > (
        room := max(LONGEST, memory.PASSING_CELLS // min(len(training), _MOST_ROWS))
    ):
        columns = screened(RELATED, room)
    most = _MOST_ROWS if kind.univariate else _MOST_JOINT_ROWS
    rows = as_copies(table, sample(table, training, most, rng), most)
    if kind.univariate:
        blocks = np.array_split(columns, min(len(columns), -(-len(rows) * len(columns) // _BLOCK_CELLS)))
        return columns, Verdict(np.concatenate([_on_block(problem, name, rows, b).scores for b in blocks]))
    # A joint filter compares all pairs of rows, or of features, so it must hold them all at once.
    if len(rows) * len(columns) > memory.PASSING_CELLS:
        columns = screened(_SCREEN, memory.PASSING_CELLS // len(rows))
    return columns, _on_block(problem, name, rows, columns)


def _on_block(problem: Problem, name: str, rows: Ints, columns: Ints) -> Verdict:
    """A feature scores as its values do or as its gaps do, whichever is higher."""
    part = with_classes(replace(problem.table.take(rows, columns), weights=None))
    if (extremes := extremes_of(problem.settings)) is None:
        return FILTERS[name].apply(part)
    mending = Mending.learn(part, np.arange(part.rows), extremes)
    found, scores = FILTERS[name].apply(mending.table(part), quickly=True), np.full(len(columns), -np.inf)
    np.maximum.at(scores, mending.owner, found.scores)
    return Verdict(scores, found.selected and tuple(mending.owner[list(found.selected)].tolist()))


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
