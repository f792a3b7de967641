"""The compiled metrics against scikit-learn's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics

from skerry import InputError
from skerry.selection.metrics import default_metric, metric_for, metric_named
from support import numeric_table

ROWS = np.arange(60)
TWINS = {
    "accuracy": lambda y, p: 1 - metrics.accuracy_score(y, p.argmax(axis=1)),
    "balanced_accuracy": lambda y, p: (
        1 - metrics.balanced_accuracy_score(y, (p / (np.bincount(y) + 1)).argmax(axis=1))
    ),
    "neg_log_loss": metrics.log_loss,
    "f1": lambda y, p: 1 - metrics.f1_score(y, p.argmax(axis=1)),
    "f1_macro": lambda y, p: 1 - metrics.f1_score(y, p.argmax(axis=1), average="macro"),
    "roc_auc": lambda y, p: 1 - metrics.roc_auc_score(y, p[:, 1]),
    "matthews_corrcoef": lambda y, p: 1 - metrics.matthews_corrcoef(y, p.argmax(axis=1)),
}


def judged(name, seed, classes):
    rng = np.random.default_rng(seed)
    truth = np.concatenate([np.arange(classes), rng.integers(classes, size=60 - classes) // 2])
    # Rows repeat, so that there are ties.
    logs = rng.normal(scale=3, size=(20, classes))[rng.integers(20, size=60)]
    judge = metric_named(name).judge(numeric_table(np.zeros((60, 1)), truth, classes), [(ROWS, ROWS)])
    outputs = np.ascontiguousarray(logs.T[None], np.float32)
    judge.settle(outputs, logarithmic=True)
    return judge, outputs, truth, softmax(logs, axis=1)


@pytest.mark.parametrize("name", TWINS)
@given(seed=st.integers(0, 10_000))
def test_a_loss_of_classes_is_scikit_learns(name, seed):
    judge, outputs, truth, probabilities = judged(name, seed, 2 if name in ("f1", "roc_auc") else 4)
    assert judge.loss(outputs)[0] == pytest.approx(TWINS[name](truth, probabilities), abs=1e-5)


@given(seed=st.integers(0, 10_000))
def test_the_search_score_for_accuracy_is_half_briers(seed):
    judge, outputs, truth, probabilities = judged("accuracy", seed, 3)
    expected = ((probabilities - np.eye(3)[truth]) ** 2).sum(axis=1).mean() / 2
    assert judge.score(outputs, judge.loss(outputs))[0] == pytest.approx(expected, abs=1e-6)
    assert judge.score_parts(outputs).mean() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("neg_root_mean_squared_error", metrics.root_mean_squared_error),
        ("neg_mean_squared_error", metrics.mean_squared_error),
        ("neg_mean_absolute_error", metrics.mean_absolute_error),
        ("neg_median_absolute_error", metrics.median_absolute_error),
        ("r2", lambda y, p: 1 - metrics.r2_score(y, p)),
    ],
)
def test_a_loss_of_numbers_is_scikit_learns(name, twin):
    truth, predicted = np.random.default_rng(0).normal(size=(2, 60))
    judge = metric_named(name).judge(numeric_table(np.zeros((60, 1)), truth, 0), [(ROWS, ROWS)])
    assert judge.loss(predicted[None, None])[0] == pytest.approx(twin(truth, predicted))


@pytest.mark.parametrize(("majority", "name"), [(80, "accuracy"), (81, "balanced_accuracy")])
def test_the_default_metric_is_balanced_when_one_class_dominates(majority, name):
    assert default_metric(numeric_table(np.zeros((100, 1)), np.arange(100) >= majority)) == name


@pytest.mark.parametrize(
    ("name", "cause"),
    [("roc_auc", "needs two classes"), ("r2", "does not suit"), ("acuracy", "mean accuracy")],
)
def test_an_unfit_metric_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        metric_for(name, numeric_table(np.zeros((60, 1)), ROWS % 3, 3))
