"""The `skerry` command.

Each module in `commands/` has `add(subparsers)`, which declares its options and sets `run` to a function from
the parsed arguments to an exit status (None for 0). It imports heavy things inside that function, so that
`--help` is quick and an early Ctrl-C is caught.
"""

import _thread
import argparse
import atexit
import io
import os
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from ...selection.errors import InputError
from ..text import printable
from .exit_status import BAD_INPUT, DONE, FAILED, INTERRUPTED

# Their modules, in the order of `--help`.
COMMANDS: list[str] = [
    "standing.ui",
    "demo",
    "run",
    "resume",
    "report",
    "apply",
    "model.predict",
    "model.test",
    "model.export",
    "rank",
    "standing.serve",
    "invite",
    "island",
    "filter",
    "agents",
]  # fmt: skip

_interrupted = threading.Event()


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any):
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See {self.prog} --help.")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"skerry {version('skerry')}")
        parser.exit()


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="skerry",
        description="Find which columns of a table a model needs, and how well they do on unseen rows.",
        epilog="Start with: skerry ui, skerry demo, or skerry run table.csv",
    )
    top.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    subparsers = top.add_subparsers(title="commands", metavar="COMMAND", dest="command")
    for name in COMMANDS:
        import_module(f"{__package__}.commands.{name}").add(subparsers)
    return top


def parsed(argv: Sequence[str]) -> argparse.Namespace:
    return parser().parse_args(argv, argparse.Namespace(argv=tuple(argv)))


def dispatch(argv: Sequence[str]) -> int:
    """Run one command line and return its exit status. A failure is one line on stderr."""
    try:
        args = parsed(argv)
        if args.command is None:
            parser().print_help(sys.stderr)
            return BAD_INPUT
        status = args.run(args) or DONE
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return FAILED
    except Exception as error:
        if _interrupted.is_set():  # Compiled libraries turn an interrupt into errors of their own.
            return INTERRUPTED
        if os.environ.get("SKERRY_DEBUG"):
            traceback.print_exc()
        print(f"skerry: {explained(error)}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else FAILED


def main() -> NoReturn:
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    sys.unraisablehook = _unraisable
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that the terminal lacks letters for.
    status = dispatch(sys.argv[1:])
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A thread may be deep in a kernel or in the compiler. An ordinary exit would wait for it, or crash it.
    atexit._run_exitfuncs()
    try:
        sys.stdout.flush()
    finally:
        os._exit(status)


def explained(error: Exception) -> str:
    if isinstance(error, InputError | RuntimeError | OSError) and str(error):
        return printable(str(error))
    return printable(f"{type(error).__name__}: {error}. Set SKERRY_DEBUG=1 to see where.")


def _interrupt(*_: object) -> None:
    _interrupted.set()
    raise KeyboardInterrupt


def _unraisable(event: Any) -> None:
    """Python drops an interrupt that lands in a finaliser or a callback from C, so raise it again."""
    if isinstance(event.exc_value, KeyboardInterrupt):
        threading.Timer(0.02, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(event)
