"""Writes some columns of a file's table to another file, with their values as they were."""

import csv
import datetime
import decimal
import io
import json
import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
import xlsxwriter

from ...agents.files.whole_file import drafted
from ...selection.errors import InputError
from ..text import quoted
from .dataframes import label
from .reading.cells import MISSING, Typist
from .reading.formulas import guarded
from .reading.grid import Grid, is_text
from .reading.options import ReadOptions
from .reading.source import OPENERS

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
# What a number would lose: the zeros of a code such as 007, the digits of a long one, a unit, or a doubt.
_NOT_PLAIN = r"^\s*0\d|^\s*\d{16}|\d.*[^-+\d.,eE\s]|[$€£¥₹]|^\s*-?\d{1,3},\d{3}\s*$"
# Excel has no dates before 1900, and gives that year a 29 February.
_FIRST_EXCEL_MONTH = (1900, 3)
_ARFF_WORD = re.compile(r"[-+.\w]+")
_ARFF_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t"})
_BYTES = (pa.binary(), pa.large_binary())
_DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def check_destination(out: Path, source: Path, force: bool) -> None:
    _writer(out)
    if out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"{out} is the table itself, whose other columns would be lost. Give another --out.")
    if out.suffix.lower() == ".parquet" and source.resolve() in _followed(out).parents:
        raise InputError(f"{out} would be a part of the table itself. Give an --out outside {source}.")
    if (out.exists() and not out.is_file()) or not _followed(out).parent.is_dir():
        raise InputError(f"Cannot write {out}: it must be a file in a folder that exists.")
    if os.path.lexists(out) and not force:
        raise InputError(f"{out} exists. Give another --out, or --force to replace it.")


def write_grid(grid: Grid, places: Sequence[int], out: Path, force: bool, copied: bool = False) -> None:
    """`out`, or the file that it is a link to, appears whole or not at all.

    `copied` says that every cell is the file's own. Those of delimited text then go into delimited text as they are.
    """
    try:
        with drafted(_followed(out)) as draft:
            with OPENERS.get(out.suffix.lower(), open)(draft, "wb") as file:
                _writer(out, copied and bool(grid.delimiter))(grid.only(places), file)
            if not force:
                out.touch(exist_ok=False)
    except OSError as error:
        raise OSError(f"Cannot write {out}: {error.strerror or error}.") from error


def _followed(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _writer(out: Path, verbatim: bool = False) -> Callable[[Grid, IO[bytes]], None]:
    packed = out.suffix.lower() in OPENERS
    match (out.with_suffix("") if packed else out).suffix.lower():
        case ".csv" | ".txt":
            return lambda grid, file: _delimited(
                grid, file, grid.delimiter if grid.delimiter in (";", "|") else ",", verbatim
            )
        case ".tsv":
            return lambda grid, file: _delimited(grid, file, "\t", verbatim)
        case ".arff":
            return _arff
        case ".xlsx" if not packed:
            return _workbook
        case ".parquet" if not packed:
            return _parquet
    raise InputError(f"The name {out.name} must end in .csv, .tsv, .xlsx, .parquet or .arff.")


def _rows(grid: Grid) -> Iterator[Sequence[Any]]:
    if grid.native is not None:
        yield from ([column[row - 1] for column in grid.native] for row in grid.rows)
        return
    for start in range(0, len(grid.rows), 10_000):
        yield from zip(*(_values(column[start : start + 10_000]) for column in grid.columns), strict=True)


def _flat(grid: Grid) -> Grid:
    """For formats with one plain value in a cell. Lists and records become JSON, and far dates text."""

    def flat(name: str, column: Any) -> Any:
        kind = column.type
        if pa.types.is_temporal(kind):
            ends = pc.min_max(column.cast(pa.int64() if kind.bit_width == 64 else pa.int32())).values()
            try:
                pa.array(list(ends)).cast(kind).to_pylist()
            except (OverflowError, ValueError):
                return column.cast(pa.string())
        if not (pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType) or kind in _BYTES):
            return column.cast(pa.float32()) if kind == pa.float16() else column
        try:
            cells = column.to_pylist()
        except (OverflowError, ValueError) as error:
            raise InputError(f"{quoted(name)} cannot be written as text: {error}. Write .parquet.") from error
        spell = partial(json.dumps, ensure_ascii=False, default=str) if pa.types.is_nested(kind) else str
        return pa.array([None if cell is None else spell(cell) for cell in cells], pa.large_string())

    return replace(grid, columns=list(map(flat, grid.header, grid.columns)))


def _values(column: Any) -> list[Any]:
    """A float32 keeps its own few digits: 0.1, and not 0.10000000149011612."""
    return (
        column.cast(pa.string()).cast(pa.float64()) if column.type == pa.float32() else column
    ).to_pylist()


def _delimited(grid: Grid, file: IO[bytes], delimiter: str, verbatim: bool) -> None:
    """In UTF-8. Where the source was in another encoding, a byte-order mark tells Excel of the change."""

    def spelled(cell: Any) -> str:
        return (
            "" if cell is None else guarded(cell) if isinstance(cell, str) and not verbatim else label(cell)
        )

    grid = _flat(grid)
    with io.TextIOWrapper(
        file, "utf-8" if grid.encoding in (None, "utf-8") else "utf-8-sig", newline=""
    ) as text:
        # The csv module quotes a cell with a carriage return only if that is a part of the line end.
        values = (c.unique().dictionary if pa.types.is_dictionary(c.type) else c for c in grid.columns)
        texts = [pa.array(grid.header), *filter(is_text, values)]
        returns = any(pc.any(pc.match_substring(column, "\r")).as_py() for column in texts)
        writer = csv.writer(text, delimiter=delimiter, lineterminator="\r\n" if returns else "\n")
        writer.writerows(map(spelled, row) for row in chain([grid.header], _rows(grid)))


def _workbook(grid: Grid, file: IO[bytes]) -> None:
    if len(grid.rows) >= _SHEET_ROWS or len(grid.columns) > _SHEET_COLUMNS:
        raise InputError("The table is too large for a sheet of Excel. Write .csv or .parquet.")
    grid = _with_types(grid, only_numbers=True) if grid.delimiter else _flat(grid)
    options = {"constant_memory": True, "remove_timezone": True, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": form}) for kind, form in _DATE_FORMATS.items()}

        def write(row: int, place: int, cell: Any) -> int:
            if cell is None or cell == "" or cell != cell:
                return 0
            if isinstance(cell, bool):
                return sheet.write_boolean(row, place, cell)
            if isinstance(cell, decimal.Decimal) and decimal.Decimal(repr(float(cell))) == cell:
                cell = float(cell)
            if isinstance(cell, datetime.date) and (cell.year, cell.month) < _FIRST_EXCEL_MONTH:
                cell = str(cell)
            if isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**15):
                return (
                    sheet.write_number(row, place, _Exact(cell))
                    if math.isfinite(cell)
                    else write(row, place, str(cell))
                )
            form = next((form for kind, form in formats.items() if isinstance(cell, kind)), None)
            # Never `write`, which would make a formula of "=1+1".
            return (
                sheet.write_datetime(row, place, cell, form)
                if form
                else sheet.write_string(row, place, str(cell))
            )

        for row, cells in enumerate(chain([grid.header], _rows(grid))):
            for place, cell in enumerate(cells):
                if write(row, place, cell):
                    raise InputError(
                        f"A cell of {quoted(grid.header[place])} is too long for Excel. Write .csv."
                    )


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return label(float(self))


def _parquet(grid: Grid, file: IO[bytes]) -> None:
    pyarrow.parquet.write_table(pa.table(_with_types(grid).columns, names=grid.names), file)


def _arff(grid: Grid, file: IO[bytes]) -> None:
    def kind(column: Any) -> str:
        numeric = (
            pa.types.is_floating,
            pa.types.is_integer,
            pa.types.is_decimal,
            pa.types.is_duration,
            pa.types.is_time,
        )
        if any(is_kind(column.type) for is_kind in numeric):
            return "NUMERIC"
        if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
            return 'DATE "yyyy-MM-dd HH:mm:ss.SSS"'
        values = (
            column.unique().dictionary if pa.types.is_dictionary(column.type) else column.unique().drop_null()
        )
        return f"{{{','.join(map(_arff_value, values.to_pylist()))}}}" if len(values) else "STRING"

    grid = _flat(_with_types(grid))
    with io.TextIOWrapper(file, "utf-8", newline="") as text:
        text.write("@RELATION selected\n\n")
        for name, column in zip(grid.names, grid.columns, strict=True):
            text.write(f"@ATTRIBUTE {_arff_value(name)} {kind(column)}\n")
        text.write("\n@DATA\n")
        text.writelines(",".join(map(_arff_value, row)) + "\n" for row in _rows(grid))


def _arff_value(cell: Any) -> str:
    if cell is None or cell != cell:
        return "?"
    if isinstance(cell, datetime.time | datetime.timedelta):  # ARFF has no such types, so they count seconds.
        cell = pd.Timedelta(str(cell) if isinstance(cell, datetime.time) else cell).total_seconds()
    if isinstance(cell, datetime.date):
        moment = pd.Timestamp(cell)
        cell = (moment.tz_convert(None) if moment.tz else moment).isoformat(" ", "milliseconds")
    text = label(cell).replace("inf", "Infinity") if isinstance(cell, float) else label(cell)
    return text if _ARFF_WORD.fullmatch(text) else f"'{text.translate(_ARFF_ESCAPES)}'"


def _with_types(grid: Grid, only_numbers: bool = False) -> Grid:
    """For formats with types, where text is never read again. Plain numbers, dates and missing cells become such, and
    all else stays text."""
    if grid.typed:
        return grid
    typed = Typist(copy := grid.only(range(len(grid.columns))), ReadOptions()).columns(grid.names, set())
    for place, (column, values) in enumerate(zip(grid.columns, typed.values(), strict=True)):
        if is_text(column):
            plain = (
                values.dtype.kind in "if" and not pc.any(pc.match_substring_regex(column, _NOT_PLAIN)).as_py()
            )
            if plain or (values.dtype.kind in "mM" and not only_numbers):
                column = pa.array(values, from_pandas=True)
            elif not only_numbers:
                column = pc.if_else(
                    pc.is_in(pc.utf8_trim_whitespace(column), pa.array(MISSING)), None, column
                )
        copy.columns[place] = column
    return replace(copy, native=None)
