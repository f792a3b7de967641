"""`skerry apply`: a table cut down to the chosen features."""

import sys
from argparse import Namespace
from typing import Any

from ..stored_answer import add_answer_options, chosen, options_of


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
    from ...tables.reading import about, read_grid
    from ...tables.writing import check_destination, write_grid
    from ...text import counted, find_name, printable

    result, features = chosen(args.folder, args.point)
    target = result.data.target
    check_destination(args.out, args.data, args.force)
    options = options_of(read_started(args.folder).origin, args)
    grid = read_grid(args.data, options, verbatim=True, wanted=[*features, *args.also, target])
    names = grid.names
    with about(args.data):
        wanted = {find_name(name, names) for name in (*features, *args.also)}
    wanted.update(
        name for name in names if name == target or (target not in names and name.lower() == target.lower())
    )
    write_grid(
        grid, [place for place, name in enumerate(names) if name in wanted], args.out, args.force, copied=True
    )
    done = f"Wrote {counted(len(grid.rows), 'row')} and {counted(len(wanted), 'column')} to {args.out}."
    print(*map(printable, [*grid.notes, done]), sep="\n", file=sys.stderr)
