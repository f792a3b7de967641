"""CSV and its relatives, a piece at a time. Arrow reads a regular piece, and the csv module the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice, takewhile
from operator import length_hint
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from .. import limits
from ..cells import MISSING, MISSING_NUMBER
from ..grid import Grid, Wanted, is_text, named, unwanted
from ..layout.header import Top, find_header
from ..layout.margins import Sieve, named_width, trim_columns
from ..layout.profile import Row
from ..numbers import plain_numbers
from ..options import ReadOptions
from ..source import Source
from .dialect import Dialect, dialect_of, first_lines, plainly_numeric
from .pieces import Pieces

PIECE = 2**23  # Characters.
_WIDE = 5_000
_VOID = re.compile(r" *[\r\n]*")


@dataclass(frozen=True)
class _Plan:
    dialect: Dialect
    top: Top
    numeric: set[int]
    mark: str
    missing: list[str]  # Among numbers.
    trailing: int  # Delimiters that end each row of data, but not the names.


@dataclass
class _Piece:
    columns: list[Any]
    ragged: dict[int, Row] = field(default_factory=dict)
    void: list[int] = field(
        default_factory=list
    )  # The places of lines with nothing on them, not even separators.


def read_delimited(
    source: Source, encoding: str, options: ReadOptions, verbatim: bool, wanted: Wanted
) -> Grid:
    """With `verbatim`, every column stays text."""
    with source.text(encoding) as text:
        lines = first_lines(text, options)
        dialect = dialect_of(lines, options)
        head = list(islice(dialect.records(chain(lines, text)), len(lines)))
    top = find_header(head, options)
    width, data = len(top.header), head[top.count :]
    limits.check_shape(0, width)
    numeric, mark = plainly_numeric(data, width, dialect.delimiter, options)
    if options.nominal and not options.by_value:
        numeric -= named(top.header, options.nominal)
    trailing = max(0, min((len(row) for row in data[:20] if row), default=0) - width)
    missing = sorted({*MISSING, *MISSING_NUMBER, *options.missing})
    plan = _Plan(dialect, top, set() if verbatim else numeric, mark or ".", missing, trailing)
    del head, data, lines
    while isinstance(grid := _body(source, encoding, plan, wanted), set):
        plan = replace(plan, numeric=plan.numeric - grid)
    grid.mark, grid.subheads = mark, len(top.headings) > 1
    trim_columns(grid, options)
    return grid


def _body(source: Source, encoding: str, plan: _Plan, wanted: Wanted) -> Grid | set[int]:
    """The table, or else the columns in which words turned up after their earlier text had been given up."""
    top, sieve, worded = plan.top, Sieve(plan.top), set()
    table, before = Pieces(len(top.header)), top.count
    size = PIECE * min(8, 1 + len(top.header) // _WIDE)  # Each piece costs some time for each column.
    with source.text(encoding) as text:
        for _ in islice(plan.dialect.records(text), top.count):
            pass
        ahead: list[str] = []
        while lines := ahead + text.readlines(size):
            # The last piece is never so short that the notes under a table could begin before it.
            ahead = text.readlines(size // 8)
            if last := sum(map(len, ahead)) < size // 8:
                lines, ahead = lines + ahead, []
            following = iter(ahead)
            piece = _by_arrow(lines, plan) or _by_rows(lines, chain(following, text), plan, before)
            ahead, columns = list(following), piece.columns
            rows = np.arange(len(columns[0])) + before + 1
            if (
                last and top.expected
            ):  # In a file of one column, an empty line is a row unless none follows it.
                piece.void += range(
                    len(rows) - len([*takewhile(_VOID.fullmatch, reversed(lines))]), len(rows)
                )
            kept = sieve.kept(columns, rows, piece.ragged, last, piece.void)
            if len(kept) < len(rows):
                columns = [column.take(kept) for column in columns]
            first = before == top.count
            if failed := _to_numbers(columns, plan):
                plan = replace(plan, numeric=plan.numeric - failed)
                worded |= set() if first else failed
            if first and not last:
                table.compact, table.skipped = True, unwanted(top.header, wanted)
            table.add(columns, rows[kept])
            if (
                first and source.size
            ):  # If even half of what this piece promises is too much, that is said at once.
                table.check(
                    source.size / sum(map(len, lines)) / (2 if encoding in ("utf-8", "windows-1252") else 8)
                )
            before += len(rows)
    if worded:
        return worded
    notes = top.notes + sieve.notes
    return Grid(
        top.header, table.columns(), table.rows, notes, plan.dialect.delimiter, encoding, above=top.above
    )


def _by_arrow(lines: list[str], plan: _Plan) -> _Piece | None:
    """None if the lines are irregular in any way."""
    delimiter, width = plan.dialect.delimiter, len(plan.top.header)
    if (
        plan.top.expected and width > 1 and any(map(_VOID.fullmatch, lines))
    ):  # Arrow takes one for empty cells.
        return None
    names = [str(place) for place in range(width + plan.trailing)]
    # An empty row is added. If it does not come out as one, the lines end inside quotes.
    ending = "" if lines[-1].endswith("\n") else "\n"
    data = "".join([*lines, ending, delimiter * (len(names) - 1), "\n"]).replace("\ufeff", "").encode()
    if plan.dialect.spaced and (
        delimiter != " " or b"  " in data.rstrip() or b"\n " in b"\n" + data.rstrip()
    ):
        return None
    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False)
    parsing = pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False)
    # Arrow builds a table of these words for each column, and they make it large.
    missing = (
        plan.missing
        if width < _WIDE
        else [word for word in plan.missing if f"{delimiter}{word}{delimiter}".encode() in data or not word]
    )
    for floats in [plan.numeric, set()] if plan.numeric else [plan.numeric]:
        types = {name: pa.float64() if place in floats else pa.string() for place, name in enumerate(names)}
        converting = pyarrow.csv.ConvertOptions(
            column_types=types, null_values=missing, decimal_point=plan.mark
        )
        try:
            table = pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, converting)
        except pa.ArrowInvalid:
            continue
        if table.columns[-1][-1].as_py() or any(any(c.to_pylist()) for c in table.columns[width:]):
            return None
        return _Piece(table[:-1].columns[:width])
    return None


def _by_rows(lines: list[str], following: Iterator[str], plan: _Plan, before: int) -> _Piece:
    """A last row that goes on past the lines takes what it needs of those `following`."""
    width, least = len(plan.top.header), named_width(plan.top.header)
    rows: list[Row] = []
    ragged: dict[int, Row] = {}
    void = []
    own = iter(lines)
    for row in plan.dialect.records(chain(own, following), before):
        if len(row) != width:
            if "".join(row[0 if len(row) < least else width :]).strip():
                ragged[len(rows)] = row
            elif len(row) < 2 <= width:
                void.append(len(rows))
            row = row[:width] + [""] * (width - len(row))
        rows.append(row)
        if not length_hint(own):
            break
    return _Piece(
        [pa.array([row[place] for row in rows], pa.string()) for place in range(width)], ragged, void
    )


def _to_numbers(columns: list[Any], plan: _Plan) -> set[int]:
    """Turns the numeric columns that are still text into floats, and says which would not be turned."""
    failed = set()
    for place in (place for place in plan.numeric if is_text(columns[place])):
        try:
            columns[place] = plain_numbers(columns[place], plan.mark, plan.missing)
        except pa.ArrowInvalid:
            failed.add(place)
    return failed
