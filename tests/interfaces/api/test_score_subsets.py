import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_wine
from sklearn.model_selection import GroupKFold, ShuffleSplit, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

from skerry import InputError, NaiveBayesClassifier, score_subsets

X, y = load_wine(return_X_y=True)
MASKS = np.random.default_rng(0).random((6, 13)) < 0.4


def test_errors_are_those_of_refitting_the_classifier():
    expected = [
        (cross_val_predict(NaiveBayesClassifier(), X[:, mask], y, cv=5) != y).mean() for mask in MASKS
    ]
    scores = score_subsets(X, y, MASKS)
    assert list(scores) == ["error"]
    assert scores.error.tolist() == pytest.approx(expected)


def test_a_splitter_and_its_index_pairs_give_the_same():
    splitter = ShuffleSplit(3, random_state=0)
    pd.testing.assert_frame_equal(
        score_subsets(X, y, MASKS, cv=splitter), score_subsets(X, y, MASKS, cv=list(splitter.split(X)))
    )


def test_groups_reach_the_splitter():
    # With one class to a group, the class under test is never in training.
    assert score_subsets(X, y, MASKS, learner="linear", cv=GroupKFold(3), groups=y).error.min() == 1


def test_a_tree_also_has_a_size():
    scores = score_subsets(X, y, [np.zeros(13, bool), np.ones(13, bool)], learner="c45")
    assert scores.tree_size[0] == 1 < scores.tree_size[1]


def test_a_numeric_target_gives_rmse():
    features, target = load_diabetes(return_X_y=True)
    nothing, everything = score_subsets(features, target, [[0] * 10, [1] * 10], learner="linear").error
    assert nothing == pytest.approx(target.std(), rel=0.02)
    assert everything == pytest.approx(54.7, abs=0.3)


def test_no_subsets_give_no_rows():
    assert score_subsets(X, y, MASKS[:0]).empty


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"masks": MASKS[:, :5]}, "subsets x 13 features"),
        ({"masks": [list(range(13))]}, "booleans"),
        ({"masks": MASKS, "learner": "svm"}, 'no learner "svm"'),
        ({"masks": MASKS, "cv": [([0, 1], [999])]}, "does not fit"),
        ({"masks": MASKS, "cv": [(np.arange(0), np.arange(5))]}, "training rows"),
        ({"masks": MASKS, "groups": y}, "ignore the groups"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        score_subsets(X, y, **arguments)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_classifier_keeps_scikit_learns_rules():
    assert "failed" not in {result["status"] for result in check_estimator(NaiveBayesClassifier())}
