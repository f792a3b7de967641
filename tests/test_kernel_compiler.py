"""Kernels compile with less work than Numba's own way takes, and compute the same."""

import gc
import sys

import numpy as np
import pytest
from numba.core import errors, event
from numba.core.runtime import _nrt_python, rtsys

from skerry.kernel_compiler import compiled


@compiled
def scaled(values, factor):
    for place in range(len(values)):
        values[place] *= factor


@compiled
def scale_rows(matrix):
    scaled(matrix[0], 2)
    scaled(matrix[1], 3)


@compiled
def made(count):
    return np.empty(count)


@compiled
def passes_on(values):
    own = made(len(values))
    for place in range(len(values)):
        own[place] = values[place]
    scaled(own, 2)
    return own[1]


@compiled
def tail(values):
    return values[1:]


@compiled
def picked(values, places):
    return values[places][0]


def test_a_kernel_that_another_calls_is_compiled_once_for_all_literals_and_still_serves_python():
    matrix = np.ones((2, 3))
    with event.install_recorder("numba:compile") as recorder:
        scale_rows(matrix)
    begun = [e.data["dispatcher"].py_func.__name__ for _, e in recorder.buffer if e.is_start]
    assert begun.count("scaled") <= 1
    assert not scaled.signatures
    scaled(matrix[0], 5)
    assert matrix.tolist() == [[10] * 3, [3] * 3]
    assert "NRT_incref" not in scale_rows.inspect_llvm(scale_rows.signatures[0])


@pytest.mark.parametrize(
    ("call", "value"),
    [(passes_on, 2), (lambda values: tail(values)[0], 1), (lambda values: picked(values, np.array([2])), 2)],
)
def test_a_kernel_that_makes_or_returns_an_array_frees_it_exactly_once(call, value):
    values = np.arange(4.0)
    call(values)
    _nrt_python.memsys_enable_stats()
    try:
        before, holders = rtsys.get_allocation_stats(), sys.getrefcount(values)
        assert call(values) == value
        after = rtsys.get_allocation_stats()
    finally:
        _nrt_python.memsys_disable_stats()
    assert after.alloc - before.alloc == after.free - before.free > 0
    assert sys.getrefcount(values) == holders


def test_the_collector_is_back_after_a_failure():
    with pytest.raises(errors.TypingError):
        compiled(lambda n: n.missing)(1)
    assert gc.isenabled()
