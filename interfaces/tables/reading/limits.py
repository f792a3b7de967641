"""The largest tables that Skerry reads."""

from ....selection.errors import InputError

BYTES = 8 * 2**30  # Of a file, unpacked.
TABLE_BYTES = 4 * 2**30  # Of its table, in its own types.
WHOLE_BYTES = 2**30  # Of what cannot be read in pieces: a workbook, a pipe, or one column of text.
LINE_BYTES = 2**26
ROWS = 10_000_000
COLUMNS = 250_000
CELLS = 1_000_000_000
SPARSE_CELLS = 100_000_000  # Those that a sparse file spells out.
WHOLE_CELLS = 50_000_000  # A sheet, or a table to be turned, is held whole before its numbers are read.
CLASSES = 1_000


def check_bytes(count: float, limit: int, holder: str = "It") -> None:
    if count > limit:
        raise InputError(
            f"{holder} holds over {limit / 2**20:,.0f} MiB, which is the limit. Use a part of the table."
        )


def check_count(count: float, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"It has over {limit:,} {what}, which is the limit. Use a part of the table.")


def check_shape(rows: float, columns: int, cells: int | None = None) -> None:
    check_count(columns, COLUMNS, "columns")
    check_count(rows, ROWS, "rows")
    check_count(rows * columns, cells or CELLS, "cells")


def check_table(rows: float, columns: int, size: float) -> None:
    check_shape(rows, columns)
    check_bytes(size, TABLE_BYTES, "Its table")
