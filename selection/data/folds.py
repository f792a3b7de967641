"""Splitting and sampling rows, stratified by class and keeping groups whole."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints, Split
from .table import Table

_MOST_PLACED = 2_000
_MOST_COPIES = 4  # Of a row, on average.


def folds(table: Table, rows: Ints, count: int, rng: np.random.Generator, repeats: int = 1) -> list[Split]:
    """Cross-validation of `rows`, with fewer folds than `count` if there are fewer rows or groups."""
    splits = []
    for _ in range(repeats):
        if table.groups is None:
            fold: Ints = np.empty(len(rows), dtype=np.int64)
            fold[_by_class(table, rows, rng)] = np.arange(len(rows)) % count
        else:
            fold = _deal_groups(table.groups[rows], _strata(table, rows), count, rng)
        splits += [(rows[fold != k], rows[fold == k]) for k in np.unique(fold)]
    return splits


def sample(
    table: Table, rows: Ints, most: int, rng: np.random.Generator, in_proportion: bool = False
) -> Ints:
    """About `most` of `rows`, in their order. Unless `in_proportion`, a rare class keeps enough to be learned from."""
    if len(rows) <= most:
        return rows
    order = _by_class(table, rows, rng)
    strata = _strata(table, rows)[order]
    counts = np.bincount(strata)
    # Only a model of classes can have their shares put back.
    floor = (
        1 if in_proportion or not table.kind.nominal else max(1, most // (10 * int(np.count_nonzero(counts))))
    )
    quota = np.maximum(counts * most // len(rows), floor)
    place = np.arange(len(rows)) - (np.cumsum(counts) - counts)[strata]
    return rows[np.sort(order[place < quota[strata]])]


def as_copies(table: Table, rows: Ints, most: int) -> Ints:
    """`rows`, each as often as its weight says, for what can only count rows.

    Small whole weights are exact. Others are scaled, and rounded up or down so that each class keeps its share.
    """
    if table.weights is None:
        return rows
    rows = rows[np.argsort(_strata(table, rows), kind="stable")]
    weights, room = table.weights[rows], max(len(rows), min(most, _MOST_COPIES * len(rows)))
    if weights.sum() > room or (weights % 1).any():
        weights = weights * (room / weights.sum())
    return np.sort(np.repeat(rows, np.diff(np.rint(np.cumsum(weights)), prepend=0).astype(np.int64)))


def variance_inflation(splits: Sequence[Split]) -> float:
    """Folds share their training rows, so their losses move together. This is Nadeau and Bengio's correction to the
    variance that independent test rows would have. A row that is tested again adds nothing to it."""
    tested = np.count_nonzero(np.bincount(np.concatenate([test for _, test in splits])))
    return 1 + int(tested) / float(np.mean([len(train) for train, _ in splits]))


def effective_count(units: Ints, weights: Floats | None) -> float:
    """How many of the `units` there are or, after Kish, how many of equal weight would say as much."""
    if weights is None:
        return len(np.unique(units))
    totals = np.bincount(units, weights)
    return float(totals.sum() ** 2 / (totals * totals).sum())


def effective_rows(table: Table, rows: Ints, by_class: bool) -> float:
    """A group counts as one. Where classes count alike, a score is only as steady as the rare ones make it."""
    units = rows if table.groups is None else table.groups[rows]
    strata = _strata(table, rows) if by_class else np.zeros(len(rows))
    counts = np.array(
        [
            effective_count(
                units[strata == c], None if table.weights is None else table.weights[rows][strata == c]
            )
            for c in np.unique(strata)
        ]
    )
    return float(len(counts) ** 2 / (1 / counts).sum())


def _strata(table: Table, rows: Ints) -> Ints:
    return table.kind.strata(table.target[rows])


def _by_class(table: Table, rows: Ints, rng: np.random.Generator) -> Ints:
    """Positions in `rows`, class by class and shuffled within each."""
    shuffled = rng.permutation(len(rows))
    return shuffled[np.argsort(_strata(table, rows)[shuffled], kind="stable")]


def _deal_groups(groups: Ints, strata: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Largest first, each group joins an empty fold or else the one most short of the group's classes."""
    _, group = np.unique(groups, return_inverse=True)
    content = np.zeros((group.max() + 1, strata.max() + 1))
    np.add.at(content, (group, strata), 1)
    shuffled = rng.permutation(len(content))
    order = shuffled[np.argsort(-content.sum(axis=1)[shuffled], kind="stable")]
    content /= np.maximum(content.sum(axis=0), 1)
    load = np.zeros((count, content.shape[1]))
    fold = np.empty(len(content), dtype=np.int64)
    # Where there are thousands, the smaller ones are simply dealt round, class by class.
    rest = order[_MOST_PLACED:]
    fold[rest[np.argsort(content[rest].argmax(axis=1), kind="stable")]] = np.arange(len(rest)) % count
    for g in order[:_MOST_PLACED]:
        fold[g] = np.lexsort((load.sum(axis=1), (load * content[g]).sum(axis=1)))[0]
        load[fold[g]] += content[g]
    return fold[group]
