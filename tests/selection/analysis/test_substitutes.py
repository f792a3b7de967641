from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from skerry.selection.analysis.substitutes import associations, swapped_pairs
from support import mixed_table, numeric_table


def twins():
    """x1 is x0 on another scale, x3 is x2 reversed, and x4 is unrelated."""
    rng = np.random.default_rng(0)
    a, b, c, jitter = rng.normal(size=(4, 300))
    return numeric_table(np.column_stack([a, np.exp(a + 0.1 * jitter), b, -b, c]), a > 0)


def test_related_features_that_the_searches_swap_are_substitutes():
    (pair,) = swapped_pairs(twins(), [(0, 2), (0, 2), (0, 2), (1, 2), (0, 1, 2)])
    assert (pair.feature, pair.other, pair.only_feature, pair.only_other, pair.both) == ("x0", "x1", 3, 1, 1)
    assert pair.association > 0.95


def test_a_near_copy_of_a_recommended_feature_is_one_though_never_chosen():
    (pair,) = swapped_pairs(twins(), [(0, 4), (0, 4), (0,)], searched=range(5))
    assert (pair.feature, pair.other, pair.only_feature, pair.only_other) == ("x0", "x1", 3, 0)


@pytest.mark.parametrize(
    "subsets",
    [[(0,), (4,), (0,), (4,)], [(2, 3), (2, 3), (2, 3), (2,), (3,)], [(0, 1)], []],
    ids=["swapped but unrelated", "related but wanted together", "one search", "none"],
)
def test_other_pairs_are_not(subsets):
    assert swapped_pairs(twins(), subsets) == ()


def test_the_association_is_spearmans_or_cramers_or_the_correlation_ratio():
    rng = np.random.default_rng(1)
    hidden = rng.normal(size=(200, 1))
    values = np.round(hidden + rng.normal(size=(200, 4)), 1)
    values[:, 2], values[:, 3] = np.digitize(values[:, 2], [-1, 1]), np.digitize(values[:, 3], [-1, 0, 1])
    table = replace(
        numeric_table(values, hidden[:, 0] > 0), categories=(None, None, tuple("abc"), tuple("abcd"))
    )
    found = associations(table, np.arange(4))
    counts = stats.contingency.crosstab(values[:, 2], values[:, 3]).count
    kruskal = stats.kruskal(*(values[values[:, 2] == level, 0] for level in range(3))).statistic
    assert found[0, 1] == pytest.approx(abs(stats.spearmanr(values[:, 0], values[:, 1]).statistic))
    assert found[2, 3] == pytest.approx(stats.contingency.association(counts, "cramer"))
    assert found[0, 2] == pytest.approx(np.sqrt(kruskal / 199))


@given(st.integers(0, 10_000))
def test_associations_are_symmetric_shares_whatever_is_missing_or_constant(seed):
    table = mixed_table(seed)
    table.values[:, 0], table.values[:, 1] = 1, np.nan
    found = associations(table, np.arange(table.features))
    assert np.allclose(found, found.T)
    assert ((found >= 0) & (found <= 1)).all()
    assert not found[:2].any()
