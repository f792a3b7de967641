"""What ties a table's rows together, when the user has not said: time, a shared label, or copies."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import isqrt

import numpy as np

from ....selection.arrays import Ints
from ....selection.data.table import Table
from ....selection.randomness import stream
from ...text import counted, quoted
from ..column_checks import names_an_owner
from .copies import copies, merged
from .keys import MANY_VALUES, Key, glance, in_panel
from .scores import Scores, numbered, scores_of
from .sets import ALIKE, Sets, intraclass, move_together, sets_by
from .timelines import FEWEST_MOMENTS, follows_column, follows_file

_SAMPLE = 4_000  # Rows.
_MOST_TRIED = 6  # Columns of each kind, besides dates.


@dataclass(frozen=True)
class Dependence:
    fact: str
    remedy: str
    columns: tuple[str, ...] = ()  # They govern the splits, and so are no features.
    groups: Ints | None = None
    owner: str | None = None  # The column behind them.
    moments: Ints | None = None  # Each row's place in time, or -1.
    time: str | None = None  # The column behind them, if it is not the order of the rows.
    copies: bool = False  # Whether each group is one row and its copies.


def dependence(
    table: Table, given: Sequence[Table], dates: Collection[str], spared: Collection[str], timed: bool = False
) -> Dependence | None:
    """`table` has the features. `given` has every column of its rows, even those that are ignored or set aside.

    `timed` says that the user has named the time, so that only a shared label is sought.
    """
    repeated = None if timed else copies(table)
    if timed and table.groups is not None:
        return None
    rows = np.arange(table.rows) if repeated is None else np.sort(np.unique(repeated, return_index=True)[1])
    # So many that even in a long table some hundreds of them share a small set with another.
    some = np.sort(stream(0, "ties").permutation(rows)[: max(_SAMPLE, 12 * isqrt(len(rows)))])
    scores = scores_of(table, some)
    keys, is_sorted = glance(given, dates, some, scores.target)
    labels = sorted(
        (key for key in keys if key.whole and key.shared > ALIKE / 4), key=lambda key: -key.shared
    )
    found = [sets for key in labels[:_MOST_TRIED] if (sets := sets_by(key, keys, table, rows))]
    owner, named = _owner(keys, found, spared) if table.groups is None else (None, False)
    groups = table.groups if owner is None else _groups(owner)
    overruled = any(sets.key.name in spared and not sets.follow for sets in found)
    series = None
    if not timed:
        series = _by_column(scores, some, keys, found, owner, groups)
    # The order of the rows has been judged already if it is that of a column with many numbers.
    judged = any(key.sorts and not key.nominal and key.count >= FEWEST_MOMENTS for key in keys)
    if not (timed or series or overruled or judged) and _by_file(
        table, rows, scores, some, is_sorted, groups
    ):
        series = None, np.arange(table.rows)

    facts, remedies, columns = [], [], []
    if owner is not None and groups is not None:
        joined = _joined(groups, repeated)
        groups = groups if joined is None else joined
        facts.append(f"share values of {quoted(owner.name)}")
        remedies.append(f"stay together, in {counted(groups.max() + 1, 'group')}")
        # A number may be a measurement that is taken once for each person.
        columns += [owner.name] if named or owner.nominal else []
    time, moments = series or (None, None)
    if series:
        facts.append(f"follow from their neighbours {f'by {quoted(time)}' if time else 'in the table'}")
        remedies.append("are tested in time order")
        columns += [time] if time else []
    if not facts:
        return _of_copies(table, repeated if groups is None else _joined(groups, repeated))
    fact, remedy = f"Rows {' and '.join(facts)}", f"they {', and '.join(remedies)}"
    return Dependence(fact, remedy, tuple(columns), groups, owner.name if owner else None, moments, time)


def _owner(keys: list[Key], found: list[Sets], spared: Collection[str]) -> tuple[Key | None, bool]:
    """The column that says whose each row is, and whether its name does too. Of patients and hospitals, the finer."""
    named = [key for key in keys if key.whole and key.name not in spared and names_an_owner(key.name)]
    counts = [numbered(key.values).max() + 1 for key in named]
    shared = [
        (count, True, key)
        for count, key in zip(counts, named, strict=True)
        if MANY_VALUES <= count < 0.98 * np.isfinite(key.values).sum()
    ]
    shared += [
        (sets.count, False, sets.key)
        for sets in found
        if sets.key.name not in spared
        and not sets.follow
        and ((sets.count >= MANY_VALUES and (sets.small or sets.fixed)) or in_panel(sets.key, keys))
    ]
    best = max(shared, key=lambda one: (*one[:2], one[2].nominal), default=None)
    return (best[2], best[1]) if best else (None, False)


def _groups(owner: Key) -> Ints:
    """In the order of their first rows. A row with no value is alone."""
    codes = numbered(owner.values)
    codes = np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
    return np.argsort(np.argsort(np.unique(codes, return_index=True)[1]))[codes]


def _by_column(
    scores: Scores, some: Ints, keys: list[Key], found: list[Sets], owner: Key | None, groups: Ints | None
) -> tuple[str | None, Ints] | None:
    """With groups, only what a group's rows do not share is left to follow from time."""
    scores = scores if groups is None else scores.within(numbered(groups[some]))
    others = sorted(
        (key for key in keys if not key.date and key is not owner and key.count >= FEWEST_MOMENTS),
        key=lambda key: -key.next_door,
    )
    coarse = [
        sets.key for sets in found if sets.follow and sets.count >= MANY_VALUES and sets.key is not owner
    ]
    for key in [*(key for key in keys if key.date and key is not owner), *others[:_MOST_TRIED]]:
        if not (key.date or key.next_door > 0) or key.positions is None:
            continue
        times = key.positions[some]
        if (
            groups is not None
            and 2 * (moment := numbered(times) + 1).max() < len(some)
            and intraclass(scores.target, numbered(moment)).mean() < ALIKE / 2
        ):
            continue
        if (
            follows_column(scores.without(key.name), times, key.date)
            and (moments := key.moments()) is not None
        ):
            return key.name, moments
    for key in sorted((key for key in keys if key.whole and key is not owner), key=lambda key: -key.shared)[
        :_MOST_TRIED
    ]:
        if (
            key.shared > 0
            and key.positions is not None
            and move_together(scores.without(key.name), numbered(numbered(key.positions[some])))
            and in_panel(key, keys)
        ):
            coarse.append(key)
    return next(((key.name, moments) for key in coarse if (moments := key.moments()) is not None), None)


def _by_file(
    table: Table, rows: Ints, scores: Scores, some: Ints, is_sorted: bool, groups: Ints | None
) -> bool:
    """A sample of a long table shows a slow drift, and a stretch of it a short memory."""
    if groups is not None and 2 * np.count_nonzero(np.diff(groups)) <= table.rows:
        return False  # Neighbours are of one group.
    views = [(scores, some)]
    if len(some) < len(rows):
        stretch = rows[(len(rows) - _SAMPLE) // 2 :][:_SAMPLE]
        views.append((scores_of(table, stretch), stretch))
    return any(
        follows_file(seen if groups is None else seen.within(numbered(groups[part])), is_sorted)
        for seen, part in views
    )


def _joined(groups: Ints, repeated: Ints | None) -> Ints | None:
    """Copies within a group add nothing, and copies that chain most groups into one are no copies."""
    joined = groups if repeated is None else merged(groups, repeated)
    return joined if groups.max() / 2 < joined.max() < groups.max() else None


def _of_copies(table: Table, repeated: Ints | None) -> Dependence | None:
    if repeated is None:
        return None
    groups = table.groups
    count = table.rows - repeated.max() - 1 if groups is None else groups.max() - repeated.max()
    unit = "row" if groups is None else "group"
    fact = f"{counted(count, f'{unit} repeats', f'{unit}s repeat')} others, exactly or nearly"
    return Dependence(fact, "copies stay on one side of every split", groups=repeated, copies=groups is None)
