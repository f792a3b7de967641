"""What `apply` and `predict` take from a run's folder, and the options that they share."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...selection.errors import InputError
from .table_options import add_file_options, read_options

if TYPE_CHECKING:
    from ...protocols.journal import Origin
    from ...selection.analysis.result import Result
    from ..tables.reading.options import ReadOptions


def add_answer_options(parser: ArgumentParser, data: str) -> None:
    option = parser.add_argument
    option("folder", metavar="DIR", type=Path, help="the run's folder")
    option("data", metavar="DATA", type=Path, help=data)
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


def chosen(folder: Path, point: int | None) -> "tuple[Result, tuple[str, ...]]":
    """The run's result, and the features of its choice or of another point."""
    from ...agents.run_folder import read_result

    result = read_result(folder)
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
    return result, result.selected if point is None else result.front[point].features


def options_of(origin: "Origin", args: Namespace | None = None) -> "ReadOptions":
    """How the run read its table, but for what `args` say."""
    import msgspec

    from ..tables.reading.options import ReadOptions

    try:
        options = msgspec.convert(origin.source.options if origin.source else {}, ReadOptions)
    except msgspec.ValidationError as error:
        raise InputError(f"The run's journal is damaged: {error}.") from error
    given = asdict(read_options(args)) if args else {}
    return replace(options, **{name: value for name, value in given.items() if value not in (None, ())})
