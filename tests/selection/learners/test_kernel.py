"""Kernel ridge and its matrix work against plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from skerry.selection.learners.kernel import ridge
from skerry.selection.learners.kernel.links import LINKS, shares_of
from skerry.selection.learners.kernel.model import Kernel, drawn_in, fit
from skerry.selection.numerics import panels
from support import holdout, numeric_table

seeds = st.integers(0, 10_000)


@given(seed=seeds, inner=st.integers(0, 600), rows=st.integers(1, 70), columns=st.integers(1, 40))
def test_products_and_solutions_are_numpys(seed, inner, rows, columns):
    rng = np.random.default_rng(seed)
    left, right, sides = (
        rng.normal(size=(inner, rows)),
        rng.normal(size=(inner, columns)),
        rng.normal(size=(rows, columns)),
    )
    np.testing.assert_allclose(panels.product(left, right), left.T @ right, atol=1e-10)
    square = panels.product(left, left)
    np.testing.assert_allclose(square, left.T @ left, atol=1e-10)
    np.testing.assert_allclose(
        panels.solve(square, 0.5, sides), np.linalg.solve(square + 0.5 * np.eye(rows), sides), atol=1e-9
    )


def curved(seed, rows, outputs=1):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, 3))
    return values, np.sin(values[:, :1] * np.arange(1, outputs + 1)) + 0.2 * rng.normal(size=(rows, outputs))


@given(
    seed=seeds,
    rows=st.integers(8, 600),
    count=st.integers(1, 40),
    outputs=st.sampled_from([1, 3, 18]),
    penalties=st.sampled_from([(0.1, 2.0), (1e-4, 0.1)]),
)
def test_a_fit_and_its_slopes_are_the_plain_ones(seed, rows, count, outputs, penalties):
    (values, targets), (new, _), (centres, _) = (
        curved(seed, rows, outputs),
        curved(seed + 1, 19),
        curved(seed + 2, count),
    )
    says, used = np.random.default_rng(seed).uniform(0.5, 2, rows), np.array([0, 2])

    def near(points):
        return 1 / (1 + 3 * cdist(points[:, used], centres[:, used], "sqeuclidean"))

    weights = ridge.weights_of(values, targets, np.sqrt(says), centres, used, 3.0, np.array(penalties))
    pulls = near(values).T * says
    plain = [np.linalg.solve(pulls @ near(values) + p * near(centres), pulls @ targets) for p in penalties]
    np.testing.assert_allclose(
        ridge.sums_of(new, centres, used, 3.0, weights).T, near(new) @ np.hstack(plain), atol=2e-3
    )
    steps = [(near(new + step) - near(new - step)) @ weights[:, 0] / 2e-5 for step in np.eye(3)[used] * 1e-5]
    slopes = ridge.slopes_of(new, np.zeros(19, int), centres, used, 3.0, weights)
    np.testing.assert_allclose(slopes, np.square(steps).mean(axis=1), 1e-3, 1e-8)


@given(seed=seeds, classes=st.integers(3, 5))
def test_a_link_is_a_power_of_a_softened_share(seed, classes):
    rng = np.random.default_rng(seed)
    sums, prior = rng.normal(size=(classes, 9)) / 3, rng.dirichlet(np.ones(classes))
    for (stretch, softness, power), shares in zip(LINKS, shares_of(sums, prior, LINKS), strict=True):
        plain = prior[:, None] + stretch * sums
        plain = (plain + np.hypot(plain, softness)) ** power
        np.testing.assert_allclose(shares, plain / plain.sum(axis=0), atol=1e-5)


def tuned(table):
    train, test = holdout(table.rows)
    return fit(
        table, Kernel(table, [(train, test), (test, train)]).tune(np.ones(table.features, bool), ())[1]
    )


def test_a_fine_relation_between_nearly_equal_features_is_learned():
    rng = np.random.default_rng(0)
    common, fine = rng.normal(size=(2, 400))
    values, target = np.column_stack([common, common + 0.03 * fine]), fine + 0.05 * rng.normal(size=400)
    misses = tuned(numeric_table(values[:300], target[:300], 0)).outputs(values[300:])[0] - target[300:]
    assert np.median(np.abs(misses)) < 0.15


def test_no_centre_of_the_model_that_is_handed_over_is_a_row():
    values, targets = curved(0, 80)
    model = tuned(numeric_table(values, targets[:, 0], 0))
    assert cdist(model.centres, drawn_in(model.encoding.apply(values))).min() > 0.01


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_its_probabilities_can_be_taken_at_their_word(share):
    misses = []
    for rng in map(np.random.default_rng, range(4)):
        values = rng.normal(size=(3_000, 2))
        truth = 1 / (1 + (1 - share) / share * np.exp(-1.5 * values[:, 0]))
        predictor = tuned(numeric_table(values[:900], rng.random(900) < truth[:900]))
        misses.append(np.abs(predictor.outputs(values[900:])[1] - truth[900:]).mean())
    assert np.mean(misses) < 0.05


def test_a_nominal_feature_is_valued_beside_a_number():
    rng = np.random.default_rng(0)
    values = np.column_stack([rng.normal(size=(300, 2)), rng.integers(3, size=300)])
    table = numeric_table(values, values[:, 0] + 2 * (values[:, 2] == 1) > 0.6)
    table = replace(table, categories=(None, None, ("a", "b", "c")))
    _, ((number, noise, nominal),) = Kernel(table, [holdout(300)]).weigh(np.ones(3, bool))
    assert min(number, nominal) > 2 * noise
