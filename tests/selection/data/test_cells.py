"""Wild values and telling gaps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import troubles
from skerry import C45Classifier, IslandSelector
from skerry.selection.analysis.result import result_of
from skerry.selection.data.cells import Mending, limits
from skerry.selection.data.settings import Settings
from skerry.selection.learners import LEARNERS
from skerry.selection.metrics import RMSE
from skerry.selection.model.training import trained
from skerry.selection.records import Part
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve
from support import numeric_table, planted

seeds = st.integers(0, 10_000)


@given(
    seed=seeds,
    rows=st.integers(40, 2_000),
    code=st.sampled_from([9999, -999, 99999999]),
    share=st.sampled_from([0, 0.03, 0.3]),
)
def test_a_code_is_wild_and_nothing_else_is(seed, rows, code, share):
    rng = np.random.default_rng(seed)
    column, coded = rng.normal(size=rows) * 3 + 20, np.arange(rows) <= share * rows
    column[coded], column[-3:] = code, np.nan
    (low, high), _ = limits(column[:, None])
    assert np.array_equal((column < low) | (column > high), coded)


@given(
    seed=seeds,
    rows=st.integers(100, 2_000),
    kind=st.sampled_from(["prices", "incomes", "claims", "counts", "bits"]),
)
def test_honest_heavy_tails_are_left_whole(seed, rows, kind):
    rng = np.random.default_rng(seed)
    column = {
        "prices": lambda: rng.lognormal(12, 1.2, rows),
        "incomes": lambda: rng.pareto(2, rows),
        "claims": lambda: (rng.random(rows) < 0.1) * rng.lognormal(8, 1, rows),
        "counts": lambda: rng.geometric(0.7, rows) - 1.0,
        "bits": lambda: (rng.random(rows) < 0.02) * 1e6,
    }[kind]()
    assert limits(column[:, None])[0][:, 0].tolist() == [column.min(), column.max()]


def test_gaps_are_marked_only_where_they_tell_of_the_target():
    table = planted(400, 3)
    table.values[(table.target == 1) & (np.arange(400) % 2 == 0), 1] = np.nan
    table.values[::7, 2] = np.nan
    assert Mending.learn(table, np.arange(400), extremes=False).marked.tolist() == [1]


@pytest.mark.parametrize("learner", ["auto", *LEARNERS])
@pytest.mark.parametrize("values", ["ticked", "measured"])
def test_every_learner_and_filter_sees_whether_a_value_is_missing(learner, values):
    table = planted(200, 12, informative=0)
    gaps = table.target ^ (np.random.default_rng(0).random(200) < 0.1) == 1
    table.values[:, 4] = np.where(gaps, np.nan, 1 if values == "ticked" else table.values[:, 4])
    ledger = solve(define_problem(table, Settings(learner=learner, outer=2, evaluations=150)))
    assert {ranking.features[0] for ranking in ledger.accounts[0].rankings.values() if ranking.features} == {
        4
    }
    assert "x4" in result_of(ledger).selected
    assert result_of(ledger).estimate.selected < 0.2


@pytest.mark.parametrize("learner", ["auto", "linear", "knn"])
def test_one_wild_cell_is_named_and_changes_little(learner):
    frame = troubles.linear(np.random.default_rng(0), 300)
    frame.loc[17, "x0"] = 9999
    with pytest.warns(UserWarning, match='"x0" has 9999 in row 17'):
        selector = IslandSelector(learner, outer=3, evaluations=200).fit(frame.drop(columns="y"), frame.y)
    assert selector.result_.selected == ("x0", "x1")
    assert selector.estimate_.selected < 0.8
    assert np.abs(selector.predict(frame.drop(columns="y"))).max() < 10


def test_a_wild_target_is_withstood_but_never_hidden_from_the_estimate():
    frame = troubles.linear(np.random.default_rng(0), 300)
    frame.loc[17, "y"] = 9999
    X = frame.drop(columns="y")
    with pytest.warns(UserWarning, match='Wild target: "y" has 9999 in row 17'):
        selector = IslandSelector(outer=3).fit(X, frame.y)
    assert selector.result_.selected == ("x0", "x1")
    assert selector.estimate_.selected == pytest.approx(9999 / np.sqrt(300), 0.01)
    assert "a few very large misses" in selector.report()
    trusting = IslandSelector("linear", outer=0, trust_extremes=True).fit(X, frame.y)
    assert trusting.notes_ == []
    assert trusting.predict(X).mean() == pytest.approx(frame.y.mean())


@pytest.mark.parametrize("learner", ["auto", "c45"])
@pytest.mark.parametrize("unit", [2.0**-24, 2.0**40])
def test_the_answer_does_not_depend_on_a_unit(learner, unit):
    table = planted(150, 6)
    scaled = numeric_table(table.values * [unit, 1, unit, 1, 1, unit], table.target)
    first, second = (
        result_of(solve(define_problem(t, Settings(learner=learner, outer=2)))) for t in (table, scaled)
    )
    assert (first.selected, first.estimate) == (second.selected, second.estimate)


def test_a_tree_of_tiny_values_prints_its_thresholds_in_their_unit():
    values = np.arange(20)[:, None] * 1e-7
    assert str(C45Classifier().fit(values, values[:, 0] > 1.25e-6).tree_).startswith("x0 <= 1.2e-06: False")


@pytest.mark.parametrize("learner", ["linear", "kernel", "boost", "knn"])
@pytest.mark.parametrize("side", [0, 1])
def test_a_prediction_does_not_jump_where_a_value_becomes_wild_or_missing(learner, side):
    values = np.random.default_rng(0).normal(size=(200, 1))
    table, blend = numeric_table(values, 10 * values[:, 0], 0), [Part(learner=learner, weight=1.0)]
    model = trained(table, np.arange(200), [0], blend, RMSE, False)
    mending = model.parts[0].mending
    fence, centre = mending.fences[side, 0], mending.centres[0]
    for edge in (fence, 2 * fence - centre):
        near, past = model.outputs(edge * np.array([[1 - 1e-6], [1 + 1e-6]]))[:, 0]
        assert past == pytest.approx(near, abs=0.5)
    assert abs(model.outputs(np.array([[1e9 * fence]]))[0, 0]) < 2
