"""Writes a model and its card as one ONNX file."""

import os
from pathlib import Path

import msgspec
import onnx

from ...agents.files.whole_file import write_whole
from ...selection.model.blend import Blend
from .card import Card, rows_warning
from .graph import IR_VERSION, OPSETS
from .network import graph_of
from .seal import BLANK, CARD, CHECKSUM, sealed


def exported(model: Blend, card: Card) -> bytes:
    if model.baseline:
        steps = zip(model.baseline.times.tolist(), model.baseline.hazards.tolist(), strict=True)
        card = msgspec.structs.replace(card, baseline=tuple(steps))
    proto = onnx.helper.make_model(
        graph_of(model, card),
        ir_version=IR_VERSION,
        opset_imports=[onnx.helper.make_opsetid(*opset) for opset in OPSETS.items()],
        producer_name="skerry",
        producer_version=card.version,
        doc_string=rows_warning(card.blend, "This file"),
    )
    values = {CARD: card} | ({"classes": card.labels} if card.labels else {})
    notes = {key: msgspec.json.encode(value).decode() for key, value in values.items()}
    onnx.helper.set_model_props(proto, notes | {CHECKSUM: BLANK})
    return sealed(proto.SerializeToString())


def write_model(model: Blend, card: Card, path: Path) -> None:
    """`path`, or the file that it is a link to, appears whole or not at all."""
    content = exported(model, card)
    try:
        write_whole(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise OSError(f"Cannot write {path}: {error.strerror or error}.") from error
