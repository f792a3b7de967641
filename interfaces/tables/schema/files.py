"""The cells of a file of later rows. Its layout is its own, and the run's is only the first guess."""

import codecs
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow.compute as pc

from ....selection.errors import InputError
from ...text import counted, find_name, listed, quoted, tidy
from ..reading import about, grid_in
from ..reading.grid import Grid, is_text
from ..reading.options import Expected, ReadOptions
from ..reading.source import Source, source_of
from . import Schema


def later_grid(path: Path, schema: Schema, given: ReadOptions, also: Sequence[str] = ()) -> Grid:
    """Every row of the file's table, as it is written. It has the schema's features, or all that it lacks are named.

    `given` is what the user says of this file. Columns other than the features and `also` may have lost their cells.
    """
    names, columns = schema.names, (*schema.features, schema.target)
    labels = frozenset(
        text for column in columns for text in (*column.categories, *column.form.labels.values())
    )
    expected = Expected(
        frozenset(tidy(name).casefold() for name in names),
        labels,
        bool(schema.layout.unnamed),
        schema.layout.subheads,
    )
    grids, errors = [], []
    with about(path):
        source = source_of(path.expanduser())
        for options in _guesses(source, schema, replace(given, missing=schema.missing)):
            options = replace(options, expected=None if options.transpose else expected)
            try:
                grid = _by_places(_decoded(source, options, schema, [*names, *also]), schema)
            except InputError as error:
                errors.append(error)
                continue
            if not _lacking(grid, names):
                return grid
            grids.append(grid)
        if errors and (not grids or all(len(_lacking(grid, names)) == len(names) for grid in grids)):
            raise errors[-1 if grids else 0]
        nearest = min(grids, key=lambda grid: (len(_lacking(grid, names)), -len(grid.header)))
        raise _refusal(nearest, names)


def places_in(grid: Grid, wanted: Sequence[str]) -> list[int]:
    """Of some columns, whose names may be in another letter case."""
    places = {name: place for place, name in enumerate(grid.names)}
    if _lacking(grid, wanted):
        raise _refusal(grid, wanted)
    return [places[name] if name in places else places[find_name(name, list(places))] for name in wanted]


def _lacking(grid: Grid, wanted: Sequence[str]) -> list[str]:
    """A name that differs only in case will do, unless another column that is wanted is spelled so."""
    names = set(grid.names)
    others = {name.casefold() for name in names.difference(wanted)}
    return [name for name in wanted if name not in names and tidy(name).casefold() not in others]


def _refusal(grid: Grid, wanted: Sequence[str]) -> InputError:
    lacking = _lacking(grid, wanted)
    if len(lacking) == 1:
        try:
            find_name(lacking[0], [name for name in grid.names if name not in wanted] or grid.names)
        except InputError as error:
            return error
    return InputError(f"There is no column {listed(lacking, 'or', most=100)}. It has {listed(grid.names)}.")


def _guesses(source: Source, schema: Schema, given: ReadOptions) -> Iterator[ReadOptions]:
    """The ways in which the file may be laid out. What the user says of it holds in all of them."""
    ours = schema.layout
    delimiters, sheets = [given.delimiter or ours.delimiter, given.delimiter], [given.sheet]
    if (
        len(schema.features) == 1
    ):  # A file of one column has no separator, and its commas may be decimal ones.
        delimiters.append(given.delimiter or ";")
    if source.is_workbook:
        from ..reading.formats.workbook import visible_sheets

        visible = visible_sheets(source)
        first = [sheet for sheet in visible if sheet.casefold() == (ours.sheet or "").casefold()]
        delimiters, sheets = [None], sheets if given.sheet else [*first, None, *visible]
    turnings = [ours.transpose, False] if given.transpose is None else [given.transpose]
    for turning in dict.fromkeys(turnings):
        # Names in a row are found wherever they are. Those in a column are not.
        headers = [ours.header, None] if turning and given.header is None else [given.header]
        for header in dict.fromkeys(headers):
            for sheet in dict.fromkeys(sheets):
                for delimiter in dict.fromkeys(delimiters):
                    yield replace(given, delimiter=delimiter, sheet=sheet, header=header, transpose=turning)


def _decoded(source: Source, options: ReadOptions, schema: Schema, wanted: Collection[str]) -> Grid:
    """Text that is Unicode shows it. Only other text has the encoding that the run was given."""
    ours, own = schema.layout.encoding, None
    if ours and not options.encoding:
        with suppress(InputError):
            own = grid_in(source, options, True, wanted)
        if own and (own.encoding.startswith("utf") if own.encoding else schema.layout.delimiter):
            return own
        with suppress(InputError, LookupError):
            if not (own and codecs.lookup(ours).name.startswith("utf")):
                return grid_in(source, replace(options, encoding=ours), True, wanted)
    return own or grid_in(source, options, True, wanted)


def _by_places(grid: Grid, schema: Schema) -> Grid:
    """A file without names gets those of the run's own, which has the same columns, or the target as one more."""
    ours, target = list(schema.layout.unnamed), schema.target
    if any(grid.header):
        return grid
    if not ours:
        raise InputError(
            f"No row holds names, so the columns {listed(schema.names, most=100)} cannot be found. Add a row of names."
        )
    width = len(grid.columns)
    if (
        width == len(ours) - 1
        and target.name in ours
        and not _has_classes(grid, ours.index(target.name), schema)
    ):
        ours.remove(target.name)
        grid.notes.append("It has one column fewer than the run's table, which is taken to be the target.")
    if width != len(ours):
        raise InputError(
            f"It has no names and {counted(width, 'column')}, where the run's table had {len(ours):,}. Give it all "
            f"of those, or all but the target, {quoted(target.name)}. Or add a row of names, such as "
            f"{listed(schema.names)}."
        )
    return replace(grid, header=[name or f"unused_{place + 1}" for place, name in enumerate(ours)])


def _has_classes(grid: Grid, place: int, schema: Schema) -> bool:
    """Whether the target is still at its place, or one before, as far as classes that are words can show."""
    words = {text for text in schema.target.categories if not text.lstrip("-").isdigit()}
    words -= {text for column in schema.features for text in column.categories}
    return any(
        is_text(column) and (found := set(pc.unique(column).to_pylist()) - {""}) and found <= words
        for column in grid.columns[max(place - 1, 0) : place + 1]
    )
