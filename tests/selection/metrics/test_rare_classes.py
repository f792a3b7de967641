"""Every metric that Skerry accepts is scikit-learn's, also where folds lack a class."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, get_scorer_names

from skerry import InputError, IslandSelector
from skerry.selection.analysis.result import result_of
from skerry.selection.data.settings import Settings
from skerry.selection.metrics import metric_for, metric_named
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve
from skerry.selection.targets import CLASSES
from support import numeric_table, planted

ROWS = np.arange(60)
FOLDS = [(ROWS[k != ROWS % 4], ROWS[k::4]) for k in range(4)]


class Classifier(ClassifierMixin, BaseEstimator):
    def __init__(self, classes):
        self.classes = self.classes_ = classes

    def predict(self, shares):
        return shares.argmax(axis=1)

    def predict_proba(self, shares):
        return shares[:, self.classes_] / shares[:, self.classes_].sum(axis=1, keepdims=True)


class Regressor(RegressorMixin, BaseEstimator):
    def predict(self, values):
        return values[:, 0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in get_scorer_names() if not name.endswith("_samples")])
@settings(max_examples=4)
@given(seed=st.integers(0, 10**6), rare=st.integers(2, 5))
def test_a_loss_over_folds_is_scikit_learns(name, seed, rare):
    """Predictions are pooled. Orders and probabilities are scored fold by fold, wherever that is defined."""
    rng, regression = np.random.default_rng(seed), metric_named(name).kind not in (None, CLASSES)
    classes = 0 if regression else 3 if name.endswith(("macro", "micro", "weighted", "ovr", "ovo")) else 2
    if regression:
        truth, outputs = rng.gamma(2, size=60), rng.gamma(2, size=(60, 1))
    else:
        truth = np.where(rng.permutation(60) < rare, 1, ROWS // 4 % (classes - 1) * 2)
        outputs = rng.dirichlet(np.ones(classes), size=60).astype(np.float32).astype(float)
    table = numeric_table(np.zeros((60, 1)), truth, classes)
    metric, order = metric_for(name, table), np.concatenate([test for _, test in FOLDS])
    judge = metric.judge(table, FOLDS)
    found = judge.loss(np.ascontiguousarray(outputs[order].T[None], float if regression else np.float32))[0]
    parts = (
        [ROWS]
        if judge.pools
        else [test for _, test in FOLDS if regression or len(np.unique(truth[test])) > 1]
    )
    models = [Regressor() if regression else Classifier(np.unique(truth[part])) for part in parts]
    losses = [
        metric.as_loss(get_scorer(name)(m, outputs[part], truth[part]))
        for m, part in zip(models, parts, strict=True)
    ]
    assert found == pytest.approx(np.mean(losses), 1e-4, nan_ok=True)
    assert not found < metric.floor - 1e-9
    assert not (metric.fraction and found > 1)


def six_positives():
    values = np.random.default_rng(0).normal(size=(100, 5))
    target = np.arange(100) % 17 == 0
    values[target, 0] += 12
    return values, target


@pytest.mark.filterwarnings("ignore:Likely leak")
@pytest.mark.parametrize("learner", ["nb", LogisticRegression(C=100)], ids=["nb", "own"])
@pytest.mark.parametrize("name", ["precision", "recall", "average_precision", "matthews_corrcoef"])
def test_a_perfect_feature_has_no_loss_though_most_folds_have_no_positive(learner, name):
    estimate = IslandSelector(learner, scoring=name, evaluations=8, n_jobs=1).fit(*six_positives()).estimate_
    assert estimate.selected == pytest.approx(0, abs=0.01)
    assert estimate.interval[0] >= 0


@pytest.mark.parametrize("name", ["balanced_accuracy", "roc_auc"])
def test_guessing_scores_a_half(name):
    problem = define_problem(numeric_table(*six_positives()), Settings(learner="nb", metric=name))
    assert result_of(solve(problem)).estimate.no_features == 0.5


def test_auc_over_many_classes_copes_with_a_rare_one():
    table = planted(90, 4)
    table = numeric_table(table.values, np.where(np.arange(90) < 3, 2, table.target), 3)
    result = result_of(
        solve(define_problem(table, Settings(learner="nb", metric="roc_auc_ovr", evaluations=6)))
    )
    assert result.estimate.selected < 0.3
    with pytest.raises(InputError, match="recall_macro"):
        solve(define_problem(table, Settings(learner="nb", metric="recall")))


@pytest.mark.parametrize("name", ["rmse", "mae", "r2", "balanced_accuracy", "f1"])
def test_the_front_and_the_estimate_put_folds_together_alike(name):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(95, 2))
    target = 3 * values[:, 0] + rng.standard_t(3, size=95)
    table = (
        numeric_table(values, target, 0)
        if not metric_named(name).kind.nominal
        else numeric_table(values, target > 3)
    )
    result = result_of(solve(define_problem(table, Settings(learner="linear", metric=name, max_features=1))))
    assert result.front[0].outer_loss == pytest.approx(result.estimate.selected)


def test_fewer_outer_folds_give_a_wider_interval_for_the_same_loss():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2_000, 1))
    table = numeric_table(values, values[:, 0] + rng.normal(size=2_000), 0)
    two, ten = (
        np.ptp(result_of(solve(define_problem(table, Settings(learner="linear", outer=k)))).estimate.interval)
        for k in (2, 10)
    )
    assert two / ten == pytest.approx(np.sqrt(3 / (1 + 10 / 9)), 0.02)


def test_scoring_in_several_threads_leaves_the_warning_filters_as_they_were():
    table = numeric_table(np.zeros((60, 1)), ROWS < 3)
    judge, before = metric_for("precision", table).judge(table, FOLDS), list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: judge.loss(np.zeros((1, 2, 60), np.float32))[0], range(200))) == {1}
    assert warnings.filters == before
