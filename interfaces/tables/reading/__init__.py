"""Tables from files, as people save them."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ....selection.errors import InputError
from ...text import find_name, listed, printable, quoted, tidy
from ..dataframes import rows_with_target, take
from .cells import Typist
from .delimited import read_delimited
from .grid import Grid
from .options import ReadOptions
from .source import encoding_of, unpacked

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Contents(NamedTuple):
    """A file's features and target. Their index is the file's row numbers."""

    features: pd.DataFrame
    target: pd.Series
    notes: list[str]
    complaints: dict[str, str]  # For each column that cannot be used as it is, why not.


def read_table(
    path: str | PathLike[str],
    target: str | None = None,
    *,
    nominal: Iterable[str] = (),
    missing: Iterable[str] = (),
    sheet: str | None = None,
    header: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Read CSV, TSV, ARFF, Excel or Parquet as features and a target, which by default is the last column.

    Every column is kept, and every declared category, in order. Rows without a target are dropped. What
    was skipped or mended is told in a warning, and what cannot be trusted raises InputError. The keyword
    arguments are the command line's options of the same names.
    """
    nominal, missing = ([value] if isinstance(value, str) else value for value in (nominal, missing))
    options = ReadOptions(
        encoding, delimiter, decimal, header, sheet, tuple(map(str, missing)), tuple(nominal)
    )
    contents = read_contents(Path(path), target, options)
    with about(Path(path)):
        for complaint in contents.complaints.values():
            raise InputError(complaint)
    rows, dropped = rows_with_target(contents.target)
    for note in contents.notes + dropped:
        warnings.warn(note, stacklevel=2)
    return take(contents.features, rows).reset_index(drop=True), contents.target.iloc[rows].reset_index(
        drop=True
    )


def read_contents(path: Path, target: str | None, options: ReadOptions) -> Contents:
    grid = read_grid(path, options)
    names, typist = grid.names, Typist(grid, options)
    with about(path):
        target = (
            names[-1] if target is None else find_name(target, names, hint=" Name the target with --target.")
        )
        repeated = [name for name, count in Counter(map(tidy, grid.header)).items() if name and count > 1]
        if tidy(grid.header[names.index(target)]) in repeated:
            name = tidy(grid.header[names.index(target)])
            raise InputError(f"Several columns are named {quoted(name)}. Give the target a name of its own.")
        nominal = {find_name(name, names) for name in options.nominal}
        frame = pd.DataFrame(typist.columns(names, nominal), index=grid.rows, copy=False)
        notes = grid.notes + typist.notes
        if repeated:
            notes.append(f"Names used more than once: {listed(repeated)}. Later ones end in _2, _3...")
        y = frame.pop(target)
        if y.isna().all():
            raise InputError(f"The target {quoted(target)} has no values. Name another with --target.")
    return Contents(frame, y, notes, typist.complaints)


def read_grid(path: Path, options: ReadOptions, verbatim: bool = False) -> Grid:
    """A file's table. With `verbatim`, no text has been turned into a number."""
    with about(path):
        if options.decimal not in (None, ".", ","):
            raise InputError(f'The decimal mark must be "." or ",", not {quoted(options.decimal)}.')
        if options.delimiter is not None and (
            len(options.delimiter.encode()) != 1 or options.delimiter in '"\r\n'
        ):
            raise InputError(
                f"The delimiter must be one character such as ; and not {quoted(options.delimiter)}."
            )
        grid = _parsed(path, options, verbatim)
        grid.trim()
        if not len(grid.rows) or not grid.columns:
            raise InputError("It has a header but no rows of data.")
        return grid


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Put the file's name before the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(printable(f"{path}: {error}")) from error.__cause__


def _parsed(path: Path, options: ReadOptions, verbatim: bool) -> Grid:
    source = unpacked(path.expanduser())
    data = source.data
    if not data:
        raise InputError("It is empty.")
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or source.suffix == ".parquet"):
        from .parquet import read_parquet

        return read_parquet(data)
    if data.startswith(_WORKBOOKS):
        from .workbook import read_workbook

        return read_workbook(data, options)
    encoding = options.encoding or encoding_of(data)
    try:
        if source.suffix == ".arff":
            from .weka import read_arff

            grid = read_arff(data, encoding)
        else:
            grid = read_delimited(data, encoding, options, verbatim)
    except (UnicodeError, LookupError) as error:
        raise InputError(f"It cannot be read as {encoding}: {error}. Give its --encoding.") from error
    if not encoding.startswith("utf") and not options.encoding:
        grid.notes.append(f"The text is read as {encoding}. If names look wrong, give its --encoding.")
    return grid
