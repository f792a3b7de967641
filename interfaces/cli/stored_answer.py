"""What `apply` and the commands of a model take from a run's folder, and the options that they share."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ...selection.errors import InputError
from .table_options import add_file_options

if TYPE_CHECKING:
    from ...protocols.journal import Origin
    from ...selection.analysis.result import Result
    from ..tables.reading.forms import Conventions
    from ..tables.reading.options import ReadOptions


def add_answer_options(parser: ArgumentParser, data: str, folder: str = "the run's folder") -> None:
    option = parser.add_argument
    option("folder", metavar="DIR", type=Path, help=folder)
    option("data", metavar="DATA", type=Path, help=data)
    option(
        "--out",
        metavar="FILE",
        type=Path,
        required=True,
        help="a new .csv, .tsv, .xlsx, .parquet or .arff file",
    )
    add_point_option(parser)
    option(
        "--also",
        metavar="COL",
        action="append",
        default=[],
        help="one more column, such as an ID; repeatable",
    )
    option(
        "--force", action="store_true", help="replace FILE if it exists; DATA and the run's table never are"
    )
    add_file_options(parser)


def add_point_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--point", metavar="N", type=int, help="another point of the front, counting from 0 for the smallest"
    )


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


def stored_reading(origin: "Origin") -> "tuple[ReadOptions, Conventions | None]":
    """The options with which the run read its table, and how that was written, if the run stored it."""
    import msgspec

    from ..tables.reading.forms import Conventions
    from ..tables.reading.options import ReadOptions

    if not (source := origin.source):
        return ReadOptions(), None
    try:
        options = msgspec.convert(source.options | {"by_value": source.conventions is None}, ReadOptions)
        return options, None if source.conventions is None else msgspec.convert(
            source.conventions, Conventions
        )
    except msgspec.ValidationError as error:
        raise InputError(f"The run's journal is damaged: {error}.") from error


def check_new(out: Path, force: bool, inputs: Iterable[str | Path | None]) -> None:
    """That a file which is no table can be written there, and would replace none of the command's inputs."""
    for path in (Path(path).expanduser() for path in inputs if path):
        if out.exists() and path.exists() and out.samefile(path):
            raise InputError(f"{out} is one of the inputs, and would be lost. Give another --out.")
    if (out.exists() and not out.is_file()) or not Path(os.path.realpath(out)).parent.is_dir():
        raise InputError(f"Cannot write {out}: it must be a file in a folder that exists.")
    if os.path.lexists(out) and not force:
        raise InputError(f"{out} exists. Give another --out, or --force to replace it.")


def check_out(args: Namespace, origin: "Origin") -> None:
    """That `--out` can be written, and is neither the table at hand nor the one that was searched."""
    from ..tables.writing import check_destination

    # A journal of 0.1.0 has the path only as it was typed.
    searched = [origin.source.path if origin.source else origin.path, getattr(args, "train", None)]
    for path in (Path(path).expanduser() for path in searched if path):
        if args.out.exists() and path.exists() and args.out.samefile(path):
            raise InputError(
                f"{args.out} is the table that the run searched, and would be lost. Give another --out."
            )
        check_destination(args.out, path, force=True)
    check_destination(args.out, args.data.expanduser(), args.force)
