"""The options that say which model is meant."""

from argparse import ArgumentParser
from pathlib import Path

MODEL = "a run's folder, or a file that skerry export wrote"


def add_training_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--train",
        metavar="FILE",
        type=Path,
        help="the table that was searched (default: where the run found it)",
    )


def add_predicting_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--decimal", metavar="MARK", help="the decimal mark of DATA, a point or a comma (default: the run's)"
    )
    add_training_option(parser)
    parser.add_argument(
        "--learner",
        metavar="NAME",
        help="the run's module:factory, if it has one: a folder alone never makes Skerry import code",
    )
