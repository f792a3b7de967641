"""A first run has a second process compile its learners' kernels."""

import sys

import numba
import numpy as np
import pandas as pd
import pytest

from skerry.interfaces.local.compiling import compiling_ahead
from skerry.interfaces.tables.dataframes import to_table
from skerry.prosody.tether import Tether
from skerry.selection.arrays import kernel
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem


@pytest.fixture
def helpers(monkeypatch, tmp_path):
    started, start = [], Tether.start
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def recorded(*arguments, **options):
        started.append(start(*arguments, **options | {"stderr": None}))
        return started[-1]

    monkeypatch.setattr(Tether, "start", recorded)
    return started


def problem(learner="auto", regression=False):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 6))).add_prefix("x")
    return define_problem(
        to_table(X, X["x5"] + X["x0"] if regression else X["x5"] > 0), Settings(learner=learner)
    )


def miss():
    assert kernel(lambda n: n + 1)(1) == 2


@pytest.mark.parametrize("regression", [False, True])
def test_the_helper_starts_at_the_first_miss_and_gets_through_every_learner(helpers, regression):
    with compiling_ahead(problem(regression=regression)):
        assert numba.njit(lambda n: -n)(1) == -1
        assert not helpers
        miss()
        kernel(lambda: None)()
        assert [helper.wait() for helper in helpers] == [0]


def test_the_helper_ends_with_the_run_and_none_starts_after_it_or_for_kernels_that_are_kept(helpers):
    with compiling_ahead(problem()):
        miss()
    assert helpers[0].poll() is not None
    with compiling_ahead(problem()):
        miss()
    kernel(lambda: None)()
    assert len(helpers) == 1


def test_a_run_goes_on_where_no_process_can_be_started(helpers, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    with compiling_ahead(problem()):
        miss()
    assert not helpers
