"""A file's cells under their names, before any text is taken for a number or a date."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ....selection.arrays import Ints
from ...text import tidy
from .formulas import unguarded

# The names of the only columns that a caller will use, or None for all. A reader may leave the others as nulls.
Wanted = Collection[str] | None


@dataclass
class Grid:
    header: list[str]  # As the file spells it. A column may have no name, or another's.
    columns: list[Any]  # Arrow arrays, or pandas' sparse ones.
    rows: Ints  # The number that the file's owner knows each row by.
    notes: list[str] = field(default_factory=list)
    delimiter: str | None = None
    encoding: str | None = None
    native: Sequence[Sequence[Any]] | None = None  # A workbook's own columns, whole, from its first row.
    sheet: str | None = None
    typed: bool = False  # Whether the format says what is text. If not, strings are still to be interpreted.
    mark: str | None = None  # The decimal mark that the first rows show.
    above: Sequence[Sequence[str]] = ()  # Skipped rows that say something of each column, such as its unit.
    subheads: bool = False  # Whether some of those were under the names.
    weight: str | None = None  # The column that the format declares to hold the weights of rows.
    # What the format declares of a column, by its name: the label of each code, and the pattern of its dates.
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    patterns: dict[str, str] = field(default_factory=dict)
    in_file: Sequence[bool] = ()  # For each of the file's columns, whether it is here. Empty if all are.

    @property
    def names(self) -> list[str]:
        return unique_names(self.header)

    def only(self, places: Sequence[int]) -> "Grid":
        """Some columns, dense. One whose name is made up, or told from another's by a number, takes that name."""
        names = self.names
        return replace(
            self,
            header=[
                self.header[p] if unguarded(tidy(self.header[p])) == names[p] else names[p] for p in places
            ],
            columns=[dense(self.columns[p]) for p in places],
            native=self.native and [self.native[p] for p in places],
            above=(),
        )


def unique_names(header: Sequence[str]) -> list[str]:
    """One for each column, and no two alike."""
    given = [unguarded(tidy(name)) for name in header]
    taken, names, copies = set(given), {}, dict.fromkeys(given, 1)
    for place, name in enumerate(given):
        unique = name or f"column_{place + 1}"
        while unique in names or (unique != name and unique in taken):
            copies[name] += 1
            unique = f"{name or 'column'}_{copies[name]}"
        names[unique] = place
    return list(names)


def unwanted(header: Sequence[str], wanted: Wanted) -> set[int]:
    """The places of the columns that need not be read."""
    if wanted is None:
        return set()
    return {place for place, name in enumerate(header) if name.strip()} - named(header, wanted)


def named(header: Sequence[str], names: Collection[str]) -> set[int]:
    """The places of the columns that have those names, in any letter case."""
    keys = {tidy(name).casefold() for name in names}
    return {place for place, name in enumerate(unique_names(header)) if name.casefold() in keys}


def is_sparse(column: Any) -> bool:
    return isinstance(column, pd.arrays.SparseArray)


def dense(column: Any) -> Any:
    return pa.array(column.to_dense(), from_pandas=True) if is_sparse(column) else column


def sparse_columns(matrix: Any) -> list[Any]:
    columns = [column.array for _, column in pd.DataFrame.sparse.from_spmatrix(matrix).items()]
    for column in columns:
        if column.fill_value != 0:  # Releases of pandas differ in this.
            column.fill_value = 0.0
    return columns


def is_text(column: Any) -> bool:
    return not is_sparse(column) and column.type in (pa.string(), pa.large_string())


def filled(column: Any) -> np.ndarray:
    cells = pc.not_equal(pc.utf8_trim_whitespace(column), "") if is_text(column) else pc.is_valid(column)
    return np.asarray(cells.fill_null(False))
