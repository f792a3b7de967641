"""Later rows, coded as the table that a model learned from was, with lines on the values that could not be used."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from ....selection.arrays import Floats, Masks
from ....selection.errors import InputError
from ...text import counted, listed, printable, quoted
from ..dataframes import as_numbers, copy_numbers, label, numeric_columns
from ..reading.grid import Grid, dense, is_text
from . import Column, Schema
from .files import places_in
from .values import Context, absent_numbers, is_far, values_of

_MOST_NOTES = 20
_HELD = {"number": "numbers", "date": "dates", "duration": "times or durations"}


class Rows(NamedTuple):
    values: Floats  # Rows x columns, as a Table holds them.
    notes: list[str]


class _Read(NamedTuple):
    """One column."""

    numbers: Floats
    cells: Any = None  # These two are given only if some of the cells could not be used.
    unusable: Masks | None = None
    remark: str = ""


def rows_of(X: Any, schema: Schema) -> Rows:
    """X is a DataFrame, an array or a sparse matrix that has the schema's features, in order."""
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X.toarray() if sparse.issparse(X) else X)
    columns, context = schema.features, Context(schema.missing)
    if frame.shape[1] != len(columns):
        raise InputError(f"X has {frame.shape[1]} features, and {len(columns)} are expected.")
    plain = numeric_columns(frame) & np.array([column.form.kind == "number" for column in columns])
    values = np.empty(frame.shape)
    copy_numbers(frame, np.flatnonzero(plain), values)
    reads = (
        _of_numbers(values[:, place], column, context)
        if plain[place]
        else _read(frame.iloc[:, place], column, context)
        for place, column in enumerate(columns)
    )
    return _gathered(reads, columns, frame.index, values)


def rows_in(grid: Grid, schema: Schema, columns: Sequence[Column] = (), decimal: str | None = None) -> Rows:
    """From what `later_grid` gave: the schema's features, or else some `columns`, such as its target."""
    columns, names, ours = columns or schema.features, grid.names, schema.layout.delimiter
    foreign = None not in (grid.delimiter, ours) and grid.delimiter != ours
    context = Context(schema.missing, decimal, grid.delimiter, foreign)
    reads = (
        _read(cells_in(grid, place), column, replace(context, labels=grid.labels.get(names[place], {})))
        for column, place in zip(columns, places_in(grid, [column.name for column in columns]), strict=True)
    )
    return _gathered(reads, columns, grid.rows, np.empty((len(grid.rows), len(columns))))


def cells_in(grid: Grid, place: int) -> pd.Series:
    """Each with its own type. A word in a sheet's column does not make text of the numbers there."""
    cells = dense(grid.columns[place])
    if grid.native is not None and is_text(cells):
        return pd.Series([grid.native[place][row - 1] for row in grid.rows], dtype=object)
    if is_text(cells):
        return cells.dictionary_encode().to_pandas()
    if pa.types.is_nested(cells.type):
        return cells.to_pandas().map(str, na_action="ignore")
    return cells.to_pandas(date_as_object=False, integer_object_nulls=True)


def _read(cells: pd.Series, column: Column, context: Context) -> _Read:
    if cells.dtype.kind == "c":
        raise InputError(f"Complex data not supported: {quoted(column.name)} holds complex numbers.")
    if cells.dtype.kind in {"number": "iuf", "date": "M", "duration": "m"}.get(column.form.kind, ""):
        return _of_numbers(as_numbers(cells), column, context)
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError:  # Cells that hold lists.
        codes, distinct = pd.factorize(cells.map(str, na_action="ignore"))
    if not len(distinct):
        return _Read(np.full(len(cells), np.nan))
    numbers, absent, remark = values_of(distinct.tolist(), column, context)
    unusable = ~np.isfinite(numbers) & ~absent
    numbers = np.append(np.where(unusable, np.nan, numbers), np.nan)[codes]
    return _Read(numbers, cells.array, np.append(unusable, False)[codes] if unusable.any() else None, remark)


def _of_numbers(numbers: Floats, column: Column, context: Context) -> _Read:
    if context.missing and column.form.kind == "number":
        numbers = np.where(np.isin(numbers, absent_numbers(column, context.missing)), np.nan, numbers)
    infinite = np.isinf(numbers)
    return (
        _Read(np.where(infinite, np.nan, numbers), numbers.copy(), infinite)
        if infinite.any()
        else _Read(numbers)
    )


def _gathered(reads: Iterable[_Read], columns: Sequence[Column], rows: Any, values: Floats) -> Rows:
    """`rows` are the numbers or labels that the user knows the rows by."""
    notes, noted, empty, refusals = list[str](), [], [], []
    for place, (column, read) in enumerate(zip(columns, reads, strict=True)):
        values[:, place] = read.numbers
        if len(rows) and read.unusable is None and np.isnan(read.numbers).all():
            empty.append(column.name)
        elif own := _notes(column, read, rows):
            refusals += [_refusal(column, read, rows)] if _is_useless(column, read) else []
            noted += [column.name] if len(notes) >= _MOST_NOTES else []
            notes += own if len(notes) < _MOST_NOTES else []
    if refusals:
        raise InputError(" ".join(refusals[:_MOST_NOTES]))
    if noted:
        notes.append(f"There are such values in {listed(noted, most=100)} too.")
    if empty:
        notes.append(f"No row has a value of {listed(empty, 'or', most=100)}.")
    return Rows(values, list(map(printable, notes)))


def _notes(column: Column, read: _Read, rows: Any) -> list[str]:
    notes, start = [read.remark] if read.remark else [], f"In {quoted(column.name)},"
    if read.unusable is not None:
        count, first = int(read.unusable.sum()), int(read.unusable.argmax())
        why = "that training never saw" if column.nominal else f"that cannot be read as {_held(column)}"
        notes.append(
            f"{start} {counted(count, 'value')} {why} {'counts' if count == 1 else 'count'} as missing: "
            f"row {rows[first]} has {quoted(label(read.cells[first]))}."
        )
    if (far := is_far(read.numbers, column) | _is_wild(read.numbers, column)).any():
        count, first = int(far.sum()), int(far.argmax())
        notes.append(
            f"{start} {counted(count, 'value')} {'lies' if count == 1 else 'lie'} far outside the training range, "
            f"{_span(column)}: row {rows[first]} has {_shown(read.numbers[first], column)}."
        )
    return notes


def _is_useless(column: Column, read: _Read) -> bool:
    """Whether it has several values, and none that can be used. One new category in every row may be right."""
    known = read.numbers[~np.isnan(read.numbers)]
    if column.open or not _is_wild(known, column).all() or (len(known) and column.form.kind == "date"):
        return False
    unusable = [] if read.unusable is None else [label(cell) for cell in read.cells[read.unusable]]
    return len(np.unique(known)) + len(set(unusable) if column.nominal else unusable) > 1


def _refusal(column: Column, read: _Read, rows: Any) -> str:
    if read.unusable is None:
        first = int(np.isnan(read.numbers).argmin())
        found = _shown(read.numbers[first], column)
    else:
        first = int(read.unusable.argmax())
        found = quoted(label(read.cells[first]))
    held = listed(column.categories) if column.nominal else f"{_held(column)}, {_span(column)},"
    return (
        f"{quoted(column.name)} held {held} in training, and none of its values here can be used: row {rows[first]} "
        f"has {found}. Write them as they were then."
    )


def _is_wild(numbers: Floats, column: Column) -> Masks:
    low, high = column.fences
    return (numbers < (-np.inf if low is None else low)) | (numbers > (np.inf if high is None else high))


def _held(column: Column) -> str:
    orders = {"dmy": " with the day first", "mdy": " with the month first", "ymd": " with the year first"}
    unit = column.form.unit and f" of {quoted(column.form.unit)}"
    return _HELD[column.form.kind] + orders.get(column.form.order or "", unit)


def _span(column: Column) -> str:
    return " to ".join(_shown(end, column) for end in column.range) if column.range else "all missing"


def _shown(number: float, column: Column) -> str:
    return str(np.datetime64(int(number // 1), "D")) if column.form.kind == "date" else f"{number:.8g}"
