"""From a file to the table that a command searches, with the lines that say how it was read."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec.structs import replace as amended

from ...selection.data.table import Table
from ...selection.learners import Learner
from ..text import counted, printable, quoted, tidy
from .preparation import Level, Note, Prepared, Roles, prepare
from .reading import about, read_contents
from .reading.dates import dates
from .reading.forms import Form
from .reading.options import ReadOptions


def load(path: Path, options: ReadOptions, roles: Roles, learner: Learner) -> Prepared:
    X, y, remarks, complaints, weight, numbers, conventions = read_contents(path, roles.target, options)
    roles = replace(roles, weight=roles.weight or (weight if weight not in roles.ignore else None))
    named = chain(roles.ignore, roles.restore, roles.keep, roles.only, *roles.together)
    if numbers and numbers not in {
        str(name).lower()
        for name in (*named, roles.groups, roles.time, roles.weight, roles.event, roles.exposure)
    }:
        roles = replace(roles, ignore=[*roles.ignore, numbers])
        remarks.append(
            f"{quoted(numbers)} has no name and numbers the rows, so it is ignored. --restore brings it back."
        )
    if roles.time:
        conventions = amended(conventions, forms=conventions.forms | _read_as_dates(X, roles.time))
    handed = [X]  # With no reference left here, the preparation can free it once it has a copy.
    del X
    with about(path):
        prepared = prepare(
            handed.pop(), y, roles, learner, _as_option, complaints=complaints, conventions=conventions
        )
    target, *others = prepared.notes
    shape = Note(printable(_shape(path, prepared.table, set(prepared.dates))), Level.DETAIL)
    return replace(
        prepared, notes=(shape, target, *(Note(printable(r), Level.WARNING) for r in remarks), *others)
    )


def _read_as_dates(X: pd.DataFrame, typed: str) -> dict[str, Form]:
    """A format with types may store as text the column that the user says is the time."""
    forms = {}
    for name in (
        name for name in X if name.casefold() == tidy(typed).casefold() and X[name].dtype == "category"
    ):
        labels = X[name].cat
        if found := dates(name, list(map(str, labels.categories)), []):
            moments, forms[name] = found
            X[name] = np.append(moments, np.datetime64("NaT"))[labels.codes]
    return forms


def _as_option(name: str, value: str) -> str:
    return f"--{name.replace('_', '-')} {value.removeprefix('True')}".strip()


def _shape(path: Path, table: Table, dated_names: set[str]) -> str:
    nominal, dated = int(np.count_nonzero(table.arity)), len(dated_names.intersection(table.names))
    kinds = {"numeric": table.features - nominal - dated, "nominal": nominal, "of dates": dated}
    described = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    parts = [table.values.data] if table.sparse else getattr(table.values, "arrays", [table.values])
    missing = sum(int(np.count_nonzero(np.isnan(cells))) for cells in parts)
    gaps = f", {counted(missing, 'missing cell')}" if missing else ""
    return f"{path.name}: {counted(table.rows, 'row')}, {counted(table.features, 'feature')} ({described}){gaps}."
