import doctest
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import check_estimator

from skerry import C45Classifier, read_table
from skerry.interfaces.api import trees
from skerry.selection.data.folds import folds
from skerry.selection.learners.c45 import layout
from skerry.selection.learners.c45.model import C45, Tree, describe
from slow_c45 import SlowC45
from support import WEKA_SETS, dataset, holdout, mixed_table, numeric_table, planted, shared, weka

WEIGHTS = re.compile(r" \(([\d.]+)/?([\d.]*)\)$", re.MULTILINE)


def assert_same_tree(ours, theirs):
    """A leaf's weight may fall on a half, and then round either way."""
    theirs = theirs.split("------------------\n")[1].split("\n\nNumber")[0].strip("\n")
    assert WEIGHTS.sub("", ours) == WEIGHTS.sub("", theirs)
    weights = [[float(w or 0) for pair in WEIGHTS.findall(text) for w in pair] for text in (ours, theirs)]
    assert weights[0] == pytest.approx(weights[1], abs=0.0101)


@pytest.mark.parametrize("name", WEKA_SETS)
def test_holdout_trees_agree_with_weka(name):
    table, expected = dataset(f"{name}.arff"), weka(name)["holdout"]
    train, test = holdout(table.rows)
    cases, features = [*expected["subsets"], expected["full"]], range(table.features)
    masks = np.array([np.isin(features, case.get("attributes", features)) for case in cases])
    outputs, sizes = C45(table, [(train, test)]).predict(masks)
    assert sizes.tolist() == [case["j48"]["tree_size"] for case in cases]
    for case, mask, output in zip(cases, masks, outputs, strict=True):
        theirs = case["j48"]
        errors = (output.argmax(axis=0) != table.target[test]).sum()
        assert abs(errors - theirs["test_errors"]) <= theirs["tied_rows"]
        assert_same_tree(describe(table.take(train, np.flatnonzero(mask)))[0], theirs["tree_text"])
    assert outputs[-1].T[:5] == pytest.approx(
        np.array(expected["full"]["j48"]["first_probabilities"]), abs=1e-6
    )


@pytest.mark.parametrize("name", WEKA_SETS)
def test_classifier_builds_wekas_tree_from_a_data_frame(name):
    X, y = read_table(shared(f"datasets/{name}.arff"))
    theirs, model = weka(name)["all_rows"]["j48"], C45Classifier().fit(X, y)
    assert (model.tree_.size, model.tree_.leaves) == (theirs["tree_size"], theirs["leaves"])
    assert abs((model.predict(X) != y).sum() - theirs["training_errors"]) <= theirs["tied_rows"]
    assert_same_tree(str(model.tree_), theirs["tree_text"])


@pytest.mark.parametrize("name", WEKA_SETS)
def test_trees_of_wekas_ten_folds_have_its_mean_size(name):
    table, expected = dataset(f"{name}.arff"), weka(name)["cross_validation"]
    fold = np.array(expected["fold_of_row"])
    splits = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(10)]
    _, sizes = C45(table, splits).predict(np.ones((1, table.features), bool))
    assert sizes[0] == pytest.approx(np.mean(expected["j48"]["fold_tree_sizes"]))


def test_classifier_keeps_scikit_learns_conventions():
    check_estimator(C45Classifier(), on_skip=None)


def test_the_documented_example_runs():
    assert doctest.testmod(trees) == (0, 3)


@given(st.integers(0, 10**6), st.integers(12, 120), st.integers(2, 4))
def test_kernels_match_their_slow_twin(seed, rows, classes):
    table = mixed_table(seed, rows=rows, features=5, classes=classes)
    train, test = holdout(rows)
    masks = np.random.default_rng(seed).random((3, 5)) < 0.7
    for mask, output, size in zip(masks, *C45(table, [(train, test)]).predict(masks), strict=True):
        slow = SlowC45(table.take(train, np.flatnonzero(mask)))
        assert size == len(slow.root.nodes())
        assert (
            pytest.approx(np.array([slow.answer(row[mask]) for row in table.values[test]]), abs=1e-6)
            == output.T
        )


def test_the_empty_subset_is_one_leaf():
    table = numeric_table(np.arange(12.0)[:, None], [0] * 3 + [1] * 9)
    outputs, sizes = C45(table, [holdout(12)]).predict(np.zeros((1, 1), bool))
    assert sizes.tolist() == [1]
    assert outputs[0].T.tolist() == [[0.25, 0.75]] * 4


def test_answers_depend_on_neither_cache_nor_batch_nor_thread(monkeypatch):
    table, rng = mixed_table(1, rows=400, features=12), np.random.default_rng(0)
    splits, masks = folds(table, np.arange(400), 3, rng), rng.random((60, 12)) < 0.6
    alone = np.concatenate([C45(table, splits).predict(mask[None])[0] for mask in masks])
    model = C45(table, splits)
    with ThreadPoolExecutor(4) as pool:
        for outputs, _ in pool.map(model.predict, [masks] * 8):
            assert np.array_equal(outputs, alone)
    monkeypatch.setattr(layout, "_CACHED_TESTS", 1)
    assert np.array_equal(C45(table, splits).predict(masks[::-1].copy())[0][::-1], alone)


def test_test_rows_do_not_move_a_threshold():
    values = np.array([1, 2, 3, 4, 10, 11, 12, 13, 6.0])[:, None]
    table = numeric_table(values, [0] * 4 + [1] * 4 + [0])
    outputs, _ = C45(table, [(np.arange(8), np.array([8]))]).predict(np.ones((1, 1), bool))
    assert outputs.ravel().tolist() == [0, 1]  # The cut is at 4, the largest training value below 7.


def test_repeated_training_rows_count_each_time():
    table, train = planted(rows=90, features=4), np.repeat(np.arange(60), 3)
    test = np.arange(60, 90)
    outputs, _ = C45(table, [(train, test)]).predict(np.ones((1, 4), bool))
    copied = table.take(train)
    assert pytest.approx(Tree.learn(copied).probabilities(table.values[test]), abs=1e-6) == outputs[0].T


def test_a_tree_deeper_than_the_recursion_limit_is_built_and_printed():
    position = np.arange(1500 * 30)
    table = numeric_table(position[:, None], position // 30 % 2)
    tree = Tree.learn(table)
    assert tree.leaves == 1500
    assert np.array_equal(tree.probabilities(table.values).argmax(axis=1), table.target)
    assert "[1499] x0" in str(tree)
