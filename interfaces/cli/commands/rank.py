"""`skerry rank`: one filter's score for every feature."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from ....selection.errors import InputError
from ...text import printable
from ..table_options import add_table_options, load_table

_MEASURES = {
    "chi2": "chi-squared",
    "info-gain": "information gain in bits",
    "su": "symmetrical uncertainty",
    "relieff": "ReliefF weight",
    "pairs": "chi-squared of its best pair",
    **dict.fromkeys(["fcbf", "interact", "cfs"], "symmetrical uncertainty"),
}
_BAR = 20


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "rank",
        help="score every feature with one filter",
        description="Score every feature with one filter, which needs no learner and gives no estimate. "
        "pairs, fcbf, interact and cfs also select a subset.",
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
    option("--json", action="store_true", help="print the scores, and any selection, as JSON")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from ....selection.run.definition import FEWEST_ROWS
    from ....selection.run.whole_table import verdict_on

    if args.rows is not None and args.rows < FEWEST_ROWS:
        raise InputError(f"--rows must be at least {FEWEST_ROWS}, not {args.rows}.")
    loaded = load_table(args)
    table, notes = loaded.table, [note.text for note in loaded.notes]
    verdict, rows = verdict_on(table, args.filter, args.rows)
    if table.regression:
        notes.append("Filters need classes, so the target was cut into up to five bins of equal count.")
    if rows < table.rows:
        notes.append(f"Scored on a sample of {rows:,} of the {table.rows:,} rows; --rows sets its size.")
    if loaded.aside:
        notes.append("Columns that were set aside are listed with a score of 0.")
    print("\n".join(notes), file=sys.stderr)

    scores = dict(zip(table.names, verdict.scores.tolist(), strict=True)) | dict.fromkeys(loaded.aside, 0.0)
    scores = dict(sorted(scores.items(), key=lambda pair: -pair[1]))
    selected = None if verdict.selected is None else [table.names[f] for f in verdict.selected]
    if args.json:
        print(json.dumps({"scores": scores} | ({} if selected is None else {"selected": selected}), indent=2))
        return
    heading = f"Features by {_MEASURES[args.filter]}, best first."
    if selected is not None:
        heading += f" {args.filter} selects {len(selected):,} of {len(scores):,}, marked *."
    print(heading, *_lines(scores, set(selected or ())), sep="\n")


def _lines(scores: dict[str, float], selected: set[str]) -> Iterator[str]:
    best, places = max(scores.values()), len(str(len(scores)))
    figures = [f"{score:.4f}" for score in scores.values()]
    width = max(map(len, figures))
    for place, ((name, score), figure) in enumerate(zip(scores.items(), figures, strict=True), 1):
        bar = "#" * round(_BAR * score / best) if score > 0 else ""
        mark = "*" if name in selected else " "
        yield f"{place:>{places}}  {figure:>{width}}  {bar:<{_BAR}} {mark} {printable(name)}"
