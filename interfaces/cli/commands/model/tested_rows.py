"""The rows of a file that a model can be tested on."""

from argparse import Namespace
from contextlib import suppress
from itertools import chain

import numpy as np
import pandas as pd
from msgspec.structs import replace

from .....selection.arrays import Floats, Ints
from .....selection.errors import InputError
from .....selection.model.reference import distinct_rows, keys_of
from .....selection.targets import KINDS
from ....export.card import Card
from ....tables.dataframes import label
from ....tables.outcomes.partners import Partner, events_in, exposures_in
from ....tables.reading import about
from ....tables.reading.cells import MISSING
from ....tables.reading.grid import Grid
from ....tables.schema import Column, Schema
from ....tables.schema.files import later_grid, places_in
from ....tables.schema.rows import cells_in, rows_in
from ....text import counted, quoted
from ....validation import FEWEST_ROWS, Tested
from ....validation.overlap import Overlap, estimated, matched
from ...predictions import FileModel, RunModel
from ...table_options import read_options

_MOST_COMPARED = 30  # Columns besides the chosen ones, by which a training row is recognised.


def tested_rows(args: Namespace, model: RunModel | FileModel) -> tuple[Tested, Overlap, list[str]]:
    """With lines on what was not used."""
    card = model.card
    kind, (partner, event) = (
        KINDS[card.kind or ("classes" if card.labels else "numbers")],
        _partner(args, card),
    )
    if (args.event and kind.partner != "event") or (args.exposure and kind.partner != "exposure"):
        raise InputError(
            f"This model's target is {kind.noun}, which has no {'event' if args.event else 'exposure'}."
        )
    schema = replace(
        card.schema, target=replace(card.schema.target, name=args.target or card.schema.target.name)
    )
    others = model.other_columns(_MOST_COMPARED) if isinstance(model, RunModel) else {}
    wanted = [
        schema.target.name,
        partner,
        args.groups,
        args.weight or card.weights,
        *(c.name for c in others.values()),
    ]
    grid = later_grid(args.data, schema, read_options(args), list(filter(None, wanted)))
    with about(args.data):
        try:
            places_in(grid, [schema.target.name])
        except InputError as error:
            raise InputError(
                f"{error} A test needs the target. If it has another name, give --target."
            ) from None
        values, notes = rows_in(grid, schema, decimal=args.decimal)
        target, remarks = rows_in(grid, schema, [schema.target], args.decimal)
        weights = _weights(grid, schema, args, card.weights, notes)
        usable: Ints = np.flatnonzero(~np.isnan(target[:, 0]) & (weights > 0))
        halves: Floats = np.ones(len(values))
        if partner:
            found = (
                _events(grid, schema, partner, event, card, usable)
                if kind.over_time
                else _exposures(grid, schema, partner, args, usable)
            )
            usable, halves = found.rows, found.values
            remarks += [f"The event is where {quoted(partner)} is {quoted(found.event)}."] * kind.over_time
        if len(usable) < FEWEST_ROWS:
            raise InputError(
                f"Too few rows: {len(usable)} with a usable {quoted(schema.target.name)}, and a test needs at least "
                f"{FEWEST_ROWS}. {' '.join(remarks)}".strip()
            )
        groups = _groups(grid, args.groups)
    if unused := len(values) - len(usable):
        lacking = (
            f"a usable target{f' or {kind.partner}' * bool(partner)}{' or a weight' * (not weights.all())}"
        )
        remarks.append(f"Left out: {counted(unused, 'row')} without {lacking}.")
    truth = np.nan_to_num(target[:, 0]).astype(np.int64 if schema.target.nominal else float)
    if kind.partner:
        truth = kind.paired(truth, halves)
        if fault := kind.fault(truth[usable], schema.target.name, ()):
            raise InputError(f"{args.data}: {fault}")
    rows, notes = Tested(values, truth, weights, groups).only(usable), [*grid.notes, *notes, *remarks]
    plain = kind.plain(rows.target)
    if isinstance(model, FileModel):
        return rows, estimated(keys_of(chain(rows.values.T, [plain])), card.reference), notes
    compared: dict[int, Floats] = dict(zip(model.places, rows.values.T, strict=True))
    for place, column in others.items():
        with suppress(InputError):  # The file may lack it.
            compared[place] = rows_in(grid, schema, [column], args.decimal).values[usable, 0]
    table, keys = model.searched.table, keys_of([*compared.values(), plain])
    training = distinct_rows(table, list(compared), table.kind.plain(table.target))
    overlap, seen = matched(keys, *training, np.asarray(grid.rows)[usable], FEWEST_ROWS)
    return rows.only(np.flatnonzero(~seen)), overlap, notes


def _partner(args: Namespace, card: Card) -> tuple[str | None, str | None]:
    """The column that completes the target, and any value that was typed for the event."""
    name, typed, value = (args.event or "").partition("=")
    return name or args.exposure or card.partner, value if typed else None


def _place(grid: Grid, name: str, role: str) -> int:
    try:
        return places_in(grid, [name])[0]
    except InputError as error:
        raise InputError(f"{error} A test needs the {role}. If it has another name, give --{role}.") from None


def _events(grid: Grid, schema: Schema, name: str, typed: str | None, card: Card, rows: Ints) -> Partner:
    """The event is the run's value if this file has it. Or else the file is read as a run would read it."""
    cells = cells_in(grid, _place(grid, name, "event")).astype(object)
    cells = cells.mask(cells.astype(str).str.strip().isin([*MISSING, *schema.missing])).set_axis(grid.rows)
    with suppress(ValueError, TypeError):
        cells = pd.to_numeric(cells)
    held, way = (
        {label(cell).strip().casefold() for cell in cells.dropna().unique()},
        f'Give --event "{name}=VALUE".',
    )
    if typed is None and card.event == "1" and "2" in held:
        raise InputError(
            f"The run's event was 1, and where {quoted(name)} has 1 and 2 it is usually 2. {way}"
        )
    own = card.event if (card.event or "").casefold() in held else None
    return events_in(cells.rename(name), rows, typed or own, way)


def _exposures(grid: Grid, schema: Schema, name: str, args: Namespace, rows: Ints) -> Partner:
    _place(grid, name, "exposure")
    numbers = rows_in(grid, schema, [Column(name)], args.decimal).values[:, 0]
    return exposures_in(pd.Series(numbers, grid.rows, name=name), rows)


def _weights(grid: Grid, schema: Schema, args: Namespace, usual: str | None, notes: list[str]) -> Floats:
    if not (name := args.weight or (usual if usual in grid.names else None)):
        notes += (
            [f"It has no {quoted(usual)}, which weighed the run's rows, so all count alike."] if usual else []
        )
        return np.ones(len(grid.rows))
    weights = np.nan_to_num(rows_in(grid, schema, [Column(name)], args.decimal).values[:, 0])
    if (weights < 0).any():
        raise InputError(f"A weight cannot be negative, and {quoted(name)} goes down to {weights.min():g}.")
    return weights


def _groups(grid: Grid, name: str | None) -> Ints:
    """A row without one is a group of its own."""
    alone = -1 - np.arange(len(grid.rows))
    if not name:
        return alone
    cells = cells_in(grid, places_in(grid, [name])[0]).astype(object)
    codes = pd.factorize(cells.mask(cells == ""))[0]
    return np.where(codes < 0, alone, codes)
