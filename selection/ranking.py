"""A filter's ranking of the training rows of one search, within the budget of time and memory."""

from dataclasses import replace

import numpy as np

from . import budget
from .arrays import Floats, Ints
from .filters import FILTERS
from .folds import sample
from .problem import Problem
from .randomness import stream
from .records import Ranking
from .table import Table

_MOST_ROWS = 20_000
_BLOCK_CELLS = 2_000_000
# A filter that looks at features jointly compares all pairs of rows, or of features.
_MOST_JOINT_ROWS = 3_000


def ranking(problem: Problem, search: int, name: str) -> Ranking:
    table, kind = problem.table, FILTERS[name]
    rng = stream(problem.settings.seed, "filter rows", search)
    rows = sample(
        table, problem.training_rows(search), _MOST_ROWS if kind.univariate else _MOST_JOINT_ROWS, rng
    )
    columns = np.arange(table.features)
    if not kind.univariate and len(rows) * table.features > budget.PASSING_CELLS:
        columns = np.sort(_best(_one_by_one(table, rows, "info-gain"))[: budget.PASSING_CELLS // len(rows)])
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


def with_classes(table: Table) -> Table:
    """Filters need classes, so a numeric target is cut into five bins of equal count."""
    if not table.regression:
        return table
    cuts = np.unique(np.quantile(table.target, [0.2, 0.4, 0.6, 0.8], method="lower"))
    cuts = cuts[cuts < table.target.max()]
    if not len(cuts):
        cuts = np.unique(table.target)[-2:-1]
    return replace(
        table, target=np.searchsorted(cuts, table.target), classes=tuple(map(str, range(len(cuts) + 1)))
    )


def _one_by_one(table: Table, rows: Ints, name: str) -> Floats:
    blocks = np.array_split(
        np.arange(table.features), min(table.features, -(-len(rows) * table.features // _BLOCK_CELLS))
    )
    return np.concatenate([FILTERS[name].apply(with_classes(table.take(rows, b))).scores for b in blocks])


def _best(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable")
