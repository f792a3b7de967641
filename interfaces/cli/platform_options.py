"""What the commands of a standing platform share."""

import sys
from argparse import ArgumentParser
from pathlib import Path

from ...selection.errors import InputError
from ..text import printable


def add_join(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--join", type=Path, required=True, metavar="INVITE", help="the invite of a platform, or of a run"
    )


def add_home(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--home",
        type=Path,
        required=True,
        metavar="DIR",
        help="the folder of the platform's accounts and runs",
    )


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def read_text(path: Path) -> str:
    """A password or a certificate. Neither is ever an argument, which any user of the machine can read."""
    try:
        return path.read_text().rstrip("\r\n")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', 'it is not text')}.") from error
