"""Tables from files, as people save them."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from msgspec.structs import replace

from ....selection.errors import InputError
from ...text import find_name, listed, printable, quoted, tidy
from ..dataframes import rows_with_target, take
from .cells import Typist
from .formats import parsed
from .forms import Conventions, Form, Layout
from .grid import Grid, Wanted, dense
from .layout.turning import sign_of_turning, turned
from .options import ReadOptions
from .source import Source, source_of
from .targets import check_target


class Contents(NamedTuple):
    """A file's features and target. Their index is the file's row numbers."""

    features: pd.DataFrame
    target: pd.Series
    notes: list[str]
    complaints: dict[str, str]  # For each column that cannot be used as it is, why not.
    weight: str | None  # The column that the file itself declares to hold weights.
    row_numbers: (
        str | None
    )  # An unnamed first column that numbers the rows out of order, as R and pandas leave.
    conventions: Conventions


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
    transpose: bool | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Read any file that the command line does, as features and a target, which by default is the last column.

    Every column is kept, and every declared category, in order. Rows without a target are dropped. What
    was skipped or mended is told in a warning, and what cannot be trusted raises InputError. The keyword
    arguments are the command line's options of the same names.
    """
    nominal, missing = ([value] if isinstance(value, str) else value for value in (nominal, missing))
    options = ReadOptions(
        encoding, delimiter, decimal, header, sheet, tuple(map(str, missing)), tuple(nominal), transpose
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
        if options.transpose is None:
            _doubt_the_direction(grid, names, target)
        hint = " Name the target with --target."
        if any(target in row for row in grid.above):
            hint = " If the names are in the row that has it, give that row as --header."
        target = names[-1] if target is None else find_name(target, names, hint=hint)
        place = names.index(target)
        repeated = [name for name, count in Counter(map(tidy, grid.header)).items() if name and count > 1]
        if (name := tidy(grid.header[place])) in repeated:
            raise InputError(f"Several columns are named {quoted(name)}. Give the target a name of its own.")
        nominal = {find_name(name, names) for name in options.nominal}
        grid.columns[place] = dense(grid.columns[place])
        kind = grid.columns[place].type
        if pa.types.is_nested(kind):
            check_target(pd.Series(grid.columns[place].drop_null()[:1].to_pylist(), name=target))
        columns = typist.columns(names, nominal)
        y = pd.Series(columns.pop(target), index=grid.rows, name=target)
        if y.isna().all():
            raise InputError(f"The target {quoted(target)} has no values. Name another with --target.")
        declared = target in nominal or pa.types.is_dictionary(kind) or y.dtype != "category"
        if target not in typist.complaints:
            check_target(y if declared else y.astype(object), f"give it as --nominal {quoted(target)}")
        notes = grid.notes + typist.notes
        if repeated:
            notes.append(f"Names used more than once: {listed(repeated)}. Later ones end in _2, _3...")
    frame = pd.DataFrame(columns, index=grid.rows, copy=False)
    numbers, conventions = _row_numbers(grid, frame), _conventions(grid, typist, options)
    return Contents(frame, y, notes, typist.complaints, grid.weight, numbers, conventions)


def read_grid(path: Path, options: ReadOptions, verbatim: bool = False, wanted: Wanted = None) -> Grid:
    """A file's table. With `verbatim`, no text has been turned into a number. Every column has its name, but those
    that are not `wanted` may have lost their cells."""
    with about(path):
        return grid_in(source_of(path.expanduser()), options, verbatim, wanted)


def grid_in(source: Source, options: ReadOptions, verbatim: bool, wanted: Wanted) -> Grid:
    if options.decimal not in (None, ".", ","):
        raise InputError(f'The decimal mark must be "." or ",", not {quoted(options.decimal)}.')
    if options.delimiter is not None and (
        len(options.delimiter.encode()) != 1 or options.delimiter in '"\r\n'
    ):
        raise InputError(
            f"The delimiter must be one character such as ; and not {quoted(options.delimiter)}."
        )
    turn = bool(options.transpose)
    grid = parsed(source, options, verbatim or turn, None if turn else wanted)
    if not len(grid.rows) or len(grid.columns) <= turn:
        raise InputError("It has a header but no rows of data.")
    return turned(grid, verbatim or bool(options.nominal and not options.by_value)) if turn else grid


def sheet_names(path: Path) -> list[str]:
    """A workbook's visible sheets. Any other file has none, and nor has one that cannot be read."""
    from .formats.workbook import visible_sheets

    try:
        return visible_sheets(source_of(path.expanduser()))
    except InputError:
        return []


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Put the file's name before the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(printable(f"{path}: {error}")) from error.__cause__


def _doubt_the_direction(grid: Grid, names: list[str], target: str | None) -> None:
    """A user who names a column as the target has seen which way the table lies.

    That does not hold for the first, if the rest of the header repeats itself as a row of classes does.
    """
    columns = names[1:] if 2 * len(set(grid.header)) <= len(names) else names
    is_column = target is not None and tidy(target).casefold() in map(str.casefold, columns)
    if sign := sign_of_turning(grid, None if is_column else target):
        doubt = (
            f"It seems to have features in rows and samples in columns: {sign}. Add --transpose to turn it"
        )
        if not is_column:
            raise InputError(f"{doubt}, or --no-transpose to read it as it is.")
        grid.notes.append(f"{doubt}.")


def _conventions(grid: Grid, typist: Typist, options: ReadOptions) -> Conventions:
    forms = {
        name: form for name, form in typist.forms.items() if form not in (Form(), Form(mark=typist.mark))
    }
    forms |= {name: replace(forms.get(name, Form()), labels=labels) for name, labels in grid.labels.items()}
    forms |= {name: Form(pattern=pattern) for name, pattern in grid.patterns.items()}
    names = iter(grid.names)
    places = () if any(grid.header) else grid.in_file or [True] * len(grid.header)
    unnamed = tuple(next(names) if here else "" for here in places)
    layout = Layout(
        grid.delimiter,
        options.encoding,
        options.header,
        options.sheet,
        bool(options.transpose),
        grid.subheads,
        unnamed,
    )
    return Conventions(forms, typist.mark, options.missing, layout)


def _row_numbers(grid: Grid, frame: pd.DataFrame) -> str | None:
    if grid.header[0].strip() or not all(grid.header[1:]) or frame.columns[:1].tolist() != ["column_1"]:
        return None
    labels = frame["column_1"]
    return (
        "column_1" if labels.dtype.kind == "i" and labels.is_unique and (np.diff(labels) != 1).any() else None
    )
