"""Excel and OpenDocument workbooks."""

import datetime
import io
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .....selection.errors import InputError
from ....text import find_name, listed, quoted
from ...dataframes import label
from .. import limits
from ..grid import Grid, is_text
from ..layout.header import HEAD, find_header
from ..layout.margins import Sieve, trim_columns
from ..options import ReadOptions
from ..source import Source

# A cell that is only formatted has nothing inside its element.
_CELL_WITH_VALUE = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*+(?<!/)>(?!</)')
_MOST_DAYS = 693_594  # Back to the year 1.


def visible_sheets(source: Source) -> list[str]:
    if not source.is_workbook:
        return []
    with _opened(source) as book:
        return _visible(book)


def read_workbook(source: Source, options: ReadOptions) -> Grid:
    with _opened(source, check=True) as book:
        sheet, notes = _sheet(book, options.sheet)
        if sheet.end:
            limits.check_shape(sheet.end[0] + 1, sheet.end[1] + 1, limits.WHOLE_CELLS)
        rows = sheet.to_python(skip_empty_area=False)
        if source.start.startswith(b"PK") and any(datetime.time in map(type, row) for row in rows):
            _restore_early_dates(rows, source, sheet.name)
    top = find_header(
        [[label(cell) for cell in row] for row in rows[: HEAD + (options.header or 0)]], options
    )
    native, sieve = list(zip(*rows, strict=True)), Sieve(top)
    columns, numbers = [_column(cells[top.count :]) for cells in native], np.arange(top.count, len(rows)) + 1
    if len(kept := sieve.kept(columns, numbers, {}, last=True)) < len(numbers):
        numbers = numbers[kept]
        # Without the notes that stood in it, a column may be one of numbers.
        columns = [
            _column([cells[number - 1] for number in numbers]) if is_text(column) else column.take(kept)
            for column, cells in zip(columns, native, strict=True)
        ]
    grid = Grid(
        top.header,
        columns,
        numbers,
        notes + top.notes + sieve.notes,
        native=native,
        sheet=sheet.name,
        above=top.above,
        subheads=len(top.headings) > 1,
    )
    trim_columns(grid, options)
    return grid


@contextmanager
def _opened(source: Source, check: bool = False) -> Iterator[CalamineWorkbook]:
    try:
        with source.seekable() as stream:
            if check and source.start.startswith(b"PK"):
                _check_size(stream)
            stream.seek(0)
            yield CalamineWorkbook.from_filelike(stream)
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"It cannot be read as a workbook: {error}.") from error


def _visible(book: CalamineWorkbook) -> list[str]:
    return [
        about.name
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]


def _check_size(stream: IO[bytes]) -> None:
    """calamine lays a sheet out whole, as far as its last value. The size that a sheet declares counts formats too."""
    with zipfile.ZipFile(stream) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()), limits.WHOLE_BYTES)
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            letters, height, block = {b"A"}, 0, b""
            with archive.open(name) as sheet:
                while more := sheet.read(2**22):
                    block = block[-200:] + more
                    cells = _CELL_WITH_VALUE.findall(block)
                    letters.update(column for column, _ in cells)
                    height = max(height, int(cells[-1][1]) if cells else 0)
            last = max(letters, key=lambda column: (len(column), column))
            width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last)))
            limits.check_count(
                height * width, limits.WHOLE_CELLS, f"cells up to its value in {last.decode()}{height}"
            )


def _restore_early_dates(rows: list[list[Any]], source: Source, name: str) -> None:
    """A date before 1900 is a negative number, of which calamine keeps only the time of day. It gives the number
    itself from a copy of the workbook that has no formats."""
    bare = io.BytesIO()
    with source.seekable() as stream, zipfile.ZipFile(stream) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        from_1904 = re.search(rb'date1904="(1|true)"', archive.read("xl/workbook.xml"))
        with zipfile.ZipFile(bare, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
            for member in (member for member in archive.namelist() if member != "xl/styles.xml"):
                with archive.open(member) as content, copy.open(member, "w") as copied:
                    shutil.copyfileobj(content, copied)
    bare.seek(0)
    sheet = CalamineWorkbook.from_filelike(bare).get_sheet_by_name(name, load_merged_cells=False)
    origin = datetime.datetime(1904, 1, 1) if from_1904 else datetime.datetime(1899, 12, 30)
    for row, numbers in zip(rows, sheet.to_python(skip_empty_area=False), strict=True):
        for place, (cell, days) in enumerate(zip(row, numbers, strict=True)):
            if isinstance(cell, datetime.time) and isinstance(days, int | float) and -_MOST_DAYS < days < 0:
                moment = origin + datetime.timedelta(milliseconds=round(days * 86_400_000))
                # Less than a day is a difference of two times.
                row[place] = moment - origin if days > -1 else moment if days % 1 else moment.date()


def _sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[Any, list[str]]:
    """The sheet asked for, or else the first that is not dwarfed by another, as a sheet of notes is."""
    if wanted is not None:
        return book.get_sheet_by_name(
            find_name(wanted, book.sheet_names, "sheet"), load_merged_cells=False
        ), []
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in _visible(book)]
    sizes = {sheet.name: sheet.height * sheet.width for sheet in sheets if sheet.height}
    if not sizes:
        raise InputError("It is empty.")
    chosen = next(sheet for sheet in sheets if 2 * sizes.get(sheet.name, 0) > max(sizes.values()))
    others = [name for name in sizes if name != chosen.name]
    note = f"This is the sheet {quoted(chosen.name)}. Give --sheet for {listed(others, 'or')}."
    return chosen, [note] if others else []


def _column(cells: Sequence[Any]) -> Any:
    if all(type(cell) in (int, float) or cell == "" for cell in cells):
        return pa.array([None if cell == "" else float(cell) for cell in cells], pa.float64())
    return pa.array(map(label, cells), pa.string(), size=len(cells))
