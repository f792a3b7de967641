import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skerry.selection.filters.pairs import halves, pairs
from support import mixed_table, numeric_table


@given(seed=st.integers(0, 10_000), rows=st.integers(30, 300), classes=st.integers(2, 4))
def test_a_score_is_the_plain_statistic_of_the_best_pair(seed, rows, classes):
    table = mixed_table(seed, rows, 7, classes)
    bits = halves(table).astype(float)
    able = np.abs(bits.mean(axis=0) - 0.5) <= 0.4
    parts = [bits[table.target == c][:, able] for c in np.unique(table.target)]
    sizes, each = (
        np.array([len(p) for p in parts])[:, None, None],
        np.array([np.cov(p.T, ddof=0) for p in parts]),
    )
    spread = (sizes * (each - (sizes * each).sum(axis=0) / rows) ** 2).sum(axis=0)
    variance = bits[:, able].var(axis=0)
    expected = (spread / np.outer(variance, variance) * (1 - np.eye(able.sum()))).max(axis=0)
    np.testing.assert_allclose(pairs(table).scores[able], expected, atol=1e-8)


def test_a_pair_is_selected_among_a_thousand_and_features_that_matter_alone_are_not():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(500, 1_000))
    target = (values[:, 40] > 0) ^ (values[:, 900] > 0) ^ (rng.random(500) < 0.15)
    values[:, :5] += target[:, None]
    assert pairs(numeric_table(values, target)).selected == (40, 900)


def test_noise_seldom_has_a_pair():
    tables = (
        numeric_table(rng.normal(size=(200, 150)), rng.random(200) < 0.3)
        for rng in map(np.random.default_rng, range(40))
    )
    assert sum(bool(pairs(table).selected) for table in tables) <= 5
