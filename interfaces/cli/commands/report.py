"""`skerry report`: rebuild a run's report from its journal."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ...text import printable


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "report",
        help="rebuild a run's report.html",
        description="Rebuild report.html from a run's journal. The run may be complete, interrupted, killed "
        "or still going.",
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="the run's folder")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from ...reports.report import write_report

    print(printable(str(write_report(args.folder))))
