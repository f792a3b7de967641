"""The largest tables that Skerry reads."""

from ....selection.errors import InputError

BYTES = 2**30  # Of a file, unpacked.
ROWS = 5_000_000
COLUMNS = 100_000
CELLS = 200_000_000
WORKBOOK_CELLS = 50_000_000  # A sheet is held whole, at 32 bytes a cell, before it is read.
CLASSES = 1_000


def check_bytes(count: int) -> None:
    if count > BYTES:
        raise InputError(
            f"It holds over {BYTES / 2**20:,.0f} MiB, which is the limit. Use a sample of its rows."
        )


def check_shape(rows: int, columns: int, cells: int | None = None) -> None:
    sizes = (("columns", columns, COLUMNS), ("rows", rows, ROWS), ("cells", rows * columns, cells or CELLS))
    for what, count, limit in sizes:
        if count > limit:
            raise InputError(f"It has over {limit:,} {what}, which is the limit. Use a part of the table.")
