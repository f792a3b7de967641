"""e^x and the natural logarithm of arrays, to double precision. Unlike libm's, they are the same on every machine."""

import math
from functools import cache

import numpy as np

from ..arrays import Floats, kernel

_LOG_2_HIGH, _LOG_2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10
_FURTHEST = 300.0  # So that a square, or a sum over rows, is still finite.
_LEAST = 1e-300
_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ODD_SERIES = tuple(2 / power for power in range(21, 0, -2))
_compiled = cache(kernel)  # Numba is slow to import, and whatever holds a table imports this.


def exp(values: Floats | float) -> Floats:
    result = np.array(values, np.float64, order="C")
    _compiled(_exp)(result.reshape(-1))
    return result


def log(values: Floats | float) -> Floats:
    """That of 0 is finite."""
    result = np.array(values, np.float64, order="C")
    _compiled(_log)(result.reshape(-1))
    return result


def _exp(values: Floats) -> None:
    for at in range(len(values)):
        x = min(max(values[at], -_FURTHEST), _FURTHEST)
        whole = np.floor(x * 1.4426950408889634 + 0.5)
        rest, series = x - whole * _LOG_2_HIGH - whole * _LOG_2_LOW, 0.0
        for term in _SERIES:
            series = series * rest + term
        values[at] = series * np.int64((np.int64(whole) + 1023) << 52).view(np.float64)


def _log(values: Floats) -> None:
    """A power of two leaves m between the roots of 1/2 and 2, and log m = 2 artanh((m - 1) / (m + 1))."""
    for at in range(len(values)):
        bits = np.float64(max(values[at], _LEAST)).view(np.int64)
        whole = (bits - 0x3FE6A09E667F3BCD) >> 52
        rest = np.int64(bits - (whole << 52)).view(np.float64)
        ratio, series = (rest - 1) / (rest + 1), 0.0
        for term in _ODD_SERIES:
            series = series * (ratio * ratio) + term
        values[at] = whole * _LOG_2_HIGH + (ratio * series + whole * _LOG_2_LOW)
