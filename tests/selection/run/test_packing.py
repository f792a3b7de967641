import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skerry import InputError
from skerry.selection.data.settings import Settings
from skerry.selection.run import packing
from skerry.selection.run.definition import define_problem
from support import mixed_table


@given(st.integers(0, 1_000), st.sampled_from([0, 3]))
def test_a_problem_comes_back_as_it_went(seed, classes):
    table = replace(mixed_table(seed, classes=classes), groups=np.arange(40) // 2)
    problem = define_problem(table, Settings(seed=seed, outer=3, keep=("x1",)))
    again = packing.unpack(packing.pack(problem))
    assert (again.table.sha256, again.settings) == (problem.table.sha256, problem.settings)
    assert np.array_equal(again.table.groups, table.groups)
    assert [test.tolist() for _, test in again.outer] == [test.tolist() for _, test in problem.outer]


def test_a_packed_problem_cut_short_is_refused():
    with pytest.raises(InputError, match="cut short"):
        packing.unpack(packing.pack(define_problem(mixed_table(0), Settings()))[:-9])


def test_a_code_that_a_kernel_would_read_out_of_bounds_is_refused():
    table = mixed_table(0)
    table.values[0, np.flatnonzero(table.arity)[0]] = 4
    with pytest.raises(InputError, match="out of range"):
        packing.unpack(packing.pack(define_problem(table, Settings())))


def test_unpacking_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(packing, "MOST_BYTES", 1_000)
    with pytest.raises(InputError, match="over 1,000 bytes"):
        packing.unpack(zlib.compress(bytes(10**6)))
