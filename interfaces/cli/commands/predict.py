"""`skerry predict`: the run's learner, on the chosen features, applied to new rows."""

import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ....selection.errors import InputError
from ..stored_answer import add_answer_options, chosen, options_of


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "predict",
        usage="%(prog)s DIR DATA --out FILE [options]",
        help="predict new rows with the run's learner and features",
        description="Write a prediction for each row of a table, and for classes their probabilities. A run's folder "
        "holds no feature values, so the model is fitted from the table that was searched, which must be unchanged.",
    )
    add_answer_options(parser, "the rows to predict; only the chosen features are needed")
    option = parser.add_argument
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
    import numpy as np

    from ....agents.run_folder import read_started
    from ....selection.learners import learner_named
    from ...tables.new_rows import coded_file
    from ...tables.reading import about, read_grid
    from ...tables.writing import check_destination, write_grid
    from ...text import counted, find_name, printable
    from ..predictions import predictions, searched_table, with_columns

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
    for source in (training, args.data):
        check_destination(args.out, source, args.force)
    options = options_of(origin, args)
    grid = read_grid(args.data, options, verbatim=True, wanted=[*features, *args.also])
    with about(args.data):
        also = [grid.names.index(find_name(name, grid.names)) for name in dict.fromkeys(args.also)]
    table = searched_table(training, started, result)
    places = [table.names.index(name) for name in features]
    values = coded_file(args.data, grid, options, table.take(np.arange(0), np.array(places)))
    written = with_columns(grid.only(also), predictions(table, places, result, values))
    write_grid(written, range(len(written.columns)), args.out, args.force)
    model = f"{learner.name} on {counted(len(places), 'feature')}"
    done = f"Wrote {counted(len(values), 'prediction')} to {args.out}, by {model}."
    print(*map(printable, [*grid.notes, done]), sep="\n", file=sys.stderr)
