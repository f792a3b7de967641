"""What is said of each recommended feature, and that none is recommended for its luck."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from skerry import IslandSelector


def noise(seed, rows, features):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("x"), rng


def test_dropping_costs_what_it_truly_would_and_only_a_real_substitute_passes():
    X, rng = noise(0, 800, 8)
    y = 2 * X.x0 + X.x1 + rng.normal(size=800)
    X = X.assign(twin=X.x0 + 0.02 * X.x6, cousin=X.x1 + 0.9 * X.x7).drop(columns=["x6", "x7"])
    selector = IslandSelector("linear", n_jobs=1).fit(X, y)
    strong, weak = selector.result_.worth
    assert {strong.feature, *strong.substitutes} == {"x0", "twin"}
    assert strong.interval[0] < 5**0.5 - 1 < strong.interval[1] < 2
    assert 0 < weak.interval[0] < 2**0.5 - 1 < weak.interval[1]
    assert [(swap.feature, swap.works) for swap in weak.swaps] == [("cousin", False)]
    assert selector.worth_.loc["x1", ["rise", "folds", "substitutes"]].tolist() == [weak.rise, 10, ()]
    assert set(selector.related_.index) >= {"x0", "x1", "twin", "cousin"}


def test_a_forced_noise_column_is_worth_nothing_and_a_group_is_dropped_whole():
    X, rng = noise(1, 300, 6)
    selector = IslandSelector("linear", outer=5, keep=["x5"], together=[["x0", "x4"]], n_jobs=1)
    worth = selector.fit(X, X.x0 + rng.normal(size=300)).worth_
    assert worth.low["x5"] < 0 < worth.high["x5"]
    assert worth.rise["x0"] == worth.rise["x4"] > 0.2


def test_lucky_noise_is_seldom_recommended():
    kept = []
    for seed in range(12):
        X, rng = noise(seed, 150, 60)
        y = X.x0 + X.x1 + X.x2 + rng.normal(size=150)
        kept += IslandSelector("linear", outer=0, n_jobs=1).fit(X, y).get_support(indices=True).tolist()
    assert sum(feature < 3 for feature in kept) == 36 >= 0.9 * len(kept)


def test_features_that_matter_only_together_are_kept_and_count_as_related():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(600, 5)) + 0.01 * rng.normal(size=(600, 5))
    selector = IslandSelector("kernel", outer=0, independent_rows=True, n_jobs=1)
    selector.fit(X, X[:, :3].round().sum(axis=1) % 2)
    assert selector.get_support(indices=True).tolist() == [0, 1, 2]
    assert selector.result_.sets == (("x0", "x1", "x2"),)
    assert list(selector.related_.index) == ["x0", "x1", "x2"]


def test_a_column_on_which_an_estimator_always_fails_is_named():
    X, rng = noise(2, 100, 9)
    y = X.x0 + rng.normal(size=100)
    with pytest.warns(UserWarning, match='fails whenever it is given "x6"'):
        selector = IslandSelector(Ridge(), outer=0, evaluations=40, n_jobs=1, verbose=0).fit(
            X.assign(x6=X.x6.mask(X.x7 > 1)), y
        )
    assert selector.result_.failing == ("x6",)


@pytest.mark.parametrize("rows", [60, 120, 600])
def test_a_swap_that_triples_the_error_is_no_substitute_however_little_evidence_there_is(rows):
    X, rng = noise(3, rows, 3)
    y = X.x0 + 0.2 * rng.normal(size=rows) > 0
    selector = IslandSelector("linear", outer=4, n_jobs=1).fit(X.assign(x1=X.x0 + 0.7 * X.x1), y)
    assert [swap.works for swap in selector.result_.worth[0].swaps] == [False]
