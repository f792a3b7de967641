"""Kernel ridge and its matrix work against plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from skerry.selection.learners.kernel.model import Kernel, KernelPredictor
from skerry.selection.learners.kernel.ridge import Ridge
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


def plain_ridge(values, targets, new, tuning, says):
    def near(a):
        return np.exp(-tuning.scale * cdist(a, values, "sqeuclidean"))

    return near(new) @ np.linalg.solve(near(values) + tuning.penalty * np.diag(1 / says), targets)


@given(
    seed=seeds,
    rows=st.integers(8, 60),
    outputs=st.sampled_from([1, 3, 18]),
    tuning_rows=st.sampled_from([20, 99]),
)
def test_a_fit_its_left_out_rows_and_its_slopes_are_the_plain_ones(seed, rows, outputs, tuning_rows):
    (values, targets), (new, _) = curved(seed, rows, outputs), curved(seed + 1, 7)
    says = np.random.default_rng(seed).uniform(0.5, 2, rows)
    ridge = Ridge(values, targets, says, tuning_rows, exact_rows=99, centres=0, coarse=True)
    np.testing.assert_allclose(
        ridge.predict(new).T, plain_ridge(values, targets, new, ridge.tuning, says), atol=1e-5
    )
    last, rest = ridge.tuned_on[-1], ridge.tuned_on[:-1]
    alone = plain_ridge(values[rest], targets[rest], values[[last]], ridge.tuning, says[rest])[0]
    np.testing.assert_allclose(ridge.tuning.misses[-1], targets[last] - alone, atol=1e-5)
    slopes = [
        (ridge.predict(values + step)[0] - ridge.predict(values - step)[0]) / 2e-3
        for step in np.eye(3) * 1e-3
    ]
    np.testing.assert_allclose(
        4 * ridge.slopes(values, np.zeros(rows, int)), np.square(slopes).mean(axis=1), 1e-2, 1e-8
    )


def test_the_cheaper_form_is_close_to_the_exact_one():
    (values, targets), (new, _) = curved(0, 1_500), curved(1, 200)
    says = np.where(targets[:, 0] > 0, 1.5, 0.5)
    exact, cheap = (
        Ridge(values, targets, says, 200, most, 150, coarse=True).predict(new) for most in (1_500, 500)
    )
    assert 0 < np.abs(exact - cheap).mean() < 0.01


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_its_probabilities_can_be_taken_at_their_word(share):
    misses = []
    for rng in map(np.random.default_rng, range(4)):
        values = rng.normal(size=(3_000, 2))
        truth = 1 / (1 + (1 - share) / share * np.exp(-1.5 * values[:, 0]))
        predictor = KernelPredictor(numeric_table(values[:900], rng.random(900) < truth[:900]))
        misses.append(np.abs(predictor.outputs(values[900:])[1] - truth[900:]).mean())
    assert np.mean(misses) < 0.04


def test_a_nominal_feature_is_valued_even_where_the_kernel_is_too_narrow_to_slope():
    rng = np.random.default_rng(0)
    values = np.column_stack([rng.normal(size=(300, 2)), rng.integers(3, size=300)])
    table = numeric_table(values, values[:, 0] + 2 * (values[:, 2] == 1) > 0.6)
    table = replace(table, categories=(None, None, ("a", "b", "c")))
    _, (number, noise, nominal) = Kernel(table, [holdout(300)]).weigh(np.ones(3, bool), 0)
    assert min(number, nominal) > 3 * noise
