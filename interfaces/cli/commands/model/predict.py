"""`skerry predict`: a run's model, or an exported one, applied to new rows."""

import sys
from argparse import Namespace
from typing import Any

from ...stored_answer import add_answer_options, check_out
from ...table_options import read_options
from .options import MODEL, add_predicting_options


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "predict",
        usage="%(prog)s DIR|FILE.onnx DATA --out FILE [options]",
        help="predict new rows with a run's model, or an exported one",
        description="Write a prediction for each row of a table, and for classes their probabilities. An exported "
        "model needs nothing else. A run's folder holds no rows, so its model is fitted from the table that was "
        "searched, which must be unchanged.",
    )
    add_answer_options(parser, "the rows to predict; only the chosen features are needed", MODEL)
    add_predicting_options(parser)
    parser.add_argument(
        "--times",
        metavar="T,T",
        action="append",
        default=[],
        help="for survival times: give the chance of surviving to each (default: three within the follow-up)",
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from ....reports import model_words
    from ....tables.reading import about
    from ....tables.schema.files import later_grid, places_in
    from ....tables.schema.rows import rows_in
    from ....tables.writing import write_grid
    from ....text import counted, printable
    from ...predictions import columns_of, model_named, survival_columns, with_columns

    model = model_named(args)
    check_out(args, model.origin)
    card = model.card
    grid = later_grid(args.data, card.schema, read_options(args), args.also)
    with about(args.data):
        also = list(dict.fromkeys(places_in(grid, args.also)))
        values, remarks = rows_in(grid, card.schema, decimal=args.decimal)
    predicted = columns_of(model.predict(values), card.schema.target.categories)
    chances, meaning = survival_columns(model, values, args.times)
    written = with_columns(grid.only(also), predicted | chances)
    write_grid(written, range(len(written.columns)), args.out, args.force)
    done = f"Wrote {counted(len(values), 'prediction')} to {args.out}, by {model_words.model(card)}."
    lines = [*model.notes, *grid.notes, *remarks, done, *meaning, model_words.threshold(card)]
    print(*map(printable, filter(None, lines)), sep="\n", file=sys.stderr)
