"""The options that say how to read a table, shared by the commands that read one."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass

from ..selection.table import Table


@dataclass(frozen=True)
class Loaded:
    table: Table
    notes: tuple[str, ...]
    keep: tuple[str, ...] = ()
    together: tuple[tuple[str, ...], ...] = ()


def add_table_options(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("--target", metavar="COL")
    parser.add_argument("--ignore", metavar="COL", action="append", default=[])
    parser.add_argument("--groups", metavar="COL")


def load_table(args: Namespace) -> Loaded:
    from ..frames import to_table
    from ..reading import read_table

    X, y = read_table(args.data, args.target)
    groups = X.pop(args.groups) if args.groups else None
    return Loaded(to_table(X.drop(columns=args.ignore), y, groups), (f"Target: {y.name}",))
