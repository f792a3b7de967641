"""Which column, if any, puts a table's rows in an order in which they follow from one another."""

from collections.abc import Iterator, Sequence

import numpy as np

from ....selection.arrays import Ints
from ....selection.data.table import Table
from .keys import MANY_VALUES, Glance, Key, in_panel
from .scores import Scores, numbered, scores_of
from .sets import ALIKE, Sets, intraclass, move_together
from .timelines import FEWEST_MOMENTS, follows_column, follows_file

_STRETCH = 4_000  # Rows.


def time_column(
    seen: Glance, sets: Sequence[Sets], owner: Key | None, groups: Ints | None
) -> tuple[str, Ints] | None:
    """Its name, and each row's moment. With groups, only what a group's rows do not share can follow from time."""
    for key in _times(seen, sets, owner, groups):
        if (moments := key.moments()) is not None:
            return key.name, moments
    return None


def is_series(table: Table, rows: Ints, seen: Glance, groups: Ints | None) -> bool:
    """As the rows lie. A sample of a long table shows a slow drift, and a stretch of it a short memory."""
    if any(key.sorts and not key.nominal and key.count >= FEWEST_MOMENTS for key in seen.keys):
        return False  # That column has been judged.
    if groups is not None and 2 * np.count_nonzero(np.diff(groups)) <= table.rows:
        return False  # Neighbours are of one group.
    views = [(seen.scores, seen.rows)]
    if len(seen.rows) < len(rows):
        stretch = rows[(len(rows) - _STRETCH) // 2 :][:_STRETCH]
        views.append((scores_of(table, stretch), stretch))
    return any(follows_file(_unshared(scores, part, groups), seen.is_sorted) for scores, part in views)


def _times(seen: Glance, sets: Sequence[Sets], owner: Key | None, groups: Ints | None) -> Iterator[Key]:
    """The finest first: dates, other columns of many values, and then such as a year that many rows share."""
    scores = _unshared(seen.scores, seen.rows, groups)
    dates = [key for key in seen.keys if key.date]
    for key in dates + seen.orders(FEWEST_MOMENTS):
        if key is owner or key.positions is None:
            continue
        times = key.positions[seen.rows]
        moments = numbered(numbered(times))
        # The mean of several groups' own series is a series too, and ties no group to another.
        averaged = groups is not None and 2 * moments.max() < len(moments)
        if averaged and intraclass(scores.target, moments).mean() < ALIKE / 2:
            continue
        if follows_column(scores.without(key.name), times, key.date):
            yield key
    yield from (one.key for one in sets if one.follow and one.count >= MANY_VALUES and one.key is not owner)
    for key in seen.labels():
        if key is not owner and key.positions is not None:
            moments = numbered(numbered(key.positions[seen.rows]))
            if move_together(scores.without(key.name), moments) and in_panel(key, seen.keys):
                yield key


def _unshared(scores: Scores, rows: Ints, groups: Ints | None) -> Scores:
    return scores if groups is None else scores.within(numbered(groups[rows]))
