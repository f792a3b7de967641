"""From a file to the table that a command searches, with the lines that say how it was read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from .frames import finite, to_table
from .quoting import counted, find_name, listed, printable, quoted
from .reading import about, read_contents
from .reading.options import ReadOptions
from .selection.arrays import Floats
from .selection.errors import InputError
from .selection.table import Table
from .vetting import vet


@dataclass(frozen=True)
class Roles:
    """What the user says each column is for, with names as they were typed."""

    target: str | None = None
    regression: bool | None = None
    groups: str | None = None
    time: str | None = None
    ignore: Sequence[str] = ()
    restore: Sequence[str] = ()
    keep: Sequence[str] = ()
    together: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Loaded:
    table: Table
    notes: tuple[str, ...]
    keep: tuple[str, ...] = ()  # These two hold names as the table spells them.
    together: tuple[tuple[str, ...], ...] = ()
    times: Floats | None = None  # Of the rows, which are then in this order.
    aside: tuple[str, ...] = ()


def load(path: Path, options: ReadOptions, roles: Roles, own_estimator: bool = False) -> Loaded:
    X, y, remarks, complaints = read_contents(path, roles.target, options)
    names = list(X.columns)

    def find(typed: str) -> str:
        name = find_name(typed, [*names, y.name])
        if name == y.name:
            raise InputError(f"{quoted(name)} is the target, so it cannot have another role. See --target.")
        return name

    with about(path):
        keep, ignored = tuple(map(find, roles.keep)), list(map(find, roles.ignore))
        together = tuple(tuple(map(find, bundle)) for bundle in roles.together)
        spared = {*keep, *map(find, roles.restore), *(name for bundle in together for name in bundle)}
        if both := sorted(spared.intersection(ignored)):
            raise InputError(f"{quoted(both[0])} is both ignored and asked for.")
        group, time = (name and find(name) for name in (roles.groups, roles.time))
        unused = {*ignored, *({group, time} - spared)}
        for name, complaint in complaints.items():
            if name not in unused or name == time:
                raise InputError(complaint)
        times = None
        if time:
            X = X.sort_values(time, kind="stable")
            y, times = y.loc[X.index], _times(X[time])
        groups = X[group].copy() if group else None
        used = [name for name in names if name not in unused]
        X, infinite = finite(X if used == names else X[used], used)
        whole = to_table(X, y, groups, regression=roles.regression)
        dates = {name for name, kind in X.dtypes.items() if kind.kind == "M"}
        del X  # Setting columns aside makes another copy.
        vetted = vet(whole, spared, own_estimator=own_estimator)
    notes = [
        _shape(path, vetted.table, dates),
        _target(vetted.table, y, roles),
        *remarks,
        *infinite,
        *([f"Ignored: {listed(ignored)}."] if ignored else []),
        *(
            [f"Rows stay together in {counted(groups.nunique(), 'group')} by {quoted(group)}."]
            if groups is not None
            else []
        ),
        *([" ".join([*vetted.aside_notes, "--restore brings one back."])] if vetted.aside else []),
        *vetted.cautions,
    ]
    return Loaded(vetted.table, tuple(map(printable, notes)), keep, together, times, tuple(vetted.aside))


def _times(column: pd.Series) -> Floats:
    if column.dtype.kind not in "iufmM" or column.isna().any():
        raise InputError(
            f"{quoted(column.name)} must have a number, or a date such as 2024-01-31, in every row."
        )
    return pd.factorize(column)[0].astype(float)


def _shape(path: Path, table: Table, dates: set[str]) -> str:
    nominal, dated = int(np.count_nonzero(table.arity)), len(dates.intersection(table.names))
    kinds = {"numeric": table.features - nominal - dated, "nominal": nominal, "of dates": dated}
    described = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    missing = int(np.count_nonzero(np.isnan(table.values)))
    gaps = f", {counted(missing, 'missing cell')}" if missing else ""
    return f"{path.name}: {counted(table.rows, 'row')}, {counted(table.features, 'feature')} ({described}){gaps}."


def _target(table: Table, y: pd.Series, roles: Roles) -> str:
    which = f"Target {quoted(y.name)}" + ("" if roles.target else " (the last column)")
    guessed = roles.regression is None and y.dtype.kind in "iuf" and y.nunique() > 2
    if table.regression:
        hint = " If its numbers are classes, add --task classification." if guessed else ""
        return f"{which}: regression, from {table.target.min():g} to {table.target.max():g}.{hint}"
    counts = np.bincount(table.target)
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shown = ", ".join(f"{quoted(table.classes[c])} {counts[c]:,}" for c in order[:5]) + (
        "..." if len(order) > 5 else ""
    )
    hint = " If it is a quantity, add --task regression." if guessed else ""
    return f"{which}: {counted(len(order), 'class', 'classes')} ({shown}).{hint}"
