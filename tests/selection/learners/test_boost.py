"""Boosting against its slow twin, and on tables whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skerry.selection.learners.boost import growth, model
from skerry.selection.learners.boost.binning import COARSE, FINE, learn_bins
from support import holdout, mixed_table, numeric_table

seeds = st.integers(0, 10_000)


def gain(slope, curve, left, ridge, lightest):
    sides = [(slope[side].sum(), curve[side].sum()) for side in (left, ~left)]
    if min(weight for _, weight in sides) < lightest * (1 - 1e-4):
        return -np.inf
    return sum(g * g / (h + ridge) for g, h in sides) - slope.sum() ** 2 / (curve.sum() + ridge)


@pytest.mark.parametrize("classes", [0, 2, 3])
@given(seed=seeds, features=st.integers(1, 20))
def test_each_tree_takes_the_best_split_and_a_newton_step(classes, seed, features):
    """The twin follows the kernel's trees, and checks each choice against all others by plain sums."""
    table = mixed_table(seed, 90, features, classes)
    table = replace(
        table, values=np.clip(np.round(table.values), -6, 6)
    )  # So that every byte has a coarse bin.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model, "SHARE", 1.0)
        booster = model.Booster(table)
        trees = booster.grow(np.arange(features), model.Rules(rounds=2, rate=0.5, leaves=4, evidence=6))
    codes = booster.bins.code(table.values)
    if classes:
        truth = np.eye(classes)[table.target].T
        raw = np.repeat(np.log(truth.mean(axis=1, keepdims=True)), table.rows, axis=1)
        moving = [1] if classes == 2 else range(classes)
    else:
        truth, raw, moving = (
            (table.target[None] - table.target.mean()) / table.target.std(),
            np.zeros((1, 90)),
            [0],
        )
    for splits, count in zip(trees.splits, trees.counts, strict=True):
        shares = np.exp(raw) / np.exp(raw).sum(axis=0) if classes else raw
        slopes, curves = truth - shares, shares * (1 - shares) if classes else np.ones_like(raw)
        leaf, best_for = np.zeros(table.rows, int), set(moving)
        for new, (old, feature, byte) in enumerate(splits[:count], 1):
            for c in list(best_for):
                limits = model.PRIOR_ROWS * curves[c].mean(), model.FEWEST_ROWS * curves[c].mean()

                def worth(node, f, cut, c=c, limits=limits, leaf=leaf, slopes=slopes, curves=curves):
                    return gain(
                        slopes[c, leaf == node],
                        curves[c, leaf == node],
                        codes[f, leaf == node] <= cut,
                        *limits,
                    )

                # A side of exactly the lightest weight may fall either way, so rivals must be a little heavier.
                heavier = (limits[0], limits[1] * 1.001)
                rivals = (
                    worth(n, f, b, limits=heavier)
                    for n in range(new)
                    for f in range(features)
                    for b in range(14)
                )
                if worth(old, feature, byte) < max(rivals) * (1 - 1e-3):
                    best_for.remove(c)
            leaf = np.where((leaf == old) & (codes[feature] > byte), new, leaf)
        assert best_for
        ridge = model.PRIOR_ROWS * curves[min(best_for)].mean()
        if classes == 3 and len(best_for) > 1:
            return  # The tree does not tell which class it was grown for.
        for c in moving:
            steps = np.bincount(leaf, slopes[c]) / (np.bincount(leaf, curves[c]) + ridge)
            raw[c] += 0.5 * np.clip(steps, -growth.LONGEST_STEP, growth.LONGEST_STEP)[leaf]
    outputs = trees.apply(codes)
    expected = raw - raw[0] if classes else raw * table.target.std() + table.target.mean()
    np.testing.assert_allclose(outputs - outputs[0] * bool(classes), expected, atol=1e-3)


@given(seed=seeds, rows=st.integers(2, 900), values=st.sampled_from([2, 20, 300, 10**6]))
def test_bytes_keep_the_order_of_values_and_tell_few_values_apart(seed, rows, values):
    rng = np.random.default_rng(seed)
    column = np.where(rng.random(rows) < 0.1, np.nan, (rng.integers(values, size=rows) * 1e-9) ** 3)
    bins = learn_bins(numeric_table(column[:, None], np.arange(rows) % 2))
    (codes,), known = bins.code(column[:, None]), ~np.isnan(column)
    assert ((codes > 0) == known).all()
    assert (np.diff(codes[known][np.argsort(column[known])].astype(int)) >= 0).all()
    distinct = len(np.unique(column[known]))
    assert len(np.unique(codes[known])) == distinct or len(np.unique(codes[known])) > 0.9 * FINE
    assert (bins.starts[0, 0], bins.starts[0, COARSE]) == (0, FINE)
    assert (np.diff(bins.starts[0]) >= 0).all()


def test_a_sharp_threshold_is_found_between_the_coarse_bins():
    values = np.random.default_rng(0).random((6_000, 3))
    table, (train, test) = numeric_table(values, values[:, 1] > 0.4715), holdout(6_000)
    outputs, (importances,) = model.Boost(table, [(train, test)]).weigh(np.ones(3, bool))
    assert (outputs.argmax(axis=0) != table.target[test]).mean() < 0.004
    assert importances[1] > 50 * np.abs(importances[[0, 2]]).max()


def test_rounds_end_soon_on_noise_and_go_on_where_there_is_more_to_learn():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2_000, 4))
    noise, rich = (
        model.Booster(numeric_table(values, target, 0)).grow(np.arange(4), model.QUICK).counts.sum()
        for target in (rng.normal(size=2_000), np.sin(3 * values).sum(axis=1))
    )
    assert rich > 5 * noise


def test_categories_and_gaps_are_learned_from():
    rng = np.random.default_rng(0)
    values = np.column_stack([rng.integers(40, size=3_000), np.where(rng.random(3_000) < 0.3, np.nan, 1)])
    target = rng.normal(size=40)[values[:, 0].astype(int)] + 2 * np.isnan(values[:, 1])
    table = replace(numeric_table(values, target, 0), categories=(tuple(map(str, range(40))), None))
    assert np.abs(model.fit(table, (100,)).outputs(values)[0] - target).mean() < 0.05
