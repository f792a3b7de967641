"""Each compiled learner against its slow twin."""

from math import erfc, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skerry.selection import memory
from skerry.selection.learners import LEARNERS, encoding, knn
from skerry.selection.learners.linear import scatter
from support import holdout, mixed_table, numeric_table

seeds = st.integers(0, 10_000)


def softmax(logs):
    odds = np.exp(logs - logs.max(axis=0))
    return odds / odds.sum(axis=0)


def plain_bayes(table, train, test, mask):
    def cdf(t):
        return erfc(-t / sqrt(2)) / 2 if t <= 0 else 1 - erfc(t / sqrt(2)) / 2

    y, classes = table.target[train], len(table.classes)
    logs = np.log(np.bincount(y, minlength=classes) + 1.0)[:, None] + np.zeros(len(test))
    for f in np.flatnonzero(mask):
        x = table.values[train, f]
        gaps = np.diff(np.unique(x[~np.isnan(x)]))
        step = np.cumsum(gaps)[-1] / len(gaps) if len(gaps) else 0.01
        for c in range(classes):
            own = x[(y == c) & ~np.isnan(x)]
            rounded = np.rint(own / step) * step if len(own) else np.zeros(1)
            sigma = max(rounded.std(), step / 6)
            for r, value in enumerate(table.values[test, f]):
                if np.isnan(value):
                    continue
                if table.arity[f]:
                    mass = ((own == value).sum() + 1) / (len(own) + table.arity[f])
                else:
                    gap = np.rint(value / step) * step - rounded.mean()
                    mass = cdf((gap + step / 2) / sigma) - cdf((gap - step / 2) / sigma)
                logs[c, r] += np.log(max(mass, 1e-75))
    return softmax(logs)


def standardised(column, train):
    known = column[train][~np.isnan(column[train])]
    if not len(known) or known.min() == known.max():
        return np.zeros(len(column))
    return np.nan_to_num((column - known.mean()) / known.std())


def plain_neighbours(table, train, test, mask):
    distances = np.zeros((len(test), len(train)))
    for f in np.flatnonzero(mask):
        column = table.values[:, f]
        if table.arity[f]:
            codes = np.nan_to_num(column, nan=-1)
            distances += knn.MISMATCH * (codes[test, None] != codes[train])
        else:
            steps = np.rint(np.clip(standardised(column, train), -knn.FURTHEST, knn.FURTHEST) * knn.STEPS)
            distances += (steps[test, None] - steps[train]) ** 2
    radius = np.sort(distances, axis=1)[:, [min(knn.NEIGHBOURS, len(train)) - 1]]
    weights = (distances <= radius) * (radius * (1 + knn.RIM) + 1 - distances)
    weights /= weights.sum(axis=1, keepdims=True)
    if not table.kind.nominal:
        return (weights @ table.target[train])[None]
    members = np.eye(len(table.classes))[table.target[train]]
    return (0.99 * weights @ members + 0.01 * members.mean(axis=0)).T


def plain_linear(table, train, test, mask):
    columns = []
    for f in np.flatnonzero(mask):
        if not table.arity[f]:
            columns.append(standardised(table.values[:, f], train))
            continue
        codes = np.nan_to_num(table.values[:, f], nan=-1)
        levels = np.unique(codes[train])
        if len(levels) > 2:
            columns += [(codes == level) * encoding.GAP / sqrt(2) for level in levels]
        elif len(levels) == 2:
            rarer = levels[int((codes[train] == levels[1]).mean() <= 0.5)]
            columns.append((codes == rarer) * encoding.GAP)
    X = np.array(columns).reshape(len(columns), table.rows).T
    X, y = X - X[train].mean(axis=0), table.target[train]
    ridge = scatter.ridge(X.shape[1], len(train), not table.kind.nominal) * np.eye(X.shape[1])
    if not table.kind.nominal:
        weights = np.linalg.solve(X[train].T @ X[train] / len(train) + ridge, X[train].T @ y / len(train))
        return (X[test] @ weights + y.mean())[None]
    means = np.array(
        [X[train][y == c].sum(axis=0) / max((y == c).sum(), 1) for c in range(len(table.classes))]
    )
    within = X[train] - means[y]
    weights = np.linalg.solve(within.T @ within / len(train) + ridge, means.T).T
    with np.errstate(divide="ignore"):
        prior = np.log(np.bincount(y, minlength=len(means)))
    return softmax(weights @ X[test].T + (prior - (weights * means).sum(axis=1) / 2)[:, None])


TWINS = {"nb": plain_bayes, "knn": plain_neighbours, "linear": plain_linear}


def check_against_twin(learner, table, masks, splits):
    model = LEARNERS[learner].load()(table, splits)
    outputs, sizes = model.predict(masks)
    assert sizes.tolist() == masks.sum(axis=1).tolist()
    for mask, output in zip(masks, outputs, strict=True):
        expected = np.hstack([TWINS[learner](table, train, test, mask) for train, test in splits])
        np.testing.assert_allclose(softmax(output) if model.logarithmic else output, expected, atol=2e-4)


@pytest.mark.parametrize(
    ("learner", "classes"),
    [("nb", 2), ("nb", 5), ("knn", 3), ("knn", 0), ("linear", 2), ("linear", 5), ("linear", 0)],
)
@given(seed=seeds, rows=st.integers(6, 70), features=st.integers(1, 9))
def test_a_kernel_computes_what_its_twin_does(learner, classes, seed, rows, features):
    table = mixed_table(seed, rows, features, classes)
    masks = np.random.default_rng(seed).random((4, features)) < [[0], [0.4], [0.7], [1]]
    train, test = holdout(rows)
    check_against_twin(learner, table, masks, [(train, test), (test, train)])


@pytest.mark.parametrize("classes", [0, 2, 40])
@pytest.mark.parametrize(("rows", "features", "most_cells"), [(200, 70, 10**7), (200, 70, 1), (90, 100, 1)])
def test_linear_is_the_same_with_a_shared_scatter_matrix_or_without(
    classes, rows, features, most_cells, monkeypatch
):
    monkeypatch.setattr(memory, "CELLS", most_cells)
    table = mixed_table(0, rows, features, classes)
    masks = np.random.default_rng(0).random((3, features)) < [[0], [0.3], [1]]
    check_against_twin("linear", table, masks, [holdout(rows)])


@pytest.mark.parametrize("learner", LEARNERS)
@given(seed=seeds)
def test_outputs_do_not_depend_on_the_batch(learner, seed):
    table = mixed_table(seed)
    masks = np.random.default_rng(seed).random((7, table.features)) < 0.5
    together, _ = LEARNERS[learner].load()(table, [holdout(table.rows)]).predict(masks)
    other = LEARNERS[learner].load()(table, [holdout(table.rows)])
    for row in reversed(range(len(masks))):
        assert np.array_equal(other.predict(masks[row : row + 1])[0][0], together[row])


@pytest.mark.parametrize("learner", LEARNERS)
@given(seed=seeds)
def test_a_test_row_tells_nothing_about_another(learner, seed):
    table, other = mixed_table(seed), mixed_table(seed)
    train, test = holdout(table.rows)
    other.values[test[1:]] *= np.where(table.arity, 0, 50)
    other.target[test] = 0
    mask = np.ones((1, table.features), bool)
    first, second = (
        LEARNERS[learner].load()(t, [(train, test)]).predict(mask)[0][0, :, 0] for t in (table, other)
    )
    assert np.array_equal(first, second)


def test_every_row_tied_with_the_last_neighbour_votes():
    # The first ten of these equally distant rows are all of the minority.
    table = numeric_table(np.zeros((41, 1)), [0] * 10 + [1] * 31)
    outputs, _ = knn.Neighbours(table, [(np.arange(40), np.array([40]))]).predict(np.ones((1, 1), bool))
    np.testing.assert_allclose(outputs[0, :, 0], [0.25, 0.75], atol=1e-6)


@pytest.mark.parametrize("learner", TWINS)
@pytest.mark.parametrize(("scale", "offset"), [(1e-150, 0), (1e200, 0), (1, 1e9)])
def test_units_of_measurement_do_not_matter(learner, scale, offset):
    target = np.arange(90) % 2
    values = np.random.default_rng(0).normal(size=(90, 1)) + 9 * target[:, None]
    train, test = holdout(90)
    model = LEARNERS[learner].load()(numeric_table(values * scale + offset, target), [(train, test)])
    assert np.array_equal(model.predict(np.ones((1, 1), bool))[0][0].argmax(axis=0), target[test])
