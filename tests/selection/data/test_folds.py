import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skerry.selection.data.folds import folds, sample
from support import numeric_table

targets = st.lists(st.integers(0, 3), min_size=4, max_size=80).map(np.array)


def table_of(target, groups=None):
    return numeric_table(np.zeros((len(target), 1)), target, 4, groups)


@given(targets, st.integers(2, 10))
def test_folds_test_each_row_once_and_share_out_each_class(target, count):
    rows = np.arange(len(target))
    splits = folds(table_of(target), rows, count, np.random.default_rng(0))
    assert sorted(np.concatenate([test for _, test in splits])) == list(rows)
    assert all(sorted([*train, *test]) == list(rows) for train, test in splits)
    assert np.ptp([np.bincount(target[test], minlength=4) for _, test in splits], axis=0).max() <= 1


@given(targets, st.integers(2, 10), st.integers(2, 12))
def test_a_group_is_never_on_both_sides(target, count, kinds):
    rows = np.arange(len(target))
    groups = rows % kinds * 7
    splits = folds(table_of(target, groups), rows, count, np.random.default_rng(0))
    assert len(splits) == min(count, len(set(groups)))
    assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)


def test_a_sample_keeps_a_rare_class():
    target = (np.arange(10_000) % 500 == 0).astype(int)
    rows = sample(table_of(target), np.arange(10_000), 1_000, np.random.default_rng(0))
    assert np.bincount(target[rows]).tolist() == [998, 20]
