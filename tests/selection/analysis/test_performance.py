"""The figures agree with scikit-learn's, and their intervals cover the truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from skerry.selection.analysis.performance import Sample, measured
from skerry.selection.model.predicted import Predicted


def of_classes(truth, shares, weights=None, groups=None):
    rows = len(truth)
    sample = Sample(
        truth, np.ones(rows) if weights is None else weights, np.arange(rows) if groups is None else groups
    )
    return measured(sample, Predicted(shares.argmax(axis=1), shares), 1 if shares.shape[1] == 2 else None)


def coins(rng, rows, slope=1.0):
    chance = expit(rng.normal(size=rows) * 1.5)
    return (rng.random(rows) < expit(slope * logit(chance))).astype(np.int64), np.column_stack(
        [1 - chance, chance]
    )


@given(seed=st.integers(0, 1000), classes=st.integers(2, 4))
def test_figures_of_classes_are_scikit_learns(seed, classes):
    rng = np.random.default_rng(seed)
    truth, weights = rng.permutation(80) % classes, rng.integers(1, 4, 80).astype(float)
    shares = rng.integers(1, 6, (80, classes)) + 2.0 * (truth[:, None] == np.arange(classes))
    shares /= shares.sum(axis=1, keepdims=True)
    found, given_ = of_classes(truth, shares, weights), {"sample_weight": weights}
    scores = shares[:, 1] if classes == 2 else shares
    misses = ((shares - np.eye(classes)[truth]) ** 2).sum(axis=1) / (1 + (classes == 2))
    expected = {
        "auc": metrics.roc_auc_score(truth, scores, multi_class="ovr", **given_),
        "log_loss": metrics.log_loss(truth, shares, **given_),
        "brier": np.average(misses, weights=weights),
    }
    assert {name: found.figures[name].value for name in expected} == pytest.approx(expected, rel=1e-5)
    matrix = metrics.confusion_matrix(truth, shares.argmax(axis=1), **given_) / weights.mean()
    assert [rows for *_, rows in found.confusion] == pytest.approx(matrix[matrix > 0])
    for at, sensitivity, specificity in found.thresholds[::20]:
        assert sensitivity == pytest.approx(metrics.recall_score(truth, scores > at, **given_), abs=1e-4)
        assert specificity == pytest.approx(metrics.recall_score(1 - truth, scores <= at, **given_), abs=1e-4)


def test_the_calibration_line_is_that_of_a_logistic_regression():
    truth, shares = coins(np.random.default_rng(0), 2000, slope=0.5)
    found = of_classes(truth, shares)
    line = LogisticRegression(C=1e12, tol=1e-9).fit(logit(shares[:, 1:]), truth)
    assert found.figures["calibration_slope"].value == pytest.approx(line.coef_[0, 0], rel=1e-4)
    lifted = expit(logit(shares[:, 1]) + found.figures["calibration_intercept"].value)
    assert lifted.mean() == pytest.approx(truth.mean())
    (said, seen, *_), *_ = found.calibration
    assert said < seen
    assert sum(rows for *_, rows in found.calibration) == 2000


def test_intervals_cover_the_truth_even_if_rows_come_in_copies():
    rng = np.random.default_rng(0)
    whole, covered = of_classes(*coins(rng, 100_000)).figures, []
    for _ in range(150):
        groups = np.arange(600) // 3
        truth, shares = coins(rng, 200)
        own = of_classes(truth[groups], shares[groups], groups=groups).figures
        covered.append(
            [own[name].interval[0] <= whole[name].value <= own[name].interval[1] for name in whole]
        )
    assert (np.mean(covered, axis=0) > 0.89).all()
    assert np.mean(covered) < 0.99


def test_a_perfect_model_has_no_slope_and_one_class_has_no_auc():
    truth = np.arange(20) % 2
    shares = np.where(np.eye(2)[truth] > 0, 0.9, 0.1)
    perfect = of_classes(truth, shares).figures
    assert "calibration_slope" not in perfect
    assert perfect["auc"].interval[0] < perfect["auc"].value == 1
    assert set(of_classes(0 * truth, shares).figures) == {"log_loss", "brier"}


@given(seed=st.integers(0, 1000))
def test_figures_of_numbers_are_scikit_learns(seed):
    truth, noise, weights = np.random.default_rng(seed).random((3, 50)) + 0.1
    found = measured(Sample(truth, weights, np.arange(50)), Predicted(truth + noise / 3), None)
    scores = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    expected = {
        name: score(truth, truth + noise / 3, sample_weight=weights) for name, score in scores.items()
    }
    assert {name: own.value for name, own in found.figures.items()} == pytest.approx(expected, rel=1e-5)
    assert sum(rows for *_, rows in found.scatter) == 50
