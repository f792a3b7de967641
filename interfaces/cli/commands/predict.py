"""`skerry predict`: the run's model, on the chosen features, applied to new rows."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ....selection.errors import InputError
from ..stored_answer import add_answer_options, check_out, chosen
from ..table_options import read_options


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "predict",
        usage="%(prog)s DIR DATA --out FILE [options]",
        help="predict new rows with the run's model and features",
        description="Write a prediction for each row of a table, and for classes their probabilities. A run's folder "
        "holds no feature values, so the model is fitted from the table that was searched, which must be unchanged.",
    )
    add_answer_options(parser, "the rows to predict; only the chosen features are needed")
    option = parser.add_argument
    option(
        "--decimal", metavar="MARK", help="the decimal mark of DATA, a point or a comma (default: the run's)"
    )
    option(
        "--train",
        metavar="FILE",
        type=Path,
        help="the table that was searched (default: where the run found it)",
    )
    option(
        "--learner",
        metavar="NAME",
        help="the run's module:factory, if it has one: a folder alone never makes Skerry import code",
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from ....agents.run_folder import read_started
    from ....selection.learners import learner_named
    from ...reports import sentences
    from ...tables.reading import about
    from ...tables.schema.files import later_grid, places_in
    from ...tables.schema.rows import rows_in
    from ...tables.writing import write_grid
    from ...text import counted, printable
    from ..predictions import predictions, with_columns
    from ..searched_table import searched

    started = read_started(args.folder)
    origin = started.origin
    if not started.procedure:
        again = shlex.join(["skerry", *(origin.command or ("run", "DATA"))])
        raise InputError(
            f"Skerry {started.version} made {args.folder}, and kept nothing to predict with. Run it again: {again}"
        )
    result, features = chosen(args.folder, args.point)
    learner = learner_named(result.learner)
    if learner.imports and args.learner != learner.name:
        raise InputError(
            f"This run's learner is {learner.name}. To predict with it, add --learner {shlex.quote(learner.name)}"
        )
    if not (training := args.train or (origin.source and Path(origin.source.path))):
        raise InputError(
            "That run did not read its table from a file. Name a file that holds it with --train."
        )
    check_out(args, origin)
    table, schema, notes = searched(training, started, result, features)
    grid = later_grid(args.data, schema, read_options(args), args.also)
    with about(args.data):
        also = list(dict.fromkeys(places_in(grid, args.also)))
        values, remarks = rows_in(grid, schema, decimal=args.decimal)
    point = (result.choice or 0) if args.point is None else args.point
    written = with_columns(grid.only(also), predictions(table, result, point, values))
    write_grid(written, range(len(written.columns)), args.out, args.force)
    model = f"{sentences.model(result, point)} on {counted(len(features), 'feature')}"
    done = f"Wrote {counted(len(values), 'prediction')} to {args.out}, by {model}."
    print(
        *map(printable, [*notes, *grid.notes, *remarks, done, *filter(None, [sentences.threshold(result)])]),
        sep="\n",
        file=sys.stderr,
    )
