"""`skerry apply`: a table cut down to the chosen features."""

import sys
from argparse import Namespace
from typing import Any

from ..stored_answer import add_answer_options, check_out, chosen
from ..table_options import read_options


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "apply",
        usage="%(prog)s DIR DATA --out FILE [options]",
        help="write a table cut down to the chosen features",
        description="Write the chosen features of a table, and its target if it has one, with their values "
        "untouched. The table may be the one that was searched, or new rows with the same column names.",
    )
    add_answer_options(parser, "the table to cut down")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from ....agents.run_folder import read_started
    from ...tables.reading import about
    from ...tables.schema.files import later_grid, places_in
    from ...tables.writing import write_grid
    from ...text import counted, printable
    from ..searched_table import outline

    result, features = chosen(args.folder, args.point)
    started, target = read_started(args.folder), result.data.target
    check_out(args, started.origin)
    grid = later_grid(args.data, outline(started, result, features), read_options(args), [*args.also, target])
    names = grid.names
    with about(args.data):
        wanted = {names[place] for columns in (features, args.also) for place in places_in(grid, columns)}
    wanted.update(
        name for name in names if name == target or (target not in names and name.lower() == target.lower())
    )
    write_grid(
        grid, [place for place, name in enumerate(names) if name in wanted], args.out, args.force, copied=True
    )
    done = f"Wrote {counted(len(grid.rows), 'row')} and {counted(len(wanted), 'column')} to {args.out}."
    print(*map(printable, [*grid.notes, done]), sep="\n", file=sys.stderr)
