"""A column as a few bounded scores, each of which is one way in which it may go with another."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints, kernel
from ...data.table import Table

_MOST_LEVELS = 12  # Of a nominal feature, or classes of a target, that get a score of their own.
_MOST_CLASSES = 32
_STRETCHES, _STRETCH_ROWS = 8, 1_000  # From so many rows, each eighth of a number's range is tried too.
# How a feature's chance of a false find is shared among its scores.
_TREND, _BEND, _GAPS, _STRETCH = 0.8, 0.1, 0.1, 0.05


@dataclass(frozen=True)
class Directions:
    scores: Floats  # Rows x directions.
    owner: Ints  # The feature behind each.
    share: Floats  # They add up to 1 for each feature.


def of_target(table: Table) -> Directions:
    """An indicator for each class, the commonest first; a number's rank and its distance from the middle; or, under a
    likelihood, how far each row is from what its follow-up or exposure would lead one to expect."""
    kind, target = table.kind, table.target
    if kind.nominal:
        return _gathered([(_indicators(target, _MOST_CLASSES), [0], 1.0)])
    if kind.by_likelihood:
        surprises = kind.surprises(target, table.row_weights(), target, 0)
        return _gathered([(surprises / (np.abs(surprises).max() or 1), [0], 1.0)])
    trend = _ranks(target[:, None])
    return _gathered([(trend, [0], _TREND), (_bends(trend), [0], _BEND)])


def of_features(table: Table, target: Floats, halves: Ints) -> Directions:
    """All that a test of single features tries. `target` is a score of it, and `halves` part the rows in two."""
    numeric, gaps = np.flatnonzero(table.arity == 0), np.isnan(table.values)
    trends = _ranks(table.values[:, numeric])
    gappy = numeric[gaps[:, numeric].any(axis=0)]
    parts = [(trends, numeric, _TREND), (_bends(trends), numeric, _BEND), (gaps[:, gappy], gappy, _GAPS)]
    if table.rows >= _STRETCH_ROWS:
        stretch = np.floor((trends + 0.5) * _STRETCHES).astype(np.int64)
        parts.append((_learned(stretch, target, halves), numeric, _STRETCH))
    for feature in np.flatnonzero(table.arity):
        codes = _codes(table.values[:, feature])
        parts.append((levels := _indicators(codes, _MOST_LEVELS), [feature], 1 / max(levels.shape[1], 1)))
        if levels.shape[1] > _MOST_LEVELS / 2:
            parts.append((_learned(codes[:, None], target, halves), [feature], 0.5))
    return _gathered(parts)


def for_pairs(table: Table) -> Directions:
    """At most three scores of each feature, and none that rests on a few rows."""
    numeric = np.flatnonzero(table.arity == 0)
    trends = _ranks(table.values[:, numeric])
    parts: list = [(trends, numeric, 1.0), (_bends(trends), numeric, 1.0)]
    parts += [(_indicators(_codes(table.values[:, f]), 3), [f], 1.0) for f in np.flatnonzero(table.arity)]
    found = _gathered(parts)
    squares = found.scores * found.scores
    even = (squares * squares).mean(axis=0) < 20
    return Directions(found.scores[:, even], found.owner[even], found.share[even])


def _gathered(parts: list) -> Directions:
    """Standardised, and without those that are constant."""
    # Each score is contiguous, so that sums over the rows run at full speed however few the scores are.
    scores = np.empty((len(parts[0][0]), sum(part.shape[1] for part, _, _ in parts)), order="F")
    np.concatenate([part for part, _, _ in parts], axis=1, out=scores)
    owner = np.concatenate([np.broadcast_to(owners, part.shape[1]) for part, owners, _ in parts])
    share = np.concatenate([np.full(part.shape[1], share) for part, _, share in parts])
    scores -= scores.mean(axis=0)
    spread = np.sqrt((scores * scores).mean(axis=0))
    live = spread > 1e-9
    owner, share = owner[live].astype(np.int64), share[live]
    scores = scores if live.all() else scores[:, live]
    scores /= spread[live]
    return Directions(scores, owner, share / np.bincount(owner, share)[owner])


def _ranks(values: Floats) -> Floats:
    """Mid-ranks between -1/2 and 1/2. A missing value is in the middle."""
    columns = values.T.copy()
    columns[np.isnan(columns)] = np.inf  # NumPy sorts far faster without NaN.
    _to_ranks(columns, np.argsort(columns, axis=1))
    return columns.T


@kernel
def _to_ranks(columns: Floats, order: Ints) -> None:
    """In place. Both are features x rows, and a missing value is infinite."""
    for f in range(len(columns)):
        known, first = order.shape[1], 0
        while known and columns[f, order[f, known - 1]] == np.inf:
            known -= 1
            columns[f, order[f, known]] = 0
        for end in range(1, known + 1):
            if end == known or columns[f, order[f, end]] > columns[f, order[f, first]]:
                for place in range(first, end):
                    columns[f, order[f, place]] = (first + end) / 2 / known - 0.5
                first = end


def _bends(trends: Floats) -> Floats:
    """What their squares add to them."""
    squares = trends * trends
    slope = (squares * trends).sum(axis=0) / np.maximum(squares.sum(axis=0), 1e-300)
    return squares - slope * trends


def _codes(column: Floats) -> Ints:
    return np.unique(np.nan_to_num(column, nan=-1), return_inverse=True)[1]


def _indicators(codes: Ints, most: int) -> np.ndarray:
    """Of two values, the second would only repeat the first."""
    counts = np.bincount(codes)
    seen = np.count_nonzero(counts)
    return codes[:, None] == np.argsort(-counts, kind="stable")[: min(most, seen - (seen <= 2))]


def _learned(codes: Ints, target: Floats, halves: Ints) -> Floats:
    """For one half of the rows, what the other half's targets say of their code. It sees any shape at all."""
    cells, known = codes + np.arange(codes.shape[1]) * (codes.max(initial=0) + 1), halves == 0
    size, seen = int(cells.max(initial=0)) + 1, cells.T.compress(known, axis=1).ravel()
    sums = np.bincount(seen, np.tile(target[known], codes.shape[1]), size)
    effects = (sums / (np.bincount(seen, minlength=size) + 3))[cells.T] * ~known
    return ((effects - effects.sum(axis=1, keepdims=True) / max(np.sum(~known), 1)) * ~known).T
