"""Wide vectors as values in kernels.

Numba vectorises a loop over arrays, but stores the result after every step. A value of these types stays in
registers, which makes the learners' inner loops several times faster. LLVM cuts a vector to the width that the
processor has, and every operation works lane by lane, so the results are alike on all of them.

Numba does not see that a cached kernel uses this file. After changing it, delete the `__pycache__` beside it.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # Its own type hints do not know that the first parameter is dropped.

INTS = 32  # Lanes of int32.
SINGLES = 16  # Of float32.
DOUBLES = 32  # Of float64.
_LANES = {types.int32: INTS, types.float32: SINGLES, types.float64: DOUBLES}


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def padded(count: int, lanes: int) -> int:
    return -(-count // lanes) * lanes


class Vector(types.Type):
    def __init__(self, lane: Any):
        self.lane = lane
        super().__init__(name=f"Vector({lane})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector):
        lane = manager.lookup(vector.lane).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, _LANES[vector.lane]))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = signature.args[0]
    cell = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
    return builder.bitcast(cell, context.get_value_type(Vector(array.dtype)).as_pointer())


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """The lanes from flat position `at` of a C-ordered array. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return Vector(array.dtype)(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, Vector(array.dtype)), generate


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to fetch the cache line of flat position `at`, which may be out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        address = builder.bitcast(_address(context, builder, signature, values), byte)
        # For reading, into every level of the cache, as data.
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [byte], kind),
            [address, word(0), word(3), word(1)],
        )

    return types.void(array, types.intp), generate


def _repeat(context: Any, builder: Any, value: Any, vector: Vector) -> Any:
    blank = ir.Constant(context.get_value_type(vector), ir.Undefined)
    first = builder.insert_element(blank, value, ir.IntType(32)(0))
    return builder.shuffle_vector(
        first, blank, ir.Constant(ir.VectorType(ir.IntType(32), blank.type.count), None)
    )


@intrinsic
def fill(_: Any, value: Any) -> Any:
    """An int32, float32 or float64 in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _repeat(context, builder, values[0], signature.return_type)

    return Vector(value)(value), generate


@intrinsic
def spread(_: Any, array: Any, at: Any) -> Any:
    """The value at flat position `at`, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        return _repeat(context, builder, builder.load(builder.gep(data, [values[1]])), signature.return_type)

    return Vector(array.dtype)(array, types.intp), generate


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if a < b else otherwise`, for floats."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", values[0], values[1]), values[2], values[3])

    return a(a, a, a, a), generate


@intrinsic
def add_square(_: Any, total: Any, value: Any) -> Any:
    """total + value², fused if the processor can. Only where the square is exact are both ways the same."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        square = builder.fmul(values[1], values[1], flags=["contract"])
        return builder.fadd(values[0], square, flags=["contract"])

    return total(total, total), generate


def _arithmetic(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction if a.lane == types.int32 else f"f{instruction}")(*values)

        return a(a, a), generate

    @overload(operation)
    def _(a, b):  # type: ignore[no-untyped-def]  # Numba wants this signature and the lambda's to be the same.
        return (lambda a, b: apply(a, b)) if isinstance(a, Vector) and a == b else None


_arithmetic(operator.add, "add")
_arithmetic(operator.sub, "sub")
_arithmetic(operator.mul, "mul")
