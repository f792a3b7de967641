"""`skerry run`: from a file to a subset and its estimate."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..driver_options import add_driver_options, without_driver_options
from ..table_options import (
    add_split_options,
    add_table_options,
    load_table,
    problem_from_options,
    read_options,
)

if TYPE_CHECKING:
    from ....protocols.journal import Origin
    from ....selection.data.settings import Settings
    from ....selection.problem import Problem
    from ...tables.preparation import Prepared


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "run",
        usage="%(prog)s DATA [options]",
        help="choose features, and estimate how well they do on unseen rows",
        description="Choose the features of a table that a model needs, and estimate how well that choice "
        "does on rows it never saw.",
    )
    add_table_options(parser)
    add_search_options(parser)
    _add_constraints(parser)
    add_split_options(parser)
    add_driver_options(parser)
    parser.set_defaults(run=run)


def add_search_options(parser: ArgumentParser) -> None:
    option = parser.add_argument_group("searching").add_argument
    option(
        "--learner",
        metavar="NAME",
        help="auto, linear, kernel, boost, knn, nb, nb-discrete, c45, or module:factory for an estimator of your own "
        "(default: auto, a blend of the next three; a paper's search has its paper's learner)",
    )
    option("--search", metavar="NAME", help="islands (the default), steady-state, moga, mofss or fss")
    option(
        "--metric",
        metavar="NAME",
        help="scikit-learn's name for it (default: accuracy; balanced_accuracy if one class has over 80%% of "
        "the rows; RMSE for regression; Poisson deviance for counts; Harrell's C for survival times, "
        "which also have uno_c and ibs)",
    )
    option("--seed", type=int, metavar="N", help="seeds every random choice (default: 0)")
    option(
        "--outer",
        type=int,
        metavar="K",
        help="outer folds behind the estimate; 0 skips it (default: 10, and down to 3 on a long table)",
    )
    option("--inner", type=int, metavar="K", help="folds that score a subset (default: 3 to 5, by the rows)")
    option(
        "--tolerance",
        type=float,
        metavar="SHARE",
        help="the share of the gain over guessing that may be given up for a smaller subset (default: 0.002)",
    )
    option("--islands", type=int, metavar="N", help="populations in each search (default: set by the search)")
    option(
        "--evaluations",
        type=int,
        metavar="N",
        help="subsets that one search may propose (default: set by the learner and the table)",
    )
    option(
        "--time-limit",
        type=float,
        metavar="S",
        help="aim to finish in S seconds; the one setting with which machines may give different answers",
    )
    option(
        "--seed-filter",
        action="append",
        metavar="NAME",
        help="a filter whose ranking seeds the first populations: info-gain, chi2, su, relieff, fcbf, "
        "interact, cfs, pairs, related or none; repeatable (default: set by the search)",
    )
    option("--no-migration", action="store_true", help="let each island evolve alone")


def _add_constraints(parser: ArgumentParser) -> None:
    option = parser.add_argument_group("constraints").add_argument
    option(
        "--trust-extremes",
        action="store_true",
        help="take values far beyond the rest as they are, and not as wild",
    )
    option("--max-features", type=int, metavar="N", help="choose at most N features")
    option(
        "--cost",
        action="append",
        default=[],
        metavar="COL=N|FILE",
        help="what a feature costs, or a table of names and costs; one that is left out costs 1; repeatable",
    )
    option("--max-cost", type=float, metavar="N", help="choose features that cost at most N together")
    option("--keep", action="append", default=[], metavar="COL", help="force a feature in; repeatable")
    option(
        "--together",
        action="append",
        default=[],
        metavar="COL,COL",
        help="features that are kept or dropped as one; repeatable",
    )


def settings_of(args: Namespace, **constraints: Any) -> "Settings":
    from ....selection.data.settings import Settings
    from ....selection.errors import InputError

    filters = args.seed_filter and tuple(args.seed_filter)
    if filters and "none" in filters:
        if set(filters) != {"none"}:
            raise InputError("--seed-filter none cannot go with another --seed-filter.")
        filters = ()
    names: tuple[str, ...] = (
        "learner",
        "search",
        "metric",
        "seed",
        "outer",
        "inner",
        "islands",
        "evaluations",
    )
    names += ("time_limit", "tolerance")
    given = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    return Settings(filters=filters, migration=not args.no_migration, **given, **constraints)


def defined(args: Namespace) -> "tuple[Prepared, Problem, Origin]":
    """The table as it was read, the problem that the options pose, and what the journal says of both."""
    import msgspec

    from ....protocols.journal import Origin, Source
    from ...tables.costs import costs_of, typed_costs

    loaded = load_table(args)
    settings = settings_of(
        args,
        max_features=args.max_features,
        costs=costs_of(typed_costs(args.cost), loaded) if args.cost else None,
        max_cost=args.max_cost,
        trust_extremes=args.trust_extremes,
        keep=loaded.keep,
        together=loaded.together,
    )
    path = str(Path(args.data).expanduser().absolute())
    origin = Origin(
        Path(args.data).name,
        without_driver_options(args.argv),
        tuple(note.text for note in loaded.notes),
        str(args.data),
        Source(path, asdict(read_options(args)), loaded.time, msgspec.to_builtins(loaded.conventions)),
        loaded.alarms,
    )
    return loaded, problem_from_options(args, loaded, settings), origin


def run(args: Namespace) -> int:
    from ..driver import Driver

    with Driver(args) as driver:
        problem, origin = defined(args)[1:]
        for note in origin.notes:
            driver.say(note)
        folder = driver.open(problem, origin)
        del problem
        return driver.start(folder)
