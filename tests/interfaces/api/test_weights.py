"""A weight of 2 means what two copies of the row would, kept on one side of a split."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skerry import InputError, IslandSelector
from skerry.selection.data.folds import as_copies
from skerry.selection.data.settings import Settings
from skerry.selection.learners import LEARNERS
from skerry.selection.metrics import METRICS, metric_for
from skerry.selection.run.definition import define_problem
from skerry.selection.run.packing import pack, unpack
from skerry.selection.run.whole_table import verdict_on
from support import mixed_table, numeric_table, planted


def weighted_and_copied(table, seed):
    weights = np.random.default_rng(seed).integers(1, 4, table.rows)
    copies = np.repeat(np.arange(table.rows), weights)
    return replace(table, weights=weights.astype(float)), table.take(copies), copies


def two_populations(rows=600):
    """x0 decides the target in the first fifth of the rows, and x1 in the rest."""
    rng = np.random.default_rng(0)
    X, few = pd.DataFrame(rng.uniform(-2, 2, size=(rows, 6))).add_prefix("x"), np.arange(rows) < rows // 5
    return X, np.where(few, X["x0"], X["x1"]) + 0.2 * rng.normal(size=rows), np.where(few, 200.0, 1.0)


@pytest.mark.parametrize(
    "name",
    [
        *(name for name in METRICS if not METRICS[name].kind.partner),
        "matthews_corrcoef",
        "average_precision",
        "neg_brier_score",
    ],
)
@settings(max_examples=8)
@given(seed=st.integers(0, 999))
def test_a_metric_counts_a_weight_as_copies(name, seed):
    regression = name in METRICS and not METRICS[name].kind.nominal
    heavy, copied, copies = weighted_and_copied(mixed_table(seed, classes=0 if regression else 2), seed)
    odds = np.random.default_rng(seed).integers(1, 10, heavy.rows) / 10
    outputs = odds[None, None] if regression else np.array([[1 - odds, odds]], np.float32)
    metric, found = metric_for(name, heavy), []
    for table, answer in ((heavy, outputs), (copied, np.ascontiguousarray(outputs[:, :, copies]))):
        judge = metric.judge(table, [(np.arange(table.rows),) * 2])
        found.append((loss := judge.loss(answer), judge.score(answer, loss)))
        if (parts := judge.score_parts(answer)) is not None:
            assert parts.mean() == pytest.approx(found[-1][1][0], rel=1e-4, abs=1e-9)
    np.testing.assert_allclose(*found, rtol=1e-4, atol=1e-12)


@pytest.mark.parametrize(("name", "classes"), [("linear", 0), ("linear", 2), ("nb", 2)])
def test_a_smooth_learner_fits_a_weight_as_copies(name, classes):
    table = planted(rows=2000, features=3)
    table = table if classes else numeric_table(table.values, table.target + table.values[:, 0] ** 2, 0)
    weights = 1 + 3 * (table.values[:, 0] > 1)
    heavy, copied = replace(table, weights=weights * 0.01), table.take(np.repeat(np.arange(2000), weights))
    ours, theirs, plain = (
        LEARNERS[name].fit(t, (3e-4,)).outputs(table.values[:50]) for t in (heavy, copied, table)
    )
    assert np.abs(ours - theirs).max() < 0.03 * np.abs(plain - theirs).max()


@pytest.mark.parametrize("name", ["info-gain", "chi2", "relieff", "cfs"])
def test_a_filter_counts_a_weight_as_copies(name):
    heavy, copied, _ = weighted_and_copied(mixed_table(1, rows=80), 1)
    np.testing.assert_allclose(verdict_on(heavy, name)[0].scores, verdict_on(copied, name)[0].scores)


@given(st.lists(st.floats(0.01, 1e4), min_size=2, max_size=30))
def test_any_weights_become_copies_in_proportion(weights):
    table = replace(planted(rows=len(weights)), weights=np.array(weights))
    counts = np.bincount(as_copies(table, np.arange(table.rows), 1000), minlength=table.rows)
    assert np.abs(counts - table.weights / table.weights.sum() * counts.sum()).max() <= 1 + 1e-9


@pytest.mark.parametrize("learner", ["auto", "boost", "kernel", make_pipeline(StandardScaler(), Ridge())])
def test_the_heavy_rows_decide_the_choice_the_model_and_the_estimate(learner):
    X, y, weights = two_populations()
    selector = IslandSelector(learner, outer=3, max_features=1, n_jobs=1, verbose=0)
    assert list(selector.fit(X, y, sample_weight=weights).get_feature_names_out()) == ["x0"]
    assert 0.2 < selector.estimate_.selected < 0.45
    assert selector.score(X, y, sample_weight=weights) > 0.85 > selector.score(X, y)
    assert set(selector.result_.race) <= {"linear", "kernel", "boost"}


def test_weights_are_routed_through_a_pipeline():
    X, y, weights = two_populations()
    with config_context(enable_metadata_routing=True):
        selector = IslandSelector("nb", outer=0, max_features=1).set_fit_request(sample_weight=True)
        pipeline = make_pipeline(selector, LogisticRegression().set_fit_request(sample_weight=False))
        pipeline.fit(X, y > 0, sample_weight=weights)
    assert list(selector.get_feature_names_out()) == ["x0"]


def test_a_weight_of_zero_is_a_row_left_out_and_equal_weights_are_none():
    X, y, _ = two_populations()
    with pytest.warns(UserWarning, match="Dropped 100 rows"):
        heavy = IslandSelector("linear", outer=2).fit(X, y, sample_weight=5.0 * (X.index >= 100))
    assert heavy.estimate_ == IslandSelector("linear", outer=2).fit(X[100:], y[100:]).estimate_


def test_weights_travel_with_a_problem():
    heavy, _, _ = weighted_and_copied(planted(), 0)
    assert unpack(pack(define_problem(heavy, Settings()))).table.sha256 == heavy.sha256 != planted().sha256


@pytest.mark.parametrize(
    ("learner", "last", "words"),
    [
        ("knn", [1], "knn cannot take weights"),
        (KNeighborsRegressor(), [1], "cannot take weights"),
        ("auto", [-1], "0 or more.* in row 599"),
        ("auto", [np.nan], "has nothing in row 599"),
        ("auto", [], "599 weights"),
    ],
)
def test_what_cannot_be_weighted_is_refused_by_name(learner, last, words):
    X, y, weights = two_populations()
    with pytest.raises(InputError, match=words):
        IslandSelector(learner).fit(X, y, sample_weight=[*weights[:-1], *last])
