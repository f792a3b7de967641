"""`skerry resume`: go on with a run that was interrupted or killed."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..driver_options import add_driver_options


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "resume",
        usage="%(prog)s DIR [options]",
        help="go on with a run that was interrupted or killed",
        description="Go on with a run from its last checkpoints, to the answer that it would have given. "
        "Of a complete run, show the answer again.",
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="the run's folder")
    parser.add_argument(
        "--learner",
        metavar="NAME",
        help="the run's module:factory, if it has one: a folder alone never makes Skerry import code",
    )
    add_driver_options(parser, out=False)
    parser.set_defaults(run=run)


def run(args: Namespace) -> int:
    from ..driver import Driver

    with Driver(args) as driver:
        return driver.resume(args.folder)
