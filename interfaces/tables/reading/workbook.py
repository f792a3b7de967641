"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ....selection.errors import InputError
from ...text import find_name, listed, quoted
from ..dataframes import label
from . import limits
from .grid import Grid
from .header import HEAD, find_header
from .options import ReadOptions

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')


def read_workbook(data: bytes, options: ReadOptions) -> Grid:
    try:
        _check_size(data)
        sheet, notes = _sheet(CalamineWorkbook.from_filelike(io.BytesIO(data)), options.sheet)
        limits.check_shape(sheet.total_height, sheet.total_width, limits.WORKBOOK_CELLS)
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"It cannot be read as a workbook: {error}.") from error
    head = [[label(cell) for cell in row] for row in rows[: HEAD + (options.header or 0)]]
    header, skipped, more = find_header(head, options.header)
    native = list(zip(*rows, strict=True))
    columns = [_column(cells[skipped:]) for cells in native]
    return Grid(header, columns, np.arange(skipped, len(rows)) + 1, notes + more, native=native)


def _check_size(data: bytes) -> None:
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and (
                last := _LAST_CELL.search(archive.open(name).read(4096))
            ):
                width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last[1])))
                limits.check_shape(int(last[2]), width, limits.WORKBOOK_CELLS)


def _sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[Any, list[str]]:
    """The sheet asked for, or else the first that is not dwarfed by another, as a sheet of notes is."""
    if wanted is not None:
        return book.get_sheet_by_name(
            find_name(wanted, book.sheet_names, "sheet"), load_merged_cells=False
        ), []
    sheets = [
        book.get_sheet_by_name(about.name, load_merged_cells=False)
        for about in book.sheets_metadata
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
    ]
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
