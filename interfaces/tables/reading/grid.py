"""A file's cells under their names, before any text is taken for a number or a date."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....selection.arrays import Ints
from ...text import quoted, tidy

_TOTAL = re.compile(r"((grand |sub)?totals?|totale|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


@dataclass
class Grid:
    header: list[str]  # As the file spells it. A column may have no name, or another's.
    columns: list[Any]  # Arrow arrays. Only those of strings are still to be interpreted.
    rows: Ints  # The number that the file's owner knows each row by.
    notes: list[str] = field(default_factory=list)
    delimiter: str | None = None
    encoding: str | None = None
    native: Sequence[Sequence[Any]] | None = None  # A workbook's own columns, whole, from its first row.

    @property
    def names(self) -> list[str]:
        """One for each column, and no two alike."""
        given = [tidy(name) for name in self.header]
        taken, names, copies = set(given), {}, dict.fromkeys(given, 1)
        for place, name in enumerate(given):
            unique = name or f"column_{place + 1}"
            while unique in names or (unique != name and unique in taken):
                copies[name] += 1
                unique = f"{name or 'column'}_{copies[name]}"
            names[unique] = place
        return list(names)

    def only(self, places: Sequence[int]) -> "Grid":
        """Some columns. One whose name is made up, or told from another's by a number, takes that name."""
        names = self.names
        return replace(
            self,
            header=[self.header[p] if tidy(self.header[p]) == names[p] else names[p] for p in places],
            columns=[self.columns[p] for p in places],
            native=self.native and [self.native[p] for p in places],
        )

    def trim(self) -> None:
        """Remove what a spreadsheet leaves around a table: empty rows and columns, and a row of totals."""
        used = [p for p, name in enumerate(self.header) if name.strip() or _filled(self.columns[p]).any()]
        self.header, self.columns = [self.header[p] for p in used], [self.columns[p] for p in used]
        if self.native is not None:
            self.native = [self.native[p] for p in used]
        filled = np.zeros(len(self.rows), dtype=bool)
        for column in self.columns:
            filled |= _filled(column)
            if filled.all():
                break
        kept = np.flatnonzero(filled)
        if len(kept) and (word := self._total(int(kept[-1]))):
            self.notes.append(f"Row {self.rows[kept[-1]]} starts with {quoted(word)}, and is left out.")
            kept = kept[:-1]
        if len(kept) < len(self.rows):
            self.rows, indices = self.rows[kept], pa.array(kept)
            for place, column in enumerate(self.columns):
                self.columns[place] = column.take(indices)

    def _total(self, row: int) -> str | None:
        for column in self.columns:
            cell = column[row].as_py()
            if cell is not None and cell != "":
                named = isinstance(cell, str) and _TOTAL.fullmatch(cell.strip())
                return cell if named and pc.sum(pc.equal(column, cell)).as_py() == 1 else None
        return None


def is_text(column: Any) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _filled(column: Any) -> np.ndarray:
    filled = pc.not_equal(pc.utf8_trim_whitespace(column), "") if is_text(column) else pc.is_valid(column)
    return np.asarray(filled.fill_null(False))
