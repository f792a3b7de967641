"""Arithmetic that writes an ONNX graph in place of computing. Numbers are doubles, and indices are int64."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

OPSETS = {"": 17, "ai.onnx.ml": 3}
IR_VERSION = 8
_OF_ML = {"LabelEncoder", "TreeEnsembleRegressor"}
# A file with any other is refused, so none may ever leave this list.
OPERATORS = _OF_ML | {
    "Abs", "Add", "And", "ArgMax", "Cast", "Clip", "Concat", "Div", "Equal", "Exp", "Gather", "Greater", "Identity",
    "IsInf", "IsNaN", "Less", "Log", "MatMul", "Mul", "Or", "Reciprocal", "ReduceSum", "Round", "Softmax", "Sqrt",
    "Sub", "TopK", "Unsqueeze", "Where",
}  # fmt: skip


class Graph:
    def __init__(self, taken: Iterable[str]):
        """`taken` are the names of its inputs and outputs."""
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        used = set(taken)
        self._names = (name for number in count() if (name := f"_{number}") not in used)

    def constant(self, value: Any) -> "Tensor":
        """Python's own numbers become doubles. An array of integers holds indices."""
        array = np.asarray(float(value) if type(value) is int else value)
        array = array.astype({"f": np.float64, "i": np.int64, "U": object}.get(array.dtype.kind, array.dtype))
        self.constants.append(numpy_helper.from_array(array, next(self._names)))
        return Tensor(self, self.constants[-1].name)

    def op(self, kind: str, *inputs: Any, name: str = "", spare: int = 0, **attributes: Any) -> "Tensor":
        """Its first output. It has so many `spare` ones."""
        assert kind in OPERATORS
        given = [(x if isinstance(x, Tensor) else self.constant(x)).name for x in inputs]
        outputs = [name or next(self._names), *(next(self._names) for _ in range(spare))]
        domain = "ai.onnx.ml" if kind in _OF_ML else None
        self.nodes.append(helper.make_node(kind, given, outputs, domain=domain, **attributes))
        return Tensor(self, outputs[0])

    def beside(self, tensors: Iterable["Tensor"]) -> "Tensor":
        return self.op("Concat", *tensors, axis=1)


def _binary(kind: str, swapped: bool = False) -> Any:
    def apply(self: "Tensor", other: Any) -> "Tensor":
        return self.graph.op(kind, *((other, self) if swapped else (self, other)))

    return apply


@dataclass(frozen=True, eq=False)
class Tensor:
    """Its first axis is that of the rows."""

    graph: Graph
    name: str

    __array_ufunc__ = None  # So that NumPy leaves `array * tensor` to this class.
    __add__, __radd__ = _binary("Add"), _binary("Add", swapped=True)
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", swapped=True)
    __mul__, __rmul__ = _binary("Mul"), _binary("Mul", swapped=True)
    __truediv__, __matmul__ = _binary("Div"), _binary("MatMul")
    __lt__, __gt__, equals = _binary("Less"), _binary("Greater"), _binary("Equal")
    __and__, __or__ = _binary("And"), _binary("Or")

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Tensor":
        return self.graph.op(kind, self, *others, **attributes)

    def choose(self, if_true: Any, if_false: Any) -> "Tensor":
        return self.op("Where", if_true, if_false)

    def missing(self) -> "Tensor":
        return self.op("IsNaN")

    def filled(self, value: Any) -> "Tensor":
        """With that in place of NaN."""
        return self.missing().choose(value, self)

    def clip(self, low: float, high: float) -> "Tensor":
        return self.op("Clip", low, high)

    def columns(self, places: Any) -> "Tensor":
        return self.op("Gather", np.asarray(places, np.int64), axis=1)

    def with_axis(self, axis: int) -> "Tensor":
        return self.op("Unsqueeze", np.array([axis]))

    def sum(self, axis: int = 1, keep: bool = True) -> "Tensor":
        return self.op("ReduceSum", np.array([axis]), keepdims=int(keep))

    def doubles(self) -> "Tensor":
        return self.op("Cast", to=TensorProto.DOUBLE)

    def look_up(self, table: Any) -> "Tensor":
        """The entries of a constant that these whole numbers point at."""
        return self.graph.op("Gather", table, self.op("Cast", to=TensorProto.INT64), axis=0)

    def each_row(self, line: Any) -> "Tensor":
        """That constant once for each of these rows."""
        return self.columns([0]).missing().doubles() * 0 + np.asarray(line, float)

    def shares(self) -> "Tensor":
        return self / self.sum()
