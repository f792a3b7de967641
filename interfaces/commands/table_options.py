"""The options that say how to read and split a table, shared by the commands that take one."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..selection.errors import InputError

if TYPE_CHECKING:
    from ..loading import Loaded
    from ..reading.options import ReadOptions
    from ..selection.problem import Problem
    from ..selection.settings import Settings

_COLUMNS: dict[str, Any] = {"metavar": "COL", "action": "append", "default": []}


def add_table_options(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="the table: CSV, TSV, ARFF, Excel or Parquet")
    add = parser.add_argument_group("columns").add_argument
    add("--target", metavar="COL", help="the column to predict (default: the last)")
    add(
        "--task",
        choices=["classification", "regression"],
        help="whether the target holds classes or a quantity (default: guessed, and stated)",
    )
    add("--groups", metavar="COL", help="rows with the same value here are never on both sides of a split")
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


def add_split_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("splitting").add_mutually_exclusive_group().add_argument
    add("--time-order", action="store_true", help="the rows are in order of time: always test on later ones")
    add("--time-column", metavar="COL", help="like --time-order, by this column of dates or numbers")
    add("--splitter", metavar="MODULE:NAME", help="a scikit-learn splitter, or a function that returns one")


def read_options(args: Namespace) -> "ReadOptions":
    from ..reading.options import ReadOptions

    return ReadOptions(
        encoding=args.encoding,
        delimiter="\t" if args.delimiter in ("tab", r"\t") else args.delimiter,
        decimal=getattr(args, "decimal", None),
        header=args.header,
        sheet=args.sheet,
        missing=tuple(getattr(args, "missing", ())),
        nominal=tuple(getattr(args, "nominal", ())),
    )


def load_table(args: Namespace) -> "Loaded":
    """Heeds `keep`, `together`, `metric` and `learner` too, where a command has them."""
    from ..loading import Roles, load
    from ..selection.learners import is_estimator

    given = vars(args)
    roles = Roles(
        target=args.target,
        regression=_regression(args),
        groups=args.groups,
        time=given.get("time_column"),
        ignore=args.ignore,
        restore=args.restore,
        keep=given.get("keep") or (),
        together=[b.split(",") if isinstance(b, str) else b for b in given.get("together") or ()],
    )
    return load(Path(args.data), read_options(args), roles, is_estimator(given.get("learner")))


def pose_table(args: Namespace, loaded: "Loaded", settings: "Settings") -> "Problem":
    """`pose`, with the splits that the options of `add_split_options` ask for."""
    from ..selection.problem import pose

    if not (args.time_order or args.time_column or args.splitter):
        return pose(loaded.table, settings)
    from sklearn.model_selection import TimeSeriesSplit

    from ..importing import imported
    from ..splitting import pose_split

    cv = imported(args.splitter, "split") if args.splitter else TimeSeriesSplit(max(2, settings.inner or 5))
    if not args.splitter and loaded.table.groups is not None:
        raise InputError(
            "Groups and time order cannot both govern the splits. Give one, or your own --splitter."
        )
    return pose_split(loaded.table, settings, cv, times=loaded.times)


def _regression(args: Namespace) -> bool | None:
    """What the options say of the task, outright or through the learner or the metric."""
    from ..frames import task_of_metric
    from ..selection.learners import is_estimator

    if args.task:
        return args.task == "regression"
    learner, task = getattr(args, "learner", None) or "", None
    if is_estimator(learner):
        from ..estimators import task_of_estimator
        from ..importing import imported

        with suppress(InputError):  # With --join, only the platform's agents need to have it.
            task = task_of_estimator(imported(learner, "fit"))
    return task_of_metric(getattr(args, "metric", None)) if task is None else task
