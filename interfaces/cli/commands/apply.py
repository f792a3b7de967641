"""`skerry apply`: a table cut down to the chosen features."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from ....selection.errors import InputError
from ..table_options import add_file_options, read_options


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "apply",
        usage="%(prog)s DIR DATA --out FILE [options]",
        help="write a table cut down to the chosen features",
        description="Write the chosen features of a table, and its target if it has one, with their values "
        "untouched. The table may be the one that was searched, or new rows with the same column names.",
    )
    option = parser.add_argument
    option("folder", metavar="DIR", type=Path, help="the run's folder")
    option("data", metavar="DATA", type=Path, help="the table to cut down")
    option(
        "--out",
        metavar="FILE",
        type=Path,
        required=True,
        help="a new .csv, .tsv, .xlsx, .parquet or .arff file",
    )
    option(
        "--point", metavar="N", type=int, help="another point of the front, counting from 0 for the smallest"
    )
    option(
        "--also",
        metavar="COL",
        action="append",
        default=[],
        help="one more column, such as an ID; repeatable",
    )
    option("--force", action="store_true", help="replace FILE if it exists; DATA itself is never replaced")
    add_file_options(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from ...tables.reading import about, read_grid
    from ...tables.writing import check_destination, write_grid
    from ...text import counted, find_name, printable

    features, target = _chosen(args.folder, args.point)
    check_destination(args.out, args.data, args.force)
    grid = read_grid(args.data, read_options(args), verbatim=True)
    names = grid.names
    with about(args.data):
        wanted = {find_name(name, names) for name in (*features, *args.also)}
    wanted.update(
        name for name in names if name == target or (target not in names and name.lower() == target.lower())
    )
    write_grid(grid, [place for place, name in enumerate(names) if name in wanted], args.out, args.force)
    done = f"Wrote {counted(len(grid.rows), 'row')} and {counted(len(wanted), 'column')} to {args.out}."
    print(*map(printable, [*grid.notes, done]), sep="\n", file=sys.stderr)


def _chosen(folder: Path, point: int | None) -> tuple[tuple[str, ...], str]:
    import msgspec

    from ....agents.run_folder import RESULT
    from ....selection.analysis.result import FORMAT, Result

    try:
        result = msgspec.json.decode((folder / RESULT).read_bytes(), type=Result)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{folder} has no {RESULT}. Name the folder of a run that has ended.") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{folder / RESULT} is damaged: {error}.") from error
    if result.format != FORMAT:
        raise InputError(f"{folder / RESULT} has format {result.format}, and this Skerry reads {FORMAT}.")
    if not result.front:
        raise InputError("That run was stopped before it found a subset. Go on with skerry resume.")
    points = f"--point 0 to {len(result.front) - 1}"
    if point is None and not result.selected:
        raise InputError(
            f"That run found no signal, so it chose nothing. To use a subset anyway, give {points}."
        )
    if point is not None and not 0 <= point < len(result.front):
        raise InputError(f"The front has no point {point}. Give {points}.")
    if result.status != "complete":
        print("That run was interrupted, so this subset is only its best so far.", file=sys.stderr)
    return result.selected if point is None else result.front[point].features, result.data.target
