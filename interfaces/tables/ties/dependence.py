"""What ties a table's rows together, when the user has not said: time, a shared label, or copies."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from ....selection.arrays import Ints
from ....selection.data.table import Table
from ...text import counted, quoted
from ..column_checks import names_an_owner
from .copies import copies, merged
from .keys import MANY_VALUES, Key, glance, in_panel
from .scores import numbered
from .series import is_series, time_column
from .sets import Sets, sets_by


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
    seen = glance(table, rows, given, dates)
    found = [sets for key in seen.labels() if (sets := sets_by(key, seen.keys, table, rows))]
    owner, named = _owner(seen.keys, found, spared) if table.groups is None else (None, False)
    groups = table.groups if owner is None else _groups(owner)
    time, moments = (None if timed else time_column(seen, found, owner, groups)) or (None, None)
    # A user who spares the column of owners has said that an owner's rows, which may lie together, are not tied.
    overruled = any(sets.key.name in spared and not sets.follow for sets in found)
    if not (timed or time or overruled) and is_series(table, rows, seen, groups):
        moments = np.arange(table.rows)

    facts, remedies, columns = [], [], []
    if owner is not None and groups is not None:
        joined = _joined(groups, repeated)
        groups = groups if joined is None else joined
        facts.append(f"share values of {quoted(owner.name)}")
        remedies.append(f"stay together, in {counted(groups.max() + 1, 'group')}")
        # A number may be a measurement that is taken once for each person.
        columns += [owner.name] if named or owner.nominal else []
    if moments is not None:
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
