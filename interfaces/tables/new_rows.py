"""Rows to predict, coded as the table that a model learned from was."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...selection.arrays import Floats
from ...selection.data.table import Table
from ...selection.errors import InputError
from ..text import find_name
from .dataframes import as_features, encode, finite, take
from .reading import about
from .reading.cells import Typist, interpret_text
from .reading.grid import Grid, is_text
from .reading.options import ReadOptions


def coded(X: Any, schema: Table) -> Floats:
    """X has the schema's columns, in order. A category that the schema lacks is missing, and so is infinity."""
    X, numeric = as_features(X), np.flatnonzero(schema.arity == 0)
    if isinstance(X, pd.DataFrame):
        numbers, _, complaints = interpret_text(take(X, columns=numeric))
        for complaint in complaints.values():
            raise InputError(complaint)
        X = X.copy(deep=False)
        for place, (_, column) in zip(numeric, numbers.items(), strict=True):
            X.isetitem(place, column)
    return encode(finite(X, schema.names)[0], schema)


def coded_file(path: Path, grid: Grid, options: ReadOptions, schema: Table) -> Floats:
    """The same for a file's cells. Its nominal columns are never read as numbers, whatever these rows hold."""
    with about(path):
        names = grid.names
        wanted = [find_name(name, names, hint=" The model needs it.") for name in schema.names]
        # Other columns of text may show which decimal mark the file uses.
        needed = set(wanted)
        grid = grid.only([p for p, name in enumerate(names) if name in needed or is_text(grid.columns[p])])
        columns = dict(zip(grid.names, grid.columns, strict=True))
        raw = {name: columns[name] for name, arity in zip(wanted, schema.arity, strict=True) if arity}
        typist = Typist(grid, options)
        typed = typist.columns(list(columns), set()) | {
            name: cells.to_pandas().array for name, cells in raw.items() if is_text(cells)
        }
        for name in (name for name in wanted if name in typist.complaints and name not in raw):
            raise InputError(typist.complaints[name])
        frame = pd.DataFrame({name: typed[name] for name in wanted})
        try:
            return encode(finite(frame, wanted)[0], schema)
        except InputError as error:
            raise InputError(" ".join([str(error), *typist.notes])) from error
