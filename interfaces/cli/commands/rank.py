"""`skerry rank`: one filter's score for every feature."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from ....selection.errors import InputError
from ...text import printable
from ..table_options import add_split_options, add_table_options, load_table

_MEASURES = {
    "chi2": "chi-squared",
    "info-gain": "information gain in bits",
    "su": "symmetrical uncertainty",
    "relieff": "ReliefF weight",
    "related": "q-value",
    "pairs": "chi-squared of its best set",
    **dict.fromkeys(["fcbf", "interact", "cfs"], "symmetrical uncertainty"),
}
_BAR = 20


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "rank",
        help="score every feature with one filter",
        description="Score every feature with one filter, which needs no learner and gives no estimate. "
        "related, pairs, fcbf, interact and cfs also select a subset. related gives each feature a q-value, and "
        "alone heeds groups and time order. pairs finds sets of two to five that matter only together.",
    )
    add_table_options(parser)
    option = parser.add_argument_group("ranking").add_argument
    option(
        "--filter",
        choices=list(_MEASURES),
        default="info-gain",
        metavar="NAME",
        help=f"{', '.join(_MEASURES)} (default: info-gain)",
    )
    option(
        "--rows",
        type=int,
        metavar="N",
        help="use a stratified sample of about N rows (default: all, or 5,000 for relieff, fcbf, interact and cfs)",
    )
    option(
        "--fdr", type=float, metavar="Q", help="for related: the share of false finds allowed (default: 0.1)"
    )
    option("--json", action="store_true", help="print the scores, and any selection, as JSON")
    add_split_options(parser, splitter=False)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from ....selection.filters import FILTERS
    from ....selection.filters.base import FDR
    from ....selection.run.definition import FEWEST_ROWS
    from ....selection.run.whole_table import verdict_on

    if args.rows is not None and args.rows < FEWEST_ROWS:
        raise InputError(f"--rows must be at least {FEWEST_ROWS}, not {args.rows}.")
    tests = FILTERS[args.filter].tests
    if not tests and (args.fdr is not None or args.time_order or args.time_column):
        raise InputError("--fdr, --time-order and --time-column go with --filter related.")
    fdr = FDR if args.fdr is None else args.fdr
    if not 0 < fdr < 1:
        raise InputError(f"--fdr must be a share between 0 and 1, such as 0.1, not {fdr:g}.")
    args.independent_rows |= not tests
    loaded = load_table(args)
    table, notes = loaded.table, [note.text for note in loaded.notes]
    verdict, rows = verdict_on(
        table, args.filter, args.rows, fdr=fdr, in_time_order=args.time_order or loaded.times is not None
    )
    if table.kind.binned and not tests:
        notes.append(f"Filters need classes, so {table.kind.binned}.")
    if rows < table.rows:
        notes.append(f"Scored on a sample of {rows:,} of the {table.rows:,} rows; --rows sets its size.")
    if loaded.aside:
        notes.append(
            f"Columns that were set aside are listed with {'a q-value of 1' if tests else 'a score of 0'}."
        )
    print("\n".join(notes), file=sys.stderr)

    scores = dict(zip(table.names, verdict.scores.tolist(), strict=True)) | dict.fromkeys(loaded.aside, 0.0)
    scores = dict(sorted(scores.items(), key=lambda pair: -pair[1]))
    selected = None if verdict.selected is None else [table.names[f] for f in verdict.selected]
    q_values = None
    if verdict.q_values is not None:
        found = dict(zip(table.names, verdict.q_values.tolist(), strict=True))
        q_values = {name: found.get(name, 1.0) for name in scores}
    if args.json:
        parts = {"scores": scores, "selected": selected, "q_values": q_values}
        print(json.dumps({name: part for name, part in parts.items() if part is not None}, indent=2))
        return
    heading = f"Features by {_MEASURES[args.filter]}, best first."
    if selected is not None:
        heading += f" {args.filter} selects {len(selected):,} of {len(scores):,}, marked *."
    figures = [f"{q:.2g}" for q in q_values.values()] if q_values else [f"{s:.4f}" for s in scores.values()]
    print(heading, *_lines(scores, figures, set(selected or ())), sep="\n")
    if q_values:
        from ...reports.evidence import Q_VALUE

        print(Q_VALUE, file=sys.stderr)


def _lines(scores: dict[str, float], figures: list[str], selected: set[str]) -> Iterator[str]:
    best, places = max(scores.values()), len(str(len(scores)))
    width = max(map(len, figures))
    for place, ((name, score), figure) in enumerate(zip(scores.items(), figures, strict=True), 1):
        bar = "#" * round(_BAR * score / best) if score > 0 else ""
        mark = "*" if name in selected else " "
        yield f"{place:>{places}}  {figure:>{width}}  {bar:<{_BAR}} {mark} {printable(name)}"
