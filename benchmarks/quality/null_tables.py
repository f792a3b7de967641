"""Tables of which no feature is related to the target, in the forms that fool a plain test. Each is made from a
random generator, as features, target and the keyword arguments of `fit`."""

import numpy as np
import pandas as pd


def _frame(values):
    return pd.DataFrame(values).add_prefix("x")


def normal(rng):
    rows = int(rng.choice([40, 150, 1_200]))
    return _frame(rng.normal(size=(rows, 40))), rng.integers(3, size=rows), {}


def wide(rng):
    return _frame(rng.normal(size=(120, 1_000))), rng.normal(size=120), {}


def rare_values_and_a_rare_class(rng):
    return _frame(1.0 * (rng.random((400, 200)) < 0.1 * rng.random(200) ** 2)), rng.random(400) < 0.04, {}


def nominal_with_gaps(rng):
    codes = rng.integers(rng.integers(2, 40, size=30), size=(300, 30))
    X = _frame(codes).mask(rng.random(codes.shape) < 0.1).astype("category")
    return X, rng.choice(8, 300, p=np.arange(1, 9) / 36), {}


def correlated_and_heavy_tailed(rng):
    values = rng.standard_cauchy((300, 3)) @ rng.normal(size=(3, 40)) + rng.normal(size=(300, 40))
    return _frame(values), rng.lognormal(0, 2, 300), {}


def patients(rng):
    patient = np.repeat(np.arange(40), rng.integers(1, 15, 40))
    values = rng.normal(size=(40, 30))[patient] + 0.5 * rng.normal(size=(len(patient), 30))
    return _frame(values), rng.integers(2, size=40)[patient], {"groups": patient}


def uneven_weights(rng):
    return (
        _frame(rng.normal(size=(300, 40))),
        rng.integers(2, size=300),
        {"sample_weight": rng.lognormal(0, 1.5, 300)},
    )


def random_walks(rng):
    walks = rng.normal(size=(400, 21)).cumsum(axis=0) + rng.choice([0, 2]) * rng.normal(size=(400, 21))
    return _frame(walks[:, 1:]).set_axis(pd.date_range("2020-01-01", periods=400)), walks[:, 0], {}


KINDS = (
    normal,
    wide,
    rare_values_and_a_rare_class,
    nominal_with_gaps,
    correlated_and_heavy_tailed,
    patients,
    uneven_weights,
    random_walks,
)
