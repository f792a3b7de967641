"""The options that say who computes a run and where it is shown. None of them changes the answer."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

MOST_WORKERS = 256


def within(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not low <= int(text) <= high:
            raise ArgumentTypeError(f"must be between {low} and {high}, not {text}")
        return int(text)

    return number


def add_port_option(options: Any) -> None:
    """Takes a parser, or a group of its options."""
    options.add_argument(
        "--port",
        type=within(0, 65535),
        default=0,
        metavar="N",
        help="the monitor page's port, on loopback (default: a free one)",
    )


def add_driver_options(parser: ArgumentParser, *, out: bool = True) -> None:
    group = parser.add_argument_group("computing (the answer is the same either way)")
    who = group.add_mutually_exclusive_group()
    who.add_argument(
        "--agents",
        type=within(0, MOST_WORKERS),
        metavar="N",
        help="island agents to start (default: one per core); with 0 the run waits for one to join",
    )
    who.add_argument("--local", action="store_true", help="use threads: no agents, server or monitor page")
    who.add_argument("--join", type=Path, metavar="INVITE", help="submit the run to a standing platform")
    group.add_argument(
        "--threads",
        type=within(1, MOST_WORKERS),
        metavar="N",
        help="threads for --local (default: one per core)",
    )
    group.add_argument(
        "--server",
        choices=["auto", "prosody", "builtin"],
        default="auto",
        help="the private XMPP server (default: Prosody if it is installed, else the built-in one)",
    )
    add_port_option(group)
    output = parser.add_argument_group("output")
    if out:
        output.add_argument(
            "--out",
            type=Path,
            metavar="DIR",
            help="the run's folder, which must be new or empty (default: a new one in ./skerry-runs)",
        )
    output.add_argument("--json", action="store_true", help="print result.json alone on stdout")


def without_driver_options(argv: Sequence[str]) -> tuple[str, ...]:
    """The part of a command line that a colleague needs to get the same answer."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    add_driver_options(parser)
    return tuple(parser.parse_known_args(argv)[1])
