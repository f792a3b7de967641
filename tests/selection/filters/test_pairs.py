from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from skerry.selection.filters.related import bit_sets
from skerry.selection.filters.related.pairs import LEVEL, pairs
from skerry.selection.filters.related.q_values import related
from support import mixed_table, numeric_table

SEEDS = st.integers(0, 10_000)


@given(SEEDS, st.integers(1, 5))
def test_the_kernel_matches_its_slow_twin(seed, size):
    rng = np.random.default_rng(seed)
    bits, owner = rng.random((9, 192)) < 0.4, np.sort(rng.integers(7, size=9))
    weights = rng.integers(-4096, 4096, 3, np.int32)
    each = np.repeat(weights, 64)

    def contrast(members):
        return abs((each * (-1) ** bits[list(members)].sum(axis=0)).sum())

    allowed = [s for s in combinations(range(9), size) if len(set(owner[list(s)])) == size]
    best, sets = np.zeros(9, np.int64), np.zeros((9, size), np.int64)
    words, following = np.packbits(bits, axis=1).view(np.uint64), np.searchsorted(owner, owner, "right")
    scratch = np.zeros(size, np.int64), np.zeros((size, 3), np.uint64)
    bit_sets._best_sets(words, weights, int(each.sum()), following, *scratch, best, sets)
    for bit in range(9):
        assert best[bit] == max((contrast(s) for s in allowed if bit in s), default=0)
        assert not best[bit] or (bit in sets[bit] and contrast(sets[bit]) == best[bit])


@given(SEEDS, st.integers(30, 300))
def test_for_two_classes_the_screen_is_the_chi_squared_of_a_parity(seed, rows):
    table = mixed_table(seed, rows, 7, 2)
    bits = bit_sets.bits_of(table, np.arange(rows))
    target = (table.target - table.target.mean()) / table.target.std()
    rough, sets = bit_sets.screen(bits, target, 2, rows)
    plain = ((-1) ** bits.values[sets].sum(axis=1) * target).sum(axis=1) ** 2 / rows
    np.testing.assert_allclose(rough, plain, rtol=0.01, atol=0.01)


def test_a_number_is_cut_at_its_median_and_common_levels_stand_against_the_rest():
    genotype, rare = np.repeat([0, 1, 2], [6, 13, 1]), np.arange(20) == 0
    table = numeric_table(np.column_stack([np.arange(20), genotype, rare, np.arange(20) % 2]), rare)
    bits = bit_sets.bits_of(table, np.arange(20))
    assert (bits.owner.tolist(), bits.place.tolist()) == ([0, 1, 1, 3], [0, 0, 1, 0])
    expected = [np.arange(20) > 9, genotype == 1, genotype == 0, np.arange(20) % 2 == 0]
    np.testing.assert_array_equal(bits.values, expected)


def parity(rng, size, rows=600, features=20):
    values = rng.binomial(2, 0.5, (rows, features))
    return numeric_table(values, values[:, :size].sum(axis=1) % 2)


def epistasis(rng, size, rows=1000, features=60):
    """Penetrance is a product of centred terms, so that no subset of the genes says anything."""
    values = rng.binomial(2, np.r_[[0.25] * size, rng.uniform(0.05, 0.5, features - size)], (rows, features))
    terms = np.array([1.75, -2, -3.75])[values[:, :size]] / 2
    return numeric_table(values, rng.random(rows) < 0.5 + 0.25 * terms.prod(axis=1))


def signs(rng, size, rows=600, features=20):
    values = rng.normal(size=(rows, features))
    return numeric_table(values, (values[:, :size].prod(axis=1) > 0) ^ (rng.random(rows) < 0.1))


def product(rng, size, rows=600, features=20):
    values = rng.normal(size=(rows, features))
    return numeric_table(values, values[:, :size].prod(axis=1) + 0.3 * rng.normal(size=rows), classes=0)


def remainder(rng, size, rows=900, features=12):
    values = rng.integers(3, size=(rows, features))
    table = numeric_table(values, values[:, :size].sum(axis=1) % 3, classes=3)
    return replace(table, categories=(("a", "b", "c"),) * features)


def uneven(rng, size, rows=1500, features=20):
    """Its subsets say something too, but less."""
    values = rng.random((rows, features)) < 0.35
    return numeric_table(values, values[:, :size].sum(axis=1) % 2)


def beside_main_effects(rng, size, rows=1000, features=20):
    values = rng.normal(size=(rows, features))
    return numeric_table(values, np.sign(values[:, :size].prod(axis=1)) + 2 * values[:, -3:].sum(axis=1), 0)


PLANTED = [(make, size) for make in (parity, signs, product) for size in (2, 3, 4, 5)]
PLANTED += [(make, size) for make in (epistasis, remainder, uneven, beside_main_effects) for size in (2, 3)]


@pytest.mark.parametrize(("make", "size"), PLANTED)
def test_exactly_the_real_set_is_found(make, size):
    verdict = pairs(make(np.random.default_rng(size), size))
    assert verdict.sets == (verdict.selected,) == (tuple(range(size)),)
    assert verdict.p_values[0] <= LEVEL
    assert verdict.scores[:size].min() > verdict.scores[size:].max()


def test_a_pair_is_found_among_thousands():
    assert pairs(signs(np.random.default_rng(0), 2, 1000, 2000)).sets == ((0, 1),)


def test_a_set_is_found_in_a_sparse_table_and_on_some_of_its_rows():
    table = parity(np.random.default_rng(0), 3)
    assert pairs(replace(table, values=sparse.csc_matrix(table.values)), np.arange(400)).sets == ((0, 1, 2),)


def test_two_sets_come_surest_first_and_near_copies_add_none():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(1500, 15))
    values[:, 10:] = values[:, :5] + 0.4 * values[:, 10:]
    target = np.sign(values[:, :2].prod(axis=1)) + 2 * np.sign(values[:, 2:5].prod(axis=1))
    verdict = pairs(numeric_table(values, target + rng.normal(size=1500), classes=0))
    assert verdict.sets == ((2, 3, 4), (0, 1))
    assert list(verdict.members().items()) == [(f, verdict.p_values[f < 2]) for f in (2, 3, 4, 0, 1)]


def test_members_of_a_set_are_related():
    table = parity(np.random.default_rng(0), 3)
    assert related(table, fdr=0.01).selected == (0, 1, 2)
    assert related(table, fdr=0.01, sets=False).selected == ()


def test_no_set_is_tried_on_too_few_rows():
    assert not pairs(signs(np.random.default_rng(0), 2, 72, 2000)).scores.any()


def noise(rng):
    return numeric_table(rng.normal(size=(200, 20)), rng.random(200) < 0.3), False


def main_effects(rng):
    values = rng.normal(size=(1000, 15)) + rng.normal(size=(1000, 3)).repeat(5, axis=1)
    return numeric_table(values, values[:, ::3].sum(axis=1) + rng.normal(size=1000) > 1), False


def patients(rng):
    patient = np.repeat(np.arange(50), 8)
    values = rng.normal(size=(50, 12))[patient] + 0.1 * rng.normal(size=(400, 12))
    return numeric_table(values, rng.integers(2, size=50)[patient], groups=patient), False


def weighted(rng):
    return replace(noise(rng)[0], weights=rng.lognormal(0, 1.5, 200)), False


def walks(rng):
    series = rng.normal(size=(400, 13)).cumsum(axis=0)
    return numeric_table(series[:, 1:], series[:, 0], classes=0), True


@pytest.mark.parametrize("make", [noise, main_effects, patients, weighted, walks])
def test_tables_without_a_set_seldom_get_one(make):
    tables = (make(np.random.default_rng(seed)) for seed in range(40))
    assert sum(bool(pairs(table, in_time_order=ordered).sets) for table, ordered in tables) <= 2
