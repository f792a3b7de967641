"""Wide vectors as values in kernels.

Numba vectorises a loop over arrays, but stores the result after every step. A value of these types stays in
registers, which makes the learners' inner loops several times faster. LLVM cuts a vector to the width that the
processor has, and every operation works lane by lane, so the results are alike on all of them.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

intrinsic: Any = extending.intrinsic  # Its own type hints do not know that the first parameter is dropped.

INTS = 32  # Lanes of int32.
SINGLES = 16  # Of float32.
DOUBLES = 32  # Of float64.
NARROW = 16  # Of float64, where a kernel holds several rows in registers at once.
_LANES = {types.int32: INTS, types.float32: SINGLES, types.float64: DOUBLES}


def aligned(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.__array_interface__["data"][0] % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def padded(count: int, lanes: int) -> int:
    return -(-count // lanes) * lanes


class Vector(types.Type):
    def __init__(self, lane: Any, count: int | None = None):
        self.lane, self.count = lane, count or _LANES[lane]
        super().__init__(name=f"Vector({lane}, {self.count})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector):
        lane = manager.lookup(vector.lane).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.count))


def _address(context: Any, builder: Any, signature: Any, values: Any, vector: Vector) -> Any:
    array = signature.args[0]
    cell = builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])
    return builder.bitcast(cell, context.get_value_type(vector).as_pointer())


def _loader(count: int | None, repeated: bool) -> Any:
    @intrinsic
    def read(_: Any, array: Any, at: Any) -> Any:
        vector = Vector(array.dtype, count)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            address = _address(context, builder, signature, values, vector)
            if not repeated:
                return builder.load(address, align=4)
            lane = context.get_value_type(array.dtype).as_pointer()
            return _repeat(context, builder, builder.load(builder.bitcast(address, lane)), vector)

        return vector(array, types.intp), generate

    return read


# Each takes a C-ordered array and a flat position. Bounds are not checked.
load, load_narrow, load_pair = (_loader(count, repeated=False) for count in (None, NARROW, 2))
# The one value at that position, in every lane.
spread, spread_narrow = (_loader(count, repeated=True) for count in (None, NARROW))


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, vector), align=4)

    return types.void(array, types.intp, vector), generate


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to fetch the cache line of flat position `at`, which may be out of bounds."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        byte, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, word, word, word])
        address = builder.bitcast(_address(context, builder, signature, values, Vector(array.dtype)), byte)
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


def _shuffler(picks: Sequence[int]) -> Any:
    @intrinsic
    def shuffle(_: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.shuffle_vector(
                *values, ir.Constant(ir.VectorType(ir.IntType(32), SINGLES), list(picks))
            )

        return a(a, a), generate

    return shuffle


# Of two float32 vectors laid end to end, the lanes at even places, and those at odd ones.
evens, odds = (_shuffler(range(start, 2 * SINGLES, 2)) for start in (0, 1))
# The two halves of a0, b0, a1, b1, ...
zip_low, zip_high = (
    _shuffler([half + lane // 2 + lane % 2 * SINGLES for lane in range(SINGLES)])
    for half in (0, SINGLES // 2)
)


@intrinsic
def exp(_: Any, x: Any) -> Any:
    """e^x for x <= 0, and no less than e^-60. Unlike libm's, it is the same on every machine."""
    bits, mantissa, degree = (32, 23, 6) if x.lane == types.float32 else (64, 52, 11)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats, whole = context.get_value_type(x), ir.VectorType(ir.IntType(bits), x.count)

        def number(value: float, kind: Any = floats) -> Any:
            return ir.Constant(kind, [value] * x.count)

        bounded = builder.select(
            builder.fcmp_ordered(">", values[0], number(-60.0)), values[0], number(-60.0)
        )
        # Adding so large a number rounds to a whole power of two, and leaves that in the lowest bits.
        large = number(1.5 * 2**mantissa)
        rounded = builder.fadd(builder.fmul(bounded, number(1 / math.log(2))), large)
        rest = builder.fsub(bounded, builder.fmul(builder.fsub(rounded, large), number(math.log(2))))
        series = number(1 / math.factorial(degree))
        for power in reversed(range(degree)):
            series = builder.fadd(builder.fmul(series, rest), number(1 / math.factorial(power)))
        exponent = builder.shl(builder.bitcast(rounded, whole), number(mantissa, whole))
        return builder.bitcast(builder.add(builder.bitcast(series, whole), exponent), floats)

    return x(x), generate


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
    """An `overload` would be compiled as a function of its own, for each type of vector."""

    @type_callable(operation)
    def _(_: Any) -> Any:
        return lambda a, b: a if isinstance(a, Vector) and a == b else None

    @lower_builtin(operation, Vector, Vector)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = signature.return_type.lane == types.int32
        return getattr(builder, instruction if whole else f"f{instruction}")(*values)


_arithmetic(operator.add, "add")
_arithmetic(operator.sub, "sub")
_arithmetic(operator.mul, "mul")
_arithmetic(operator.truediv, "div")
