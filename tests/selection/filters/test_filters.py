import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skerry.selection.filters import FILTERS, relieff
from skerry.selection.filters.discretise import learn_bins
from skerry.selection.filters.subsets import cfs
from skerry.selection.learners import LEARNERS
from support import WEKA_SETS, dataset, holdout, mixed_table, numeric_table, weka

SEEDS = st.integers(0, 10**6)
KEYS = {
    "info-gain": "info_gain",
    "chi2": "chi_squared",
    "su": "symmetrical_uncertainty",
    "relieff": "relieff",
}


def cuts_of(table, count_candidates):
    bins = learn_bins(table.values, table.arity, table.target, count_candidates=count_candidates)
    return np.split(bins.cuts, bins.first[1:-1])


def bits(columns, target):
    table = numeric_table(np.column_stack(columns), target)
    return replace(table, categories=(("0", "1"),) * len(columns))


@pytest.mark.parametrize("name", WEKA_SETS)
def test_filters_agree_with_weka(name):
    table, expected = dataset(f"{name}.arff"), weka(name)["filters"]
    for key, count_candidates in [("mdl_cut_points", False), ("mdl_cut_points_better_encoding", True)]:
        for ours, theirs in zip(cuts_of(table, count_candidates), expected[key], strict=True):
            assert ours.tolist() == pytest.approx(theirs or [], abs=1e-12)
    for ours, theirs in KEYS.items():
        assert FILTERS[ours].apply(table).scores == pytest.approx(expected[theirs], abs=1e-10), ours
    assert list(cfs(table).selected) == expected["cfs_best_first"]["attributes"]
    assert list(cfs(table, False).selected) == expected["cfs_best_first_no_local"]["attributes"]


@pytest.mark.parametrize("name", WEKA_SETS)
def test_discrete_naive_bayes_agrees_with_weka(name):
    table, expected = dataset(f"{name}.arff"), weka(name)["holdout"]
    train, test = holdout(table.rows)
    cases = [*expected["subsets"], expected["full"]]
    masks = np.array(
        [np.isin(range(table.features), c.get("attributes", range(table.features))) for c in cases]
    )
    outputs, _ = LEARNERS["nb-discrete"].load()(table, [(train, test)]).predict(masks)
    for case, errors in zip(cases, (outputs.argmax(axis=1) != table.target[test]).sum(axis=1), strict=True):
        theirs = case["naive_bayes_discretized"]
        assert abs(errors - theirs["test_errors"]) <= theirs["tied_rows"]


@pytest.mark.parametrize(
    ("name", "by_fcbf", "by_interact"),
    [
        ("iris", (2, 3), (2, 3)),
        ("promoters", (5, 14, 15, 16, 17, 38), (5, 14, 16, 38)),
        ("ionosphere", (4, 5, 27, 32), (2, 4, 5, 6, 21, 26, 30, 32)),
        ("vote", (2, 3, 9, 10), (0, 1, 2, 3, 8, 10, 12, 14, 15)),
    ],
)
def test_fcbf_and_interact_agree_with_their_references(name, by_fcbf, by_interact):
    table = dataset(f"{name}.arff")
    assert FILTERS["fcbf"].apply(table).selected == by_fcbf
    assert FILTERS["interact"].apply(table).selected == by_interact


def test_interact_sees_an_interaction_that_fcbf_cannot():
    a, b, noise = np.array(list(itertools.product([0, 1], repeat=3))).T
    assert FILTERS["fcbf"].apply(bits([a, b, noise], a ^ b)).selected == ()
    assert FILTERS["interact"].apply(bits([a, b, noise], a ^ b)).selected == (0, 1)


@pytest.mark.parametrize("name", ["fcbf", "interact"])
def test_of_two_copies_the_earlier_is_selected(name):
    a, b, noise = np.array(list(itertools.product([0, 1], repeat=3))).T
    verdict = FILTERS[name].apply(bits([a, b, a, noise], a & b))
    assert verdict.selected == (0, 1)
    assert verdict.scores == pytest.approx([0.3437, 0.3437, 0.3437, 0], abs=1e-4)


def entropy(labels):
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return -(shares * np.log2(shares)).sum()


def slow_cuts(values, labels):
    distinct, n = np.unique(values), len(values)
    middles = (distinct[1:] + distinct[:-1]) / 2
    if not len(middles):
        return []
    left = [sum(side.sum() * entropy(labels[side]) for side in (values < m, values > m)) for m in middles]
    cut = middles[np.argmin(np.round(left, 9))]
    low, high, k = values < cut, values > cut, len(set(labels))
    price = np.log2(len(middles)) + np.log2(3**k - 2) - k * entropy(labels)
    price += sum(len(set(labels[side])) * entropy(labels[side]) for side in (low, high))
    if n * entropy(labels) - min(left) <= max(price, 1e-9):
        return []
    return [*slow_cuts(values[low], labels[low]), cut, *slow_cuts(values[high], labels[high])]


@given(SEEDS)
def test_cuts_match_their_slow_twin(seed):
    table = mixed_table(seed, rows=120, features=3, classes=5)
    for column, arity, cuts in zip(table.values.T, table.arity, cuts_of(table, True), strict=True):
        known = ~np.isnan(column)
        assert cuts.tolist() == pytest.approx([] if arity else slow_cuts(column[known], table.target[known]))


def slow_relieff(table):
    low, high = np.nanmin(table.values, axis=0), np.nanmax(table.values, axis=0)
    x = np.where(table.arity > 0, table.values, (table.values - low) / np.where(high > low, high - low, 1))
    shares, scores = np.bincount(table.target) / table.rows, np.zeros(table.features)
    for row, own in enumerate(table.target):
        far = np.nan_to_num(np.fmax(np.fmax(x, 1 - x), np.fmax(x[row], 1 - x[row])), nan=1)
        blank = np.where(table.arity > 0, 1 - 1 / np.maximum(table.arity, 1), far)
        gaps = np.where(np.isnan(x - x[row]), blank, np.minimum(abs(x - x[row]), 1))
        distance = gaps.cumsum(axis=1)[:, -1]
        for c in np.unique(table.target):
            others = [r for r in np.flatnonzero(table.target == c) if r != row]
            slots = others[:10]
            for other in others[10:]:
                if distance[other] < distance[slots].max():
                    slots[distance[slots].argmax()] = other
            if slots:
                scores += gaps[slots].mean(axis=0) * (-1 if c == own else shares[c] / (1 - shares[own]))
    return scores / table.rows


@given(SEEDS, st.integers(8, 50))
def test_relieff_matches_its_slow_twin(seed, rows):
    table = mixed_table(seed, rows=rows)
    assert FILTERS["relieff"].apply(table).scores == pytest.approx(slow_relieff(table), abs=1e-12)


@given(SEEDS, st.integers(1, 150))
def test_rounded_distances_match_their_slow_twin(seed, features):
    steps = np.random.default_rng(seed).integers(253, size=(40, features), dtype=np.uint8)
    distances = np.zeros((2, 16, 32))
    relieff._set_rounded_distances(np.pad(steps, ((0, 0), (0, -features % 64))), 16, distances)
    plain = np.abs(steps[16:32, None].astype(int) - steps[16:]).sum(axis=2) / 252
    np.testing.assert_allclose(np.hstack(distances)[:, 16:40], plain)


@given(SEEDS)
def test_quick_relieff_is_close_to_the_exact_one(seed):
    table = mixed_table(seed, rows=300)
    extra = np.random.default_rng(seed).normal(size=(300, 3)) + table.target[:, None]
    table = replace(
        table,
        values=np.hstack([table.values, extra]),
        names=(*table.names, "a", "b", "c"),
        categories=(*table.categories, None, None, None),
    )
    assert relieff.quick_relieff(table).scores == pytest.approx(relieff.relieff(table).scores, abs=0.004)


def test_quick_relieff_finds_the_real_features_of_madelon():
    table = dataset("madelon.csv.gz")
    real = np.flatnonzero((np.abs(np.corrcoef(table.values.T)) > 0.5).sum(axis=0) > 1)
    assert sorted(np.argsort(-relieff.quick_relieff(table).scores)[:20]) == real.tolist()


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("classes", [1, 2])
def test_awkward_columns_get_finite_scores(name, classes):
    target = np.arange(30) % classes
    huge, close = np.where(target, 1.7e308, -1.7e308), np.where(target, 1.0, np.nextafter(1.0, 0))
    table = numeric_table(np.column_stack([np.full(30, np.nan), np.ones(30), huge, close, range(30)]), target)
    table = replace(table, categories=(None,) * 4 + (tuple(map(str, range(1000))),))
    scores = FILTERS[name].apply(table).scores
    assert np.isfinite(scores).all()
    assert (scores[:2] < 1e-12).all()
    assert (scores[2:4] > 0.9).all() == (classes == 2 and not FILTERS[name].conclusive)
