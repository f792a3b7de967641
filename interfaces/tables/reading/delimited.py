"""CSV and its relatives. Arrow reads a regular file; the csv module reads the rest, and finds their faults."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ....selection.errors import InputError
from ...text import counted, quoted
from . import limits
from .cells import MISSING
from .grid import Grid
from .header import HEAD, find_header
from .options import ReadOptions
from .source import text_lines

_DELIMITERS = "\t;,|"  # Of two that fit equally well, the earlier wins: a comma may be a decimal one.
# Up to 15 digits before the point, so that no long identifier is rounded on its way through a float.
_PLAIN_NUMBER = re.compile(r" *[-+]?(\d{1,15}(\.\d*)?|\.\d+)([eE][-+]?\d+)? *", re.ASCII)
_MARKUP = re.compile(r'\s*(\[?\s*\{\s*"|[\[{]\s*$|<(\?xml|!doctype|html|table)\b)', re.IGNORECASE)
_COMMA_NUMBER = re.compile(r"\d,\d")


def read_delimited(data: bytes, encoding: str, options: ReadOptions, verbatim: bool) -> Grid:
    """With `verbatim`, every column stays text."""
    csv.field_size_limit(max(csv.field_size_limit(), 2**24))
    lines = _first_lines(data, encoding, HEAD + max(options.header or 0, 0))
    delimiter = options.delimiter or _delimiter(lines)
    limits.check_shape(1, max((line.count(delimiter) for line in lines[:2]), default=0))
    # A blank before a quote would otherwise make the quote a part of the cell.
    spaced = delimiter == " " or any(f'{delimiter} "' in line for line in lines)

    def records() -> Iterator[list[str]]:
        return _records(text_lines(data, encoding), delimiter, spaced)

    head = list(islice(records(), len(lines)))
    header, skipped, notes = find_header(head, options.header)
    numeric = set() if verbatim else _plainly_numeric(head[skipped:], len(header), delimiter, options)
    columns = None if spaced else _by_arrow(data, encoding, delimiter, skipped, len(header), numeric)
    if columns is None:
        columns = _by_rows(islice(records(), skipped, None), header, skipped)
    rows = np.arange(len(columns[0])) + skipped + 1
    return Grid(header, columns, rows, notes, delimiter, encoding)


def _first_lines(data: bytes, encoding: str, count: int) -> list[str]:
    lines, size = [], 0
    for line in islice(text_lines(data, encoding), count):
        lines.append(line)
        if (size := size + len(line)) > 2**24:
            break
    if sum(line.count("\0") for line in lines) > size / 4 or any("\1" in line for line in lines):
        raise InputError(
            "It is not CSV, TSV, ARFF, Excel or Parquet. If it is text, give its --encoding, such as utf-16-le."
        )
    if _MARKUP.match(lines[0]):
        raise InputError("It looks like JSON, HTML or XML. Save the table as CSV, Excel or Parquet.")
    return lines


def _delimiter(lines: Sequence[str]) -> str:
    def fit(delimiter: str) -> tuple[int, int]:
        """How many rows have the commonest number of cells, and whether the first of them starts the file."""
        widths = [len(row) for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)]
        counts = Counter(width for width in widths if width > 1)
        return max(((count, widths[0] == width) for width, count in counts.items()), default=(0, False))

    best = max((d for d in _DELIMITERS if any(d in line for line in lines)), key=fit, default=",")
    return " " if 2 * fit(best)[0] < len(lines) and 2 * fit(" ")[0] > len(lines) else best


def _records(lines: Iterable[str], delimiter: str, spaced: bool) -> Iterator[list[str]]:
    # A last line that no file has: if it ends up inside a cell, a quote was left open.
    end = "\uffff"
    reader = csv.reader(chain(lines, [end]), delimiter=delimiter, skipinitialspace=spaced)
    number = 0
    try:
        for number, row in enumerate(reader, 1):
            if row == [end]:
                return
            if row and row[-1].endswith(end):
                raise InputError(f"Row {number} opens a quote that is never closed.")
            yield row
    except csv.Error as error:
        raise InputError(f"Row {number + 1} cannot be read: {error}. Is a quote left open?") from error


def _plainly_numeric(
    rows: Sequence[Sequence[str]], width: int, delimiter: str, options: ReadOptions
) -> set[int]:
    """The columns that Arrow may turn into floats as it reads, which saves holding them as text."""
    rows = [row for row in rows[: max(3, 20_000 // width)] if len(row) == width]
    commas = delimiter != "," and any(_COMMA_NUMBER.search(cell) for row in rows for cell in row)
    if commas or options.decimal == ",":
        return set()
    known = [[cell for cell in column if cell not in MISSING] for column in zip(*rows, strict=True)]
    return {place for place, cells in enumerate(known) if cells and all(map(_PLAIN_NUMBER.fullmatch, cells))}


def _by_arrow(
    data: bytes, encoding: str, delimiter: str, skipped: int, width: int, numeric: set[int]
) -> list[Any] | None:
    """None if the file is irregular in any way."""
    limits.check_shape(0, width)
    if data.count(b'"') % 2:
        return None
    names = [str(place) for place in range(width)]
    reading = pyarrow.csv.ReadOptions(
        column_names=names,
        skip_rows_after_names=skipped,
        encoding=encoding,
        block_size=max(2**22, 1024 * width),
        use_threads=False,
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=delimiter, newlines_in_values=b'"' in data, ignore_empty_lines=False
    )
    for floats in [numeric, set()] if numeric else [numeric]:
        types = {name: pa.float64() if place in floats else pa.string() for place, name in enumerate(names)}
        converting = pyarrow.csv.ConvertOptions(column_types=types, null_values=sorted(MISSING))
        batches, rows = [], 0
        try:
            with pyarrow.csv.open_csv(pa.BufferReader(data), reading, parsing, converting) as reader:
                for batch in reader:
                    batches.append(batch)
                    limits.check_shape(rows := rows + len(batch), width)
                return pa.Table.from_batches(batches, reader.schema).columns
        except pa.ArrowInvalid:
            continue
    return None


def _by_rows(records: Iterator[list[str]], header: Sequence[str], skipped: int) -> list[Any]:
    width = len(header)
    named = max((place + 1 for place, name in enumerate(header) if name.strip()), default=width)

    def evened(number: int, row: list[str]) -> list[str]:
        text = "".join(row).strip()
        if text in ("", "```", "\x1a"):
            return [""] * width
        if len(row) < named or "".join(row[width:]).strip():
            raise InputError(
                f"Row {number}, which starts with {quoted(row[0])}, has {counted(len(row), 'cell')} and the table "
                f"has {counted(named, 'column')}. Look there for a missing cell or a stray separator."
            )
        return row[:width] + [""] * (width - len(row))

    even = (row if len(row) == width else evened(n, row) for n, row in enumerate(records, skipped + 1))
    chunks: list[list[Any]] = [[] for _ in header]
    rows = 0
    while block := list(islice(even, max(100, 500_000 // width))):
        limits.check_shape(rows := rows + len(block), width)
        for chunk, cells in zip(chunks, zip(*block, strict=True), strict=True):
            chunk.append(pa.array(cells, pa.string()))
    return [pa.chunked_array(chunk, pa.string()) for chunk in chunks]
