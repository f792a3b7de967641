"""Breeding and survival."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from skerry.selection.records import FAILED
from skerry.selection.searches.operators import KEPT, breed, survivors
from skerry.selection.searches.scored import Scored

seeds = st.integers(0, 10_000)


@given(seed=seeds, genes=st.integers(2, 40))
def test_a_lone_parents_child_gains_loses_or_swaps_one_gene(seed, genes):
    rng = np.random.default_rng(seed)
    parent = rng.permutation(genes) < rng.integers(1, genes)
    children = breed(parent[None], rng.permutation(genes), 60, rng)
    moves = {((child & ~parent).sum(), (parent & ~child).sum()) for child in children}
    assert moves == {(1, 0), (0, 1), (1, 1)}


def test_a_cross_keeps_what_both_parents_have_and_mixes_the_rest():
    parents = np.array([np.isin(range(30), held) for held in ([0, 1, 2, 3, 4], [0, 5, 6, 7, 8])])
    children = breed(parents, np.arange(30), 2_000, np.random.default_rng(0))
    mixed = children[(children[:, 1:5].sum(axis=1) >= 2) & (children[:, 5:9].sum(axis=1) >= 2)]
    assert len(mixed) > 60
    assert mixed[:, 0].all()
    assert not mixed[:, 9:].any()


def test_genes_early_in_the_order_are_added_more_often():
    order = np.arange(100)[::-1]
    added = breed(np.zeros((1, 100), bool), order, 5_000, np.random.default_rng(0)).sum(axis=0)
    assert added[order[:10]].sum() > 4 * added[order[-10:]].sum() > 0


@given(seed=seeds)
def test_the_best_few_distinct_subsets_of_each_size_survive(seed):
    rng = np.random.default_rng(seed)
    masks, worth = rng.random((80, 6)) < 0.5, rng.normal(size=6)
    scores = np.where(masks[:, 0] & masks[:, 1], FAILED, masks @ worth)
    kept = survivors(
        Scored(masks, np.column_stack([scores, scores, masks.sum(axis=1)])), np.array([1, 2, 4, 6])
    )
    for low, high in ((-1, 1), (1, 2), (2, 4), (4, 6)):
        within = (low < masks.sum(axis=1)) & (masks.sum(axis=1) <= high) & (scores < FAILED)
        own = kept.scores[(low < kept.scores[:, 2]) & (kept.scores[:, 2] <= high), 0]
        np.testing.assert_allclose(own, np.unique(scores[within].round(12))[:KEPT], atol=1e-9)
