"""Writes each row's prediction by the outer fold that left it out."""

from argparse import Namespace

import numpy as np
import pandas as pd

from .....agents.run_folder import read_events
from .....protocols.journal import Found
from .....selection.errors import InputError
from .....selection.model.predicted import left_out
from .....selection.records import Appraisal
from ....tables.reading import about
from ....tables.reading.options import ReadOptions
from ....tables.schema.files import later_grid, places_in
from ....tables.writing import write_grid
from ....text import counted
from ...predictions import RunModel, columns_of, with_columns
from ...stored_answer import check_out


def write_outer_predictions(args: Namespace) -> str:
    """One line for each row of the file that was searched, in its order. Returns what to say."""
    if args.point is not None:
        raise InputError(
            "The outer folds kept the predictions of their own choices alone. Leave out --point."
        )
    model = RunModel(Namespace(**vars(args) | {"point": 0}))
    findings = (event.finding for event in read_events(args.folder) if isinstance(event, Found))
    folds = {own.search: own for own in findings if isinstance(own, Appraisal)}
    classes = model.result.data.classes
    tested = left_out([folds[search] for search in sorted(folds)], len(classes))
    if not tested or model.result.status != "complete":
        raise InputError(
            "That run has no such predictions. It takes a complete run with outer folds, by Skerry 0.3.0 or later."
        )
    args.data = model.training
    check_out(args, model.origin)
    tested, target = tested.once(), model.result.data.target
    grid = later_grid(args.data, model.searched.schema, ReadOptions(), [*args.also, target])
    with about(args.data):
        kept = list(dict.fromkeys(places_in(grid, [*args.also, target])))
    columns = {"fold": pd.array(tested.folds), **columns_of(tested.predicted, classes)}
    frame = pd.DataFrame(columns, model.searched.rows[tested.rows]).reindex(np.asarray(grid.rows))
    written = with_columns(grid.only(kept), dict(frame.items()))
    write_grid(written, range(len(written.columns)), args.out, args.force)
    untested = len(frame) - len(tested.rows)
    return f"Wrote the predictions of {counted(len(tested.rows), 'row')} to {args.out}." + (
        f" No fold tested the other {untested:,}, which have none." if untested else ""
    )
