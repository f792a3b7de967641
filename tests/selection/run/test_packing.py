import zlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from skerry import InputError
from skerry.selection.data.columns import Columns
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


def held_as(form, table):
    if form == "columns":
        kinds = ["f4", "f8", "f4", "f4", "f8", "f4"]
        return replace(
            table, values=Columns([c.astype(k) for c, k in zip(table.values.T, kinds, strict=True)], 40)
        )
    return replace(table, values=sparse.csc_matrix(table.values))


@given(st.integers(0, 1_000), st.sampled_from(["columns", "sparse"]))
def test_a_large_table_keeps_its_form_and_is_read_in_place(seed, form):
    plain = mixed_table(seed)
    plain.values[:] = plain.values.astype("f4")
    packed = packing.pack(define_problem(table := held_as(form, plain), Settings(outer=2)))
    again = packing.unpack(packed).table
    rows, columns = np.random.default_rng(seed).permutation(40)[:9], np.array([4, 0, 2])
    np.testing.assert_array_equal(again.take(rows, columns).values, plain.values[np.ix_(rows, columns)])
    assert again.sha256 == table.sha256
    assert form == "sparse" or again.sha256 == plain.sha256
    first = again.values.data if form == "sparse" else again.values.arrays[0]
    assert np.shares_memory(first, np.frombuffer(packed, np.uint8))
    with pytest.raises(InputError, match="cut short"):
        packing.unpack(packed[: -64 - seed % 200])


def test_a_sparse_index_past_the_rows_is_refused():
    table = held_as("sparse", mixed_table(0))
    table.values.indices[3] = 40
    with pytest.raises(InputError, match="damaged"):
        packing.unpack(packing.pack(define_problem(table, Settings())))
