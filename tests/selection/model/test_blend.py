"""Blending, logistic regression, and probabilities that are those of the real class shares."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from skerry import IslandSelector
from skerry.selection.learners import LEARNERS
from skerry.selection.learners.linear.likelihood import Logistic
from skerry.selection.learners.tuning import Validation
from skerry.selection.metrics import BALANCED_ACCURACY
from skerry.selection.model.blending import LEAST_WEIGHT, blend_weights
from skerry.selection.model.training import guess, trained
from skerry.selection.records import Part
from support import numeric_table

seeds = st.integers(0, 10_000)


@given(seed=seeds)
def test_no_other_blend_has_a_clearly_lower_error(seed):
    rng, rows = np.random.default_rng(seed), np.arange(2_000)
    target = rng.normal(size=2_000)
    outputs = (
        target + rng.normal(size=(3, 1, 2_000)) * rng.uniform(0.2, 2, (3, 1, 1)) + rng.normal(size=2_000) / 2
    )
    validation = Validation(numeric_table(target[:, None], target, 0), [(rows, rows)])
    weights = blend_weights(list(outputs), validation)
    assert weights.sum() == pytest.approx(1, abs=0.002)
    assert ((weights == 0) | (weights >= LEAST_WEIGHT)).all()
    errors = [validation.error(np.tensordot(w, outputs, 1)) for w in (weights, *rng.dirichlet([0.5] * 3, 50))]
    assert errors[0] < 1.02 * min(errors)


@given(
    seed=seeds,
    classes=st.sampled_from([2, 3, 20]),
    width=st.integers(1, 20),
    penalty=st.sampled_from([0.3, 30]),
)
def test_logistic_regression_is_scikit_learns_in_each_of_several_fits(seed, classes, width, penalty):
    rng = np.random.default_rng(seed)
    target = np.arange(300) % classes
    values = rng.normal(size=(300, width)) + rng.normal(size=(classes, width))[target] / 3
    says = rng.integers(3, size=(2, 300)) + 0.1
    ours = Logistic(values, target, classes, says)
    for _ in range(3):
        ours.settle(penalty)
    for odds, weights in zip(ours.odds, says, strict=True):
        theirs = LogisticRegression(C=1 / penalty, tol=1e-8, max_iter=2_000).fit(values, target, weights)
        odds = np.exp(np.vstack([0 * odds, odds]) if classes == 2 else odds)
        np.testing.assert_allclose((odds / odds.sum(axis=0)).T, theirs.predict_proba(values), atol=0.02)


def rare(rows, share, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 2))
    return values, rng.random(rows) < share * np.exp(values[:, 0] - 0.5)


def test_a_balanced_metric_moves_the_threshold_and_not_the_probabilities():
    (X, y), (new, truth) = rare(2_000, 0.05), rare(20_000, 0.05, seed=1)
    selector = IslandSelector(outer=0, n_jobs=1).fit(X, y)
    shares, threshold = selector.predict_proba(new)[:, 1], selector.result_.threshold
    assert shares.mean() == pytest.approx(0.05, abs=0.01)
    assert ((shares - truth) ** 2).mean() < truth.var()
    assert threshold == pytest.approx(y.mean(), abs=0.002)
    assert (selector.predict(new) == (shares > threshold)).mean() > 0.9999


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_sample_that_favours_a_rare_class_is_weighted_back(learner, monkeypatch):
    monkeypatch.setitem(LEARNERS, learner, replace(LEARNERS[learner], training_rows=3_000))
    table, rows = numeric_table(*rare(100_000, 0.005)), np.arange(100_000)
    model = trained(table, rows, [0], [Part(learner=learner, weight=1.0)], BALANCED_ACCURACY, False)
    assert model.rows < 3_200
    assert model.outputs(table.values[:20_000, :1])[:, 1].mean() == pytest.approx(0.005, abs=0.002)
    assert guess(table, rows)[1] == pytest.approx(table.target.mean())
