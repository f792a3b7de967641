"""From a file to the table that a command searches, with the lines that say how it was read."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...selection.data.table import Table
from ...selection.learners import Learner
from ..text import counted, printable
from .preparation import Level, Note, Prepared, Roles, prepare
from .reading import about, read_contents
from .reading.options import ReadOptions


def load(path: Path, options: ReadOptions, roles: Roles, learner: Learner) -> Prepared:
    X, y, remarks, complaints = read_contents(path, roles.target, options)
    dates = {name for name, kind in X.dtypes.items() if kind.kind == "M"}
    handed = [X]  # With no reference left here, the preparation can free it once it has a copy.
    del X
    with about(path):
        prepared = prepare(handed.pop(), y, roles, learner, _as_option, complaints=complaints)
    target, *others = prepared.notes
    shape = Note(printable(_shape(path, prepared.table, dates)), Level.DETAIL)
    return replace(
        prepared, notes=(shape, target, *(Note(printable(r), Level.WARNING) for r in remarks), *others)
    )


def _as_option(name: str, value: str) -> str:
    return f"--{name.replace('_', '-')} {value.removeprefix('True')}".strip()


def _shape(path: Path, table: Table, dates: set[str]) -> str:
    nominal, dated = int(np.count_nonzero(table.arity)), len(dates.intersection(table.names))
    kinds = {"numeric": table.features - nominal - dated, "nominal": nominal, "of dates": dated}
    described = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items() if count)
    missing = int(np.count_nonzero(np.isnan(table.values)))
    gaps = f", {counted(missing, 'missing cell')}" if missing else ""
    return f"{path.name}: {counted(table.rows, 'row')}, {counted(table.features, 'feature')} ({described}){gaps}."
