"""A filter's ranking of the training rows of one search, within the budget of time and memory."""

import numpy as np

from ..arrays import Floats, Ints
from ..data.folds import sample
from ..data.table import Table
from ..filters import FILTERS
from ..filters.base import with_classes
from ..problem import Problem
from ..randomness import stream
from ..records import Ranking
from . import budget

_MOST_ROWS = 20_000
_BLOCK_CELLS = 2_000_000
_MOST_JOINT_ROWS = 3_000


def ranking(problem: Problem, search: int, name: str) -> Ranking:
    table, kind = problem.table, FILTERS[name]
    rng = stream(problem.settings.seed, "filter rows", search)
    joint_rows = min(_MOST_JOINT_ROWS, max(kind.fewest_rows, kind.cells // table.features))
    rows = sample(table, problem.training_rows(search), _MOST_ROWS if kind.univariate else joint_rows, rng)
    columns = np.arange(table.features)
    if not kind.univariate and len(rows) * table.features > kind.cells:
        columns = np.sort(_best(_one_by_one(table, rows, "info-gain"))[: kind.cells // len(rows)])
    if kind.univariate:
        scores = _one_by_one(table, rows, name)
        order = _best(scores)
    else:
        verdict = kind.apply(with_classes(table.take(rows, columns)))
        scores = verdict.scores
        order = _best(scores)
        if verdict.selected is not None:
            order = order[np.isin(order, verdict.selected)]
    order = order[: budget.POOL]
    return Ranking(
        search=search,
        filter=name,
        features=tuple(columns[order].tolist()),
        scores=tuple(float(f"{score:.5g}") for score in scores[order]),
    )


def _one_by_one(table: Table, rows: Ints, name: str) -> Floats:
    blocks = np.array_split(
        np.arange(table.features), min(table.features, -(-len(rows) * table.features // _BLOCK_CELLS))
    )
    return np.concatenate([FILTERS[name].apply(with_classes(table.take(rows, b))).scores for b in blocks])


def _best(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable")
