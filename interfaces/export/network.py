"""A blend as an ONNX graph, from the features as users hold them to the prediction."""

from collections.abc import Sequence
from functools import reduce
from operator import add, or_

import numpy as np
from onnx import GraphProto, TensorProto, ValueInfoProto, helper

from ...selection.data.cells import Mending
from ...selection.model.blend import Blend, Fitted
from ..tables.schema import Column
from ..tables.schema.values import absent_numbers
from .card import PREDICTION, PROBABILITIES, Card
from .graph import Graph, Tensor
from .learners import outputs_of

_TYPES = {str: TensorProto.STRING, bool: TensorProto.BOOL, int: TensorProto.INT64, float: TensorProto.DOUBLE}


def graph_of(model: Blend, card: Card) -> GraphProto:
    graph = Graph([*card.inputs, PREDICTION, PROBABILITIES])
    features = list(zip(card.inputs, card.schema.features, strict=True))
    values = graph.beside(_coded(Tensor(graph, name), c, card.schema.missing) for name, c in features)
    values = values.op("IsInf").choose(np.nan, values)
    mendings = {id(part.mending): part.mending for part in model.parts}
    mended = {key: _mended(mending, values) if mending else values for key, mending in mendings.items()}
    outputs = reduce(add, (_part(part, mended[id(part.mending)]) * part.weight for part in model.parts))
    declared = (_of_classes if card.labels else _of_numbers)(model, card, outputs)
    inputs = [_declared(name, str if column.nominal else float) for name, column in features]
    return helper.make_graph(graph.nodes, "skerry", inputs, declared, graph.constants)


def _of_numbers(model: Blend, card: Card, outputs: Tensor) -> list[ValueInfoProto]:
    kind = model.schema.kind
    outputs.columns(0).op("Exp" if kind.by_likelihood and not kind.over_time else "Identity", name=PREDICTION)
    return [_declared(PREDICTION, float)]


def _of_classes(model: Blend, card: Card, outputs: Tensor) -> list[ValueInfoProto]:
    order = [model.schema.classes.index(name) for name in card.schema.target.categories]
    outputs.columns(order).shares().op("Identity", name=PROBABILITIES)
    # Skerry's probabilities are singles, and of tied classes it takes the first in its own order.
    ours = sorted(order)
    tilted = (outputs if model.tilt is None else outputs * model.tilt).columns(ours)
    best = tilted.op("Cast", to=TensorProto.FLOAT).op("ArgMax", axis=1, keepdims=0)
    best.look_up(np.array([card.labels[order.index(c)] for c in ours])).op("Identity", name=PREDICTION)
    return [_declared(PREDICTION, type(card.labels[0])), _declared(PROBABILITIES, float, len(order))]


def _declared(name: str, kind: type, *more: int) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, _TYPES[kind], ["rows", *more])


def _coded(cells: Tensor, column: Column, missing: Sequence[str]) -> Tensor:
    """Rows x 1, as a Table holds them."""
    if column.nominal:
        places = {text: place for place, text in enumerate(column.categories)}
        places = (
            {"": -1} | {c: places[text] for c, text in column.form.labels.items() if text in places} | places
        )
        codes = cells.op(
            "LabelEncoder", keys_strings=list(places), values_int64s=list(places.values()), default_int64=-1
        ).doubles()
        cells = (codes < 0).choose(np.nan, codes)
    elif column.form.kind == "number" and len(absent := absent_numbers(column, missing)):
        cells = reduce(or_, map(cells.equals, absent)).choose(np.nan, cells)
    return cells.with_axis(1)


def _mended(mending: Mending, values: Tensor) -> Tensor:
    """As `Mending.values`."""
    low, high = mending.fences
    if np.isfinite(mending.fences).any():
        below, above = values < low, values > high
        mirrored = above.choose(2 * high, 2 * low) - values
        within = (above & (mirrored > mending.centres)) | (below & (mirrored < mending.centres))
        values = (below | above).choose(within.choose(mirrored, np.nan), values)
    values = values.filled(np.where(mending.complete, mending.centres, np.nan))
    if not len(mending.marked):
        return values
    return values.graph.beside([values, values.columns(mending.marked).missing().doubles()])


def _part(part: Fitted, values: Tensor) -> Tensor:
    """As `Fitted.outputs`."""
    outputs = outputs_of(part.predictor, values)
    if part.shift is None:
        return outputs
    return ((outputs.op("Softmax", axis=1) if part.predictor.logarithmic else outputs) * part.shift).shares()
