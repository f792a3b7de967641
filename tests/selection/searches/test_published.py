import itertools
import re

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skerry.selection.analysis.result import result_of
from skerry.selection.data.settings import Settings
from skerry.selection.records import FAILED, Conclude, Island
from skerry.selection.run.definition import define_problem
from skerry.selection.run.epoch_span import Turn
from skerry.selection.run.serial import solve
from skerry.selection.run.work import Work
from skerry.selection.searches import search_class
from skerry.selection.searches.papers import moga
from skerry.selection.searches.papers.published import dominance, founders, undominated, validation_splits
from skerry.selection.searches.scored import LOSS, SCORE, SIZE, Scored, pack, unpack
from skerry.selection.searches.space import SearchSpace, Tally
from support import mixed_table, numeric_table, planted, ranked

SEARCHES = ["moga", "fss", "mofss", "steady-state"]
POINTS = st.lists(st.tuples(st.integers(0, 5), st.integers(1, 5)), min_size=2, max_size=20)


def solved(table, search, **settings):
    return solve(define_problem(table, Settings(search=search, **{"outer": 0} | settings)))


def scores_of(points):
    return np.array([(error, error, size) for error, size in points], dtype=float)


def space_of(ledger):
    brief = ledger.accounts[0].brief
    return SearchSpace(ledger.problem, ledger.plan, brief, None, None)


def validator(ledger):
    """From a set of features to its error and size on the split that the search used."""
    space = space_of(ledger)
    memo = space.memo_on(validation_splits(space))
    return lambda subset: tuple(
        memo.score(np.isin(range(space.genes), list(subset))[None], Tally()).scores[0, [LOSS, SIZE]]
    )


@pytest.mark.parametrize("search", SEARCHES)
def test_planted_features_are_found_and_the_score_is_the_plain_error(search):
    result = result_of(solved(planted(rows=400, features=10, informative=2, shift=2), search, outer=3))
    assert result.learner == ("nb" if search == "steady-state" else "c45")
    assert {"x0", "x1"} & set(result.selected)
    assert result.estimate.selected < 0.2
    assert all(point.search_score == point.search_loss for point in result.front)
    assert result.front[result.choice].search_loss == min(point.search_loss for point in result.front)


@pytest.mark.parametrize("search", SEARCHES)
def test_constraints_hold(search):
    ledger = solved(
        planted(), search, keep=("x7",), together=(("x0", "x9"),), max_features=4, evaluations=600
    )
    for point in result_of(ledger).front:
        assert "x7" in point.features
        assert len(point.features) <= 4
        assert ("x0" in point.features) == ("x9" in point.features)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("classes", "features", "settings"),
    [
        (0, 6, {"learner": "linear", "evaluations": 300}),
        (3, 6, {"learner": "knn", "evaluations": 1}),
        (3, 1, {"evaluations": 200}),
        (2, 6, {"learner": "nb-discrete", "metric": "roc_auc", "islands": 3, "filters": ("cfs", "su")}),
    ],
)
def test_any_learner_budget_and_table_give_an_answer(search, classes, features, settings):
    result = result_of(
        solved(mixed_table(3, rows=16, features=features, classes=classes), search, **settings)
    )
    assert result.selected
    assert all(point.search_score < FAILED for point in result.front)


@pytest.mark.parametrize("search", SEARCHES)
def test_a_budget_bounds_the_subsets_tried(search):
    (island, *others) = solved(planted(features=40), search, evaluations=160).accounts[0].checkpoint.islands
    assert 40 <= island.evaluations + sum(other.evaluations for other in others) <= 160


@pytest.mark.parametrize("search", SEARCHES)
def test_an_epoch_is_a_function_of_its_island_and_any_epoch_can_be_the_last(search):
    problem = define_problem(planted(), Settings(search=search, outer=0, islands=1))
    brief, warm, island = ranked(problem).accounts[0].brief, Work(problem), Island(index=0)
    for _ in range(3):
        sent = msgspec.json.decode(msgspec.json.encode(island), type=Island)
        island, anew = warm.advance(Turn(brief, island, None)), Work(problem).advance(Turn(brief, sent, None))
        assert (anew.population, anew.archive, anew.emigrants) == (
            island.population,
            island.archive,
            island.emigrants,
        )
        assert Work(problem).perform(Conclude(brief=brief, islands=(island,))).front


@pytest.mark.parametrize("search", ["moga", "steady-state"])
@pytest.mark.parametrize("migration", [True, False])
def test_a_migrant_enters_unless_migration_is_off(search, migration):
    problem = define_problem(
        planted(features=40), Settings(search=search, outer=0, islands=2, migration=migration)
    )
    brief, work, migrant = ranked(problem).accounts[0].brief, Work(problem), np.arange(40) < 3
    founded = work.advance(Turn(brief, Island(index=0), None))
    population = unpack(work.advance(Turn(brief, founded, pack(migrant))).population, 40)
    assert len(population) == len(unpack(founded.population, 40))
    assert (population == migrant).all(axis=1).any() == migration


def test_the_default_sizes_are_the_papers():
    assert search_class("moga").shape(Settings(), 60, 4_000).epochs == 50
    (island,) = solved(planted(), "moga", evaluations=200).accounts[0].checkpoint.islands
    assert len(unpack(island.population, 12)) == 100


def test_a_quarter_of_the_founders_are_heads_of_the_ranking():
    space = space_of(solved(planted(features=40), "steady-state", filters=("chi2",), evaluations=10))
    order = space.brief.orders["chi2"]
    masks = founders(space, 32, np.random.default_rng(0))
    assert sum(set(np.flatnonzero(mask)) == set(order[: mask.sum()]) for mask in masks) == 8


@given(POINTS)
def test_undominated_keeps_ties_and_agrees_with_dominance(points):
    beaten = [
        any(e <= error and s <= size and (e, s) != (error, size) for e, s in points) for error, size in points
    ]
    assert dominance(scores_of(points), scores_of(points)).any(axis=0).tolist() == beaten
    assert (~undominated(scores_of(points))).tolist() == beaten


@given(POINTS)
def test_the_elite_is_the_best_standing_half_of_the_undominated(points):
    scores = scores_of(points)
    beats, free = dominance(scores, scores), np.flatnonzero(undominated(scores))
    kept = moga.elite(Scored(np.eye(len(points), dtype=bool), scores), np.random.default_rng(0))
    assert set(kept) <= set(free)
    assert beats[kept].sum(axis=1).tolist() == sorted(beats[free].sum(axis=1))[::-1][: len(points) // 2]


def test_tournaments_go_by_dominance_then_standing():
    # The first dominates the last. The second dominates none and is dominated by none.
    winners = moga.tournaments(scores_of([(1, 3), (5, 1), (2, 4)]), 3000, np.random.default_rng(0))
    assert np.bincount(winners, minlength=3) / 3000 == pytest.approx([2 / 3, 1 / 3, 0], abs=0.03)


def test_the_last_validation_wants_every_fold_and_falls_back_on_averages():
    def confirmed(*folds):
        return moga.confirmed(np.array([scores_of(fold) for fold in folds])).tolist()

    assert confirmed([(1, 3), (0, 5)], [(1, 3), (1, 5)]) == [0]
    assert confirmed([(1, 1), (2, 2), (5, 5)], [(4, 2), (1, 1), (5, 5)]) == [1]


@pytest.mark.parametrize("seed", range(6))
def test_moga_never_prefers_a_lone_leaf_to_a_real_tree(seed):
    result = result_of(solved(planted(features=8, informative=2, seed=seed), "moga", evaluations=1500))
    assert all(point.tree_size >= 3 for point in result.front)


@pytest.mark.parametrize("seed", range(4))
def test_fss_adds_the_best_feature_until_none_lowers_the_error(seed):
    ledger = solved(planted(features=8, informative=5, shift=0.8, seed=seed), "fss")
    validate, chosen, error = validator(ledger), set(), np.inf
    while len(chosen) < 8:
        (lowest, _), feature = min((validate(chosen | {f}), f) for f in range(8) if f not in chosen)
        if lowest >= error:
            break
        chosen, error = chosen | {feature}, lowest
    assert result_of(ledger).selected == tuple(f"x{f}" for f in sorted(chosen))


@pytest.mark.parametrize("seed", range(4))
def test_mofss_stops_only_when_no_extension_could_enter(seed):
    ledger = solved(planted(features=8, informative=5, shift=0.8, seed=seed), "mofss")
    validate, (island,) = validator(ledger), ledger.accounts[0].checkpoint.islands
    held = Scored.from_points(island.archive, 8)
    members = {frozenset(np.flatnonzero(mask)): validate(np.flatnonzero(mask)) for mask in held.masks}
    assert undominated(held.scores).all()
    assert not any(a < b and members[a] == members[b] for a, b in itertools.permutations(members, 2))
    for subset, feature in itertools.product([frozenset(), *members], range(8)):
        assert (held.scores[:, [SCORE, SIZE]] <= validate(subset | {feature})).all(axis=1).any()


def test_ties_keep_an_island_small_on_a_wide_table():
    values = np.zeros((30, 1500))
    (island,) = solved(numeric_table(values, np.arange(30) % 2), "mofss").accounts[0].checkpoint.islands
    assert island.done
    assert len(msgspec.json.encode(island)) < 20_000


@pytest.mark.parametrize("search", ["moga", "islands"])
def test_a_tree_tests_every_feature_that_is_listed_with_it(search):
    problem = define_problem(
        planted(150, 30), Settings(learner="c45", search=search, outer=0, evaluations=300)
    )
    for member in solve(problem).accounts[0].outcome.front:
        tested = set(re.findall(r"x\d+", member.tree))
        assert {f"x{feature}" for feature in member.features} == tested or not tested
