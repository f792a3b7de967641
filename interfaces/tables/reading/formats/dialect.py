"""How delimited text is written: what parts its cells, and what marks its decimals."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from .....selection.errors import InputError
from .. import limits
from ..cells import DECIMAL_MARK, MISSING
from ..layout.header import HEAD
from ..layout.profile import COMMENT, Row
from ..numbers import plain_number
from ..options import ReadOptions

_DELIMITERS = "\t;,|"  # Of two that fit equally well, the earlier wins: a comma may be a decimal one.
_MARKUP = re.compile(r'\s*(\[?\s*\{\s*"|[\[{]\s*$|<(\?xml|!doctype|html|table)\b)', re.IGNORECASE)
_QUOTED_NAMES = re.compile(r'"[^"]*"( "[^"]*")+\s*')  # As R's write.table has them.
_COMMA_NUMBER = re.compile(r"\d,\d")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    spaced: bool  # Whether blanks before a cell are dropped. They would make its quote a part of it.

    def records(self, lines: Iterable[str], before: int = 0) -> Iterator[list[str]]:
        """Takes no more lines than each record needs. `before` is the number of records that came earlier."""
        # A last line that no file has: if it ends up inside a cell, a quote was left open.
        end = "\uffff"
        unmarked = (line.replace("\ufeff", "") for line in lines)
        reader = csv.reader(chain(unmarked, [end]), delimiter=self.delimiter, skipinitialspace=self.spaced)
        number = before
        try:
            for number, row in enumerate(reader, before + 1):
                if row == [end]:
                    return
                if row and row[-1].endswith(end):
                    raise InputError(f"Row {number} opens a quote that is never closed.")
                yield row
        except csv.Error as error:
            raise InputError(f"Row {number + 1} cannot be read: {error}. Is a quote left open?") from error


def first_lines(text: Iterable[str], options: ReadOptions) -> list[str]:
    lines, size, before = [], 0, max(options.header or 0, 0)
    for line in islice(text, HEAD + before):
        lines.append(line.removeprefix("\ufeff"))
        size += len(line)
        if size > 2**24 or (size > 2**21 and len(lines) > before + 100):
            break
    if sum(line.count("\0") for line in lines) > size / 4 or any("\1" in line for line in lines):
        raise InputError(
            "It is not CSV, TSV, ARFF, Excel, Parquet or another format that Skerry reads. If it is text, give its "
            "--encoding, such as utf-16-le."
        )
    if lines and _MARKUP.match(lines[0]):
        raise InputError("It looks like JSON, HTML or XML. Save the table as CSV, Excel or Parquet.")
    return lines


def dialect_of(lines: Sequence[str], options: ReadOptions) -> Dialect:
    csv.field_size_limit(max(csv.field_size_limit(), 2**24))
    lines = [line for line in lines[max((options.header or 1) - 1, 0) :] if line.strip()]
    lines = [line for line in lines if not COMMENT.match(line)] or lines
    delimiter = options.delimiter or _delimiter(lines)
    limits.check_shape(1, max((line.count(delimiter) for line in lines[:2]), default=0))
    return Dialect(delimiter, delimiter == " " or any(f'{delimiter} "' in line for line in lines))


def plainly_numeric(
    rows: Sequence[Row], width: int, delimiter: str, options: ReadOptions
) -> tuple[set[int], str | None]:
    """The columns that may be turned into floats as they are read, which saves holding them as text; and the decimal
    mark, if these rows leave no doubt of it."""
    rows = [row for row in rows[: max(3, 20_000 // width)] if len(row) >= width]
    text = " ".join(cell for row in rows for cell in row if re.fullmatch(r"[-+\d.,eE ]+", cell))
    marks = {a or b for a, b in DECIMAL_MARK.findall(text)}
    mark = options.decimal or (marks.pop() if len(marks) == 1 else None)
    if not mark and delimiter != "," and _COMMA_NUMBER.search(text):
        return set(), None
    is_plain = re.compile(plain_number(mark or "."), re.ASCII).fullmatch
    known = (
        [cell for cell in column if cell not in MISSING] for column in islice(zip(*rows, strict=False), width)
    )
    return {place for place, cells in enumerate(known) if cells and all(map(is_plain, cells))}, mark


def _delimiter(lines: Sequence[str]) -> str:
    def fit(delimiter: str) -> tuple[int, int]:
        """How many rows have the commonest number of cells, and whether the first of them starts the file."""
        try:
            widths = [len(row) for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True)]
        except csv.Error:
            return 0, False
        counts = Counter(width for width in widths if width > 1)
        return max(((count, widths[0] == width) for width, count in counts.items()), default=(0, False))

    if lines and _QUOTED_NAMES.fullmatch(lines[0]):
        return " "
    fits = {
        delimiter: fit(delimiter) for delimiter in _DELIMITERS if any(delimiter in line for line in lines)
    }
    best = max(fits, key=fits.__getitem__, default=",")
    count = fits.get(best, (0,))[0]
    return " " if 2 * count < len(lines) and fit(" ")[0] > min(len(lines) / 2, max(10, 2 * count)) else best
