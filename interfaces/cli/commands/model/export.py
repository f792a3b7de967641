"""`skerry export`: a run's model as one ONNX file."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from .....selection.errors import InputError
from ...stored_answer import add_point_option, check_new
from .options import add_training_option


def add(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "export",
        usage="%(prog)s DIR --out FILE.onnx [options]",
        help="write a run's model as one ONNX file",
        description="Write the model of a run as one file, which skerry predict, skerry test and onnxruntime can use "
        "without the run or its table. The model is fitted from the table that was searched, which must be unchanged.",
    )
    option = parser.add_argument
    option("folder", metavar="DIR", type=Path, help="the run's folder")
    option(
        "--out",
        metavar="FILE",
        type=Path,
        required=True,
        help="a new .onnx file, or a table for --outer-predictions",
    )
    add_point_option(parser)
    option("--force", action="store_true", help="replace the file if it exists")
    add_training_option(parser)
    option(
        "--outer-predictions",
        action="store_true",
        help="in place of the model, write each row's prediction by the outer fold that left it out",
    )
    option(
        "--also",
        metavar="COL",
        action="append",
        default=[],
        help="with those, one more column, such as an ID; repeatable",
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from ....export.card import check_exportable, rows_warning
    from ....reports import model_words
    from ....text import printable
    from ...predictions import RunModel
    from .outer_predictions import write_outer_predictions

    if args.outer_predictions:
        return print(printable(write_outer_predictions(args)), file=sys.stderr)
    from ....export.writing import write_model

    if args.also:
        raise InputError("--also goes with --outer-predictions, or with skerry predict.")
    if args.out.suffix.lower() != ".onnx":
        raise InputError(
            f"A model is written as ONNX, so give an --out that ends in .onnx, and not {args.out}."
        )
    model = RunModel(args)
    check_exportable(model.learner.name)
    check_new(args.out, args.force, model.inputs)
    write_model(model.blend(), model.card, args.out)
    size = f"{-(-args.out.stat().st_size // 1000):,} kB"
    done = f"Wrote {args.out} ({size}): {model_words.model(model.card)}."
    lines = [*model.notes, done, rows_warning(model.card.blend, str(args.out))]
    print(*map(printable, filter(None, lines)), sep="\n", file=sys.stderr)
