"""`skerry test`: a run's model, or an exported one, scored on another table that has the target."""

import itertools
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .....selection.errors import InputError
from ...stored_answer import add_point_option, check_new
from ...table_options import add_file_options
from .options import MODEL, add_predicting_options

if TYPE_CHECKING:
    from ....validation import Validation


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "test",
        usage="%(prog)s DIR|FILE.onnx DATA [options]",
        help="test a run's model, or an exported one, on another table",
        description="Score a model on a table that has the target, beside the run's own estimate. It says whether the "
        "model held up, which columns have drifted and which rows were also in training, and writes a short report.",
    )
    option = parser.add_argument
    option("folder", metavar="DIR", type=Path, help=MODEL)
    option("data", metavar="DATA", type=Path, help="the table, with the chosen features and the target")
    option(
        "--out",
        metavar="FILE.html",
        type=Path,
        help="the report (default: a new file here, named after DATA)",
    )
    option("--force", action="store_true", help="replace that file if it exists")
    option("--json", action="store_true", help="print the figures as JSON")
    add_point_option(parser)
    option("--target", metavar="COL", help="the target, if DATA has another name for it")
    option("--event", metavar="COL", help="the column of events, or COL=VALUE (default: the run's)")
    option("--exposure", metavar="COL", help="the column of exposures (default: the run's)")
    option("--groups", metavar="COL", help="rows with the same value here count as one for the intervals")
    option(
        "--weight", metavar="COL", help="how much each row counts (default: the run's column, if DATA has it)"
    )
    add_predicting_options(parser)
    add_file_options(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    import msgspec

    from .....agents.files.whole_file import write_whole
    from .....selection.metrics import metric_named
    from .....selection.targets import kind_of
    from ....text import printable
    from ....validation import validated, words
    from ...predictions import model_named
    from .tested_rows import tested_rows

    if args.out and args.out.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"The report is a web page, so give an --out that ends in .html, and not {args.out}."
        )
    model, out = model_named(args), args.out or _unused(args.data)
    check_new(out, args.force, [*model.inputs, args.data])
    rows, overlap, notes = tested_rows(args, model)
    predicted, kind = model.predict(rows.values), kind_of(rows.target)
    if kind.over_time and metric_named(model.card.metric).needs_probabilities:
        predicted = predicted._replace(probabilities=model.survival(rows.values, kind.times(rows.target)))
    test, notes = validated(model.card, rows, predicted, overlap), [*model.notes, *notes]
    for note in notes:
        print(printable(note), file=sys.stderr)
    if args.json:
        sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(test), indent=2) + b"\n")
    else:
        _print(test)
    try:
        write_whole(out.resolve(), words.page(test, model.card, args.data.name, notes).encode())
    except OSError as error:
        raise OSError(f"Cannot write {out}: {error.strerror}. Name another place with --out.") from error
    print(f"Report  {printable(str(out))}", file=sys.stderr if args.json else sys.stdout)


def _unused(data: Path) -> Path:
    stem = f"{Path(data.name).stem[:100]}-test"
    paths = (Path(f"{stem}{f'-{number}' * (number > 1)}.html") for number in itertools.count(1))
    return next(path for path in paths if not path.exists() and not path.is_symlink())


def _print(test: "Validation") -> None:
    from ....text import printable
    from ....validation import words

    rows = [["", "here", "95% interval", "the run", "95% interval"], *words.figures(test)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = [
        "  ".join(["", name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    ]
    lines = [f"{words.headline(test)}.", words.verdict(test), "", *table, "", *words.findings(test)]
    print(*map(printable, lines), sep="\n")
