from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from skerry.selection.data.association import associations
from support import mixed_table, numeric_table


def test_the_association_is_spearmans_or_cramers_or_the_correlation_ratio():
    rng = np.random.default_rng(1)
    hidden = rng.normal(size=(200, 1))
    values = np.round(hidden + rng.normal(size=(200, 4)), 1)
    values[:, 2], values[:, 3] = np.digitize(values[:, 2], [-1, 1]), np.digitize(values[:, 3], [-1, 0, 1])
    table = replace(
        numeric_table(values, hidden[:, 0] > 0), categories=(None, None, tuple("abc"), tuple("abcd"))
    )
    found = associations(table)
    counts = stats.contingency.crosstab(values[:, 2], values[:, 3]).count
    kruskal = stats.kruskal(*(values[values[:, 2] == level, 0] for level in range(3))).statistic
    assert found[0, 1] == pytest.approx(abs(stats.spearmanr(values[:, 0], values[:, 1]).statistic), abs=6e-4)
    assert found[2, 3] == pytest.approx(stats.contingency.association(counts, "cramer"), abs=6e-4)
    assert found[0, 2] == pytest.approx(np.sqrt(kruskal / 199), abs=6e-4)


@given(st.integers(0, 10_000))
def test_associations_are_symmetric_shares_whatever_is_missing_or_constant(seed):
    table = mixed_table(seed)
    table.values[:, 0], table.values[:, 1] = 1, np.nan
    found = associations(table)
    assert np.allclose(found, found.T)
    assert ((found >= 0) & (found <= 1)).all()
    assert not found[:2].any()
