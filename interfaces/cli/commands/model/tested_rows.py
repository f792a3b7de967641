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
from ....tables.reading import about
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
    if card.kind and (kind := KINDS[card.kind]).by_likelihood:
        raise InputError(f"skerry test scores classes and numbers, and this model's target is {kind.noun}.")
    schema = replace(
        card.schema, target=replace(card.schema.target, name=args.target or card.schema.target.name)
    )
    others = model.other_columns(_MOST_COMPARED) if isinstance(model, RunModel) else {}
    wanted = [
        schema.target.name,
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
        usable = np.flatnonzero(~np.isnan(target[:, 0]) & (weights > 0))
        if len(usable) < FEWEST_ROWS:
            raise InputError(
                f"Too few rows: {len(usable)} with a usable {quoted(schema.target.name)}, and a test needs at least "
                f"{FEWEST_ROWS}. {' '.join(remarks)}".strip()
            )
        groups = _groups(grid, args.groups)
    if unused := len(values) - len(usable):
        lacking = "a usable target" if (weights > 0).all() else "a usable target or a weight"
        remarks.append(f"Left out: {counted(unused, 'row')} without {lacking}.")
    truth = np.nan_to_num(target[:, 0]).astype(np.int64 if schema.target.nominal else float)
    rows, notes = Tested(values, truth, weights, groups).only(usable), [*grid.notes, *notes, *remarks]
    if isinstance(model, FileModel):
        return rows, estimated(keys_of(chain(rows.values.T, [rows.target])), card.reference), notes
    compared: dict[int, Floats] = dict(zip(model.places, rows.values.T, strict=True))
    for place, column in others.items():
        with suppress(InputError):  # The file may lack it.
            compared[place] = rows_in(grid, schema, [column], args.decimal).values[usable, 0]
    table, keys = model.searched.table, keys_of([*compared.values(), rows.target])
    training = distinct_rows(table, list(compared), table.kind.plain(table.target))
    overlap, seen = matched(keys, *training, np.asarray(grid.rows)[usable], FEWEST_ROWS)
    return rows.only(np.flatnonzero(~seen)), overlap, notes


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
