"""`skerry demo`: a run to watch, on a data set that scikit-learn ships."""

import sys
from argparse import Namespace
from typing import Any

from ....agents.launch import posix
from ....selection.errors import InputError
from ..driver_options import add_driver_options, without_driver_options
from .run import add_search_options, settings_of

_NOTE = (
    "Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian: which of 30 measurements of "
    "cell nuclei tell a malignant tumour from a benign one, in 569 patients?"
)
_AGENTS = 3  # One for each island, on any machine. They mostly wait for the pace.


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "demo",
        usage="%(prog)s [options]",
        help="watch a run on a sample data set",
        description="Run on scikit-learn's breast cancer data, slowed down so that there is time to watch and "
        "to add an agent to the three that it starts. In a terminal, the monitor page opens and stays up until Ctrl-C.",
    )
    parser.add_argument(
        "--pace",
        type=float,
        default=0.6,
        metavar="S",
        help="the least time for one epoch of agents, in seconds; 0 for full speed (default: 0.6)",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the monitor page's address")
    add_search_options(parser)
    add_driver_options(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> int:
    from ..driver import Driver

    if not 0 <= args.pace <= 5:
        raise InputError(f"--pace must be between 0 and 5 seconds, not {args.pace}.")
    if args.pace and args.agents is None and not (args.local or args.join) and posix.agents_can_run():
        args.agents = _AGENTS
    watched = sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()
    with Driver(args, pace=args.pace, browse=watched and not args.no_browser, stay=watched) as driver:
        driver.say(_NOTE)
        from sklearn.datasets import load_breast_cancer

        from ....protocols.journal import Origin
        from ....selection.run.definition import define_problem
        from ...tables.dataframes import to_table

        data = load_breast_cancer(as_frame=True)
        diagnosis = data.target.map(dict(enumerate(data.target_names))).rename("diagnosis")
        problem = define_problem(to_table(data.data, diagnosis), settings_of(args))
        if args.pace and not (args.local or args.join):
            driver.say("The agents are slowed down so that you can watch them. --pace 0 lets them run.")
        return driver.start(
            driver.open(problem, Origin("breast-cancer", without_driver_options(args.argv), (_NOTE,)))
        )
