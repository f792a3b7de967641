"""The options that say how to read and split a table, shared by the commands that take one."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...selection.errors import InputError

if TYPE_CHECKING:
    from ...selection.data.settings import Settings
    from ...selection.problem import Problem
    from ..tables.preparation import Prepared
    from ..tables.reading.options import ReadOptions

_COLUMNS: dict[str, Any] = {"metavar": "COL", "action": "append", "default": []}


def add_table_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", help="the table: CSV, TSV, ARFF, Excel, Parquet, Stata, SPSS, SAS or svmlight"
    )
    add = parser.add_argument_group("columns").add_argument
    add("--target", metavar="COL", help="the column to predict (default: the last)")
    add(
        "--task",
        choices=["classification", "regression", "counts", "survival"],
        metavar="KIND",
        help="classification, regression, counts or survival (default: guessed, and stated)",
    )
    add(
        "--event",
        metavar="COL",
        help="the target is a survival time, and this says whether the event came then; COL=VALUE names the event",
    )
    add(
        "--exposure",
        metavar="COL",
        help="the target is a count or an amount, which came about over this exposure",
    )
    add("--groups", metavar="COL", help="rows with the same value here are never on both sides of a split")
    add("--weight", metavar="COL", help="how much each row counts: a weight of 2 is as two copies of the row")
    add("--ignore", **_COLUMNS, help="leave a column out; repeatable")
    add("--restore", **_COLUMNS, help="let the search use a column that would be set aside; repeatable")
    add("--nominal", **_COLUMNS, help="a column whose numbers are codes, not amounts; repeatable")
    add(
        "--missing",
        metavar="WORD",
        action="append",
        default=[],
        help="another spelling of a missing value; repeatable",
    )
    add("--decimal", metavar="MARK", help="the decimal mark, a point or a comma (default: worked out)")
    add_file_options(parser)


def add_file_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the file (each is worked out if not given)").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--header", metavar="ROW", type=int, help="the row with the names, counting from 1; 0 for none")
    add("--delimiter", metavar="CHAR", help="what separates cells, such as ; or tab")
    add("--encoding", metavar="NAME", help="the text encoding, such as cp1251 or shift_jis")
    add(
        "--transpose",
        action=BooleanOptionalAction,
        help="the features are in rows, and the samples in columns",
    )


def add_split_options(parser: ArgumentParser, splitter: bool = True) -> None:
    add = parser.add_argument_group("splitting").add_mutually_exclusive_group().add_argument
    add(
        "--independent-rows",
        action="store_true",
        help="shuffle rows even if they look like copies, a series in time, or rows of one person",
    )
    add("--time-order", action="store_true", help="the rows are in order of time: always test on later ones")
    add("--time-column", metavar="COL", help="like --time-order, by this column of dates or numbers")
    if splitter:
        add(
            "--splitter",
            metavar="MODULE:NAME",
            help="a scikit-learn splitter, or a function that returns one",
        )


def read_options(args: Namespace) -> "ReadOptions":
    from ..tables.reading.options import ReadOptions

    return ReadOptions(
        encoding=args.encoding,
        delimiter="\t" if args.delimiter in ("tab", r"\t") else args.delimiter,
        decimal=getattr(args, "decimal", None),
        header=args.header,
        sheet=args.sheet,
        missing=tuple(getattr(args, "missing", ())),
        nominal=tuple(getattr(args, "nominal", ())),
        transpose=args.transpose,
    )


def load_table(args: Namespace) -> "Prepared":
    """Heeds `keep`, `together`, `metric` and `learner` too, where a command has them."""
    from ...selection.learners import AUTO, learner_named
    from ..importing import imported
    from ..tables.loading import load
    from ..tables.preparation import Roles
    from ..tables.task import asked_kind

    given = vars(args)
    learner, estimator = learner_named(given.get("learner") or AUTO), None
    if learner.imports and not args.task:
        with suppress(InputError):  # With --join, only the platform's agents need to have it.
            estimator = imported(learner.name, "fit")
    roles = Roles(
        target=args.target,
        kind=asked_kind(args.task, estimator, given.get("metric"), learner),
        event=args.event,
        exposure=args.exposure,
        groups=args.groups,
        weight=args.weight,
        time=given.get("time_column"),
        independent=given.get("independent_rows", True) or given["time_order"],
        own_splits=bool(given.get("splitter")),
        trust_extremes=given.get("trust_extremes", True),
        ignore=args.ignore,
        restore=args.restore,
        keep=given.get("keep") or (),
        together=[b.split(",") if isinstance(b, str) else b for b in given.get("together") or ()],
    )
    return load(Path(args.data), read_options(args), roles, learner)


def problem_from_options(args: Namespace, loaded: "Prepared", settings: "Settings") -> "Problem":
    """`define_problem`, with the splits that the options of `add_split_options` ask for."""
    from ...selection.run.definition import define_problem

    if not (args.time_order or args.splitter or loaded.times is not None):
        return define_problem(loaded.table, settings)
    import numpy as np

    from ..importing import imported
    from ..tables.splitting import problem_with_splits

    if args.time_order:
        loaded = replace(loaded, times=np.arange(loaded.table.rows, dtype=float))
    return problem_with_splits(loaded, settings, imported(args.splitter, "split") if args.splitter else None)
