"""The default search, on tables whose truth is known."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from skerry import InputError, IslandSelector
from skerry.selection import memory
from skerry.selection.analysis.result import result_of
from skerry.selection.data.settings import Settings
from skerry.selection.learners import LEARNERS
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import evolve, solve
from skerry.selection.run.work import Work
from skerry.selection.searches.scored import Scored
from skerry.selection.searches.space import SearchSpace, Tally
from support import dataset, mixed_table, numeric_table, planted, ranked


def answer(table, **options):
    return result_of(solve(define_problem(table, Settings(**options))))


def normal(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, features)), rng


@pytest.mark.parametrize("learner", ["nb", "knn"])
def test_the_best_subset_of_every_size_of_a_small_table_is_found(learner):
    ledger = solve(define_problem(mixed_table(3, rows=120, features=9), Settings(learner=learner, outer=0)))
    space = SearchSpace(ledger.problem, ledger.plan, ledger.accounts[0].brief, None, False)
    everything = np.array(list(itertools.product([False, True], repeat=9)))
    scores = space.memo(LEARNERS[learner]).score(everything, Tally()).scores
    truth = [scores[scores[:, 2] == size, 0].min() for size in range(1, 10)]
    assert [member.score for member in ledger.accounts[0].outcome.front] == pytest.approx(truth, abs=1e-6)


def test_a_default_run_breeds_on_islands_of_three_learners_that_take_in_each_others_migrants():
    ledger = solve(define_problem(planted(200, 30, informative=8, shift=0.7), Settings(outer=0)))
    islands, result = ledger.accounts[0].checkpoint.islands, result_of(ledger)
    assert [learner.name for learner in ledger.plan.learners] == ["linear", "kernel", "boost"]
    assert all(island.epoch == 12 and island.arrivals[0] >= 15 for island in islands)
    assert sum(island.arrivals[1] for island in islands) > 0
    assert sum(island.evaluations for island in islands) > 500
    assert any(dict(i.seeds).get(point.size, 0) > point.score for i in islands for point in i.archive)
    assert [len(point.features) for point in result.front[:10]] == list(range(1, 11))
    assert len(result.front[-1].features) == 30
    assert all(sum(point.blend.values()) == pytest.approx(1, abs=0.002) for point in result.front)
    assert result.learner == max(result.blend, key=result.blend.get)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 5)), min_size=1, max_size=30))
def test_a_front_holds_exactly_the_undominated(points):
    scores = np.array([(score, score, size) for score, size in points], dtype=float)
    front = Scored(np.ones((len(points), 1), bool), scores).front()
    expected = {p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)}
    assert [(score, size) for score, _, size in front.scores] == sorted(expected, reverse=True)


def test_planted_features_are_found_and_little_else():
    result = answer(planted(1_500, 40, informative=4, shift=0.8), outer=0)
    assert result.selected[:4] == ("x0", "x1", "x2", "x3")
    assert len(result.selected) <= 5


def test_features_are_not_piled_on_once_the_classes_are_separated():
    result = answer(planted(60, 500, informative=40, shift=4), learner="nb", outer=0, evaluations=2_000)
    assert 1 <= len(result.selected) <= 4


def test_the_blend_leans_on_the_learners_that_see_an_interaction():
    values, _ = normal(400, 12)
    result = answer(numeric_table(values, values[:, 3] * values[:, 8] > 0), outer=3)
    assert result.selected == ("x3", "x8")
    assert set(result.race) == {"linear", "kernel", "boost"}
    assert "linear" not in result.blend


def test_many_useful_features_are_all_kept_and_few_others():
    values, rng = normal(1_600, 150)
    result = answer(
        numeric_table(values, values[:, :120].sum(axis=1) + rng.normal(size=1_600), 0),
        outer=0,
        learner="linear",
    )
    assert {f"x{f}" for f in range(120)} <= set(result.selected)
    assert len(result.selected) < 130


def test_a_learner_with_no_importances_keeps_many_if_that_is_clearly_better():
    result = answer(planted(1_000, 400, informative=400, shift=0.2), learner="nb", evaluations=300, outer=0)
    assert len(result.selected) > 200


def test_a_hidden_pair_is_found_among_a_thousand():
    values, rng = normal(400, 1_000)
    target = (values[:, 17] > 0) ^ (values[:, 803] > 0) ^ (rng.random(400) < 0.05)
    assert answer(numeric_table(values, target), outer=0, evaluations=300).selected == ("x17", "x803")


def test_a_faint_feature_of_a_long_table_is_not_lost_to_sampling():
    values, rng = normal(300_000, 8)
    table = numeric_table(values, 0.04 * values[:, 5] + rng.logistic(size=300_000) > 0)
    result = answer(table, outer=0, learner="linear", evaluations=60)
    assert (result.selected, result.searched_rows) == (("x5",), 300_000)


@pytest.mark.parametrize("seed", [0, 2])
def test_the_interacting_pair_of_gametes_is_found(seed):
    assert answer(dataset("gametes_2way.csv"), outer=0, seed=seed).selected == ("P1", "P2")


def test_regression_finds_the_terms_of_a_sum():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(500, 15))
    result = answer(
        numeric_table(values, 1e9 + values[:, [2, 5]] @ [2, -1] + rng.normal(size=500), 0), outer=3
    )
    assert result.selected == ("x2", "x5")
    assert result.estimate.signal
    assert result.estimate.interval[0] < 1 < result.estimate.interval[1] < result.estimate.no_features


def test_a_tree_keeps_no_feature_that_it_never_tests():
    result = answer(
        planted(120, 200, informative=1, shift=12), learner="c45", outer=0, evaluations=200, filters=()
    )
    assert result.selected == ("x0",)


@pytest.mark.parametrize("learner", ["auto", "nb"])
def test_nothing_about_an_outer_test_row_reaches_its_search(learner):
    table = mixed_table(0, rows=90, features=14)
    problem = define_problem(table, Settings(learner=learner, outer=3))
    _, test = problem.outer[0]
    values, target = table.values.copy(), table.target.copy()
    values[test] = np.where(table.arity, 3, 1e3)
    target[test] = (target[test] + 1) % 3
    altered = define_problem(
        replace(table, values=values, target=target), problem.settings, outer=problem.outer
    )
    first, second = (solve(p).accounts[1] for p in (problem, altered))
    assert (first.rankings, first.checkpoint) == (second.rankings, second.checkpoint)
    assert [(m.features, m.blend) for m in first.outcome.front] == [
        (m.features, m.blend) for m in second.outcome.front
    ]
    assert first.appraisal.selected.loss != second.appraisal.selected.loss


@settings(max_examples=15)
@given(st.integers(0, 1_000), st.integers(3, 7))
def test_every_subset_obeys_keep_together_and_the_cap(seed, cap):
    rules = {"keep": ("x9",), "together": (("x0", "x7"),), "max_features": cap}
    for point in answer(planted(60), learner="nb", outer=0, evaluations=300, seed=seed, **rules).front:
        assert "x9" in point.features
        assert ("x0" in point.features) == ("x7" in point.features)
        assert len(point.features) <= cap


@pytest.mark.parametrize("learner", ["auto", "nb"])
def test_a_cap_only_cuts_the_front(learner):
    table = planted(300, 20, informative=5, shift=0.9)
    free = answer(table, learner=learner, outer=0, evaluations=400)
    loose, tight = (
        answer(table, learner=learner, outer=0, evaluations=400, max_features=cap) for cap in (15, 2)
    )
    assert 2 < len(free.selected) <= 13
    assert loose.selected == free.selected
    assert [point for point in free.front if len(point.features) <= 13] == [
        p for p in loose.front if len(p.features) <= 13
    ]
    assert tight.front == free.front[:2]
    assert tight.selected == free.front[1].features


def test_a_budget_bounds_the_proposals_of_a_search():
    ledger = solve(define_problem(planted(80, 60), Settings(learner="nb", outer=0, evaluations=400)))
    assert (
        150 < sum(island.evaluations for island in ledger.accounts[0].checkpoint.islands) <= 400 + 3 * 2 * 10
    )


def test_a_wide_table_is_screened_and_a_long_one_sampled(monkeypatch):
    monkeypatch.setattr(memory, "CELLS", 300 * 2 * 500)
    monkeypatch.setattr(memory, "PASSING_CELLS", 700 * 300)
    result = answer(planted(900, 700, shift=2), learner="nb", outer=2, evaluations=600)
    assert (result.searched_rows, result.searched_features) == (500, 300)
    assert (result.estimate.selected_rows, result.estimate.all_features_rows) == (None, 428)
    assert {"x0", "x1", "x2"} <= set(result.selected)
    assert len(result.front[-1].features) == 700
    assert result.estimate.selected < result.estimate.all_features


def test_a_search_that_is_out_of_time_concludes_from_its_checkpoint():
    problem = define_problem(planted(), Settings(learner="nb", outer=0, time_limit=10))
    ledger, work = ranked(problem), Work(problem)
    (task,) = ledger.due(1, elapsed=0)
    ledger.record(evolve(work, task, until=1))
    assert ledger.due(1, elapsed=0.1)[0].key == "0/evolve/1"
    assert result_of(ledger).status == "interrupted"
    assert "x0" in result_of(ledger).selected
    ledger.record(work.perform(ledger.due(1, elapsed=9)[0]))
    assert ledger.accounts[0].outcome.front
    assert "x0" in result_of(ledger).selected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"learner": "svm"}, 'no learner "svm"'),
        ({"search": "tabu"}, 'no search "tabu"'),
        ({"outer": 1}, "One outer fold"),
        ({"seed": -1}, "seed must be"),
        ({"tolerance": 2}, "tolerance must be"),
        (
            {"together": (tuple(f"x{n}" for n in range(12)),), "max_features": 3},
            "the smallest group .* has 12",
        ),
        ({"time_limit": float("nan")}, "time-limit"),
        ({"keep": ("x100",)}, 'Did you mean "x10"'),
        ({"keep": ("x0", "x1"), "max_features": 1}, "Raise max-features"),
    ],
)
def test_bad_settings_are_refused_by_name(options, cause):
    with pytest.raises(InputError, match=cause):
        define_problem(planted(), Settings(**options))


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.integers(10, 25), st.integers(1, 4), st.sampled_from([0, 2, 5]))
def test_any_tiny_table_gets_an_answer(seed, rows, features, classes):
    result = answer(mixed_table(seed, rows, features, classes), evaluations=40, outer=3)
    low, high = result.estimate.interval
    assert 0 <= low <= result.estimate.selected <= high < np.inf
    assert bool(result.selected) == result.estimate.signal


def test_a_large_sparse_table_has_no_point_for_all_features(monkeypatch):
    X = sparse.random(300, 15_000, density=0.01, format="csr", random_state=0)
    y = X[:, :40].sum(axis=1).A1
    monkeypatch.setattr(memory, "CELLS", 4_000_000)
    selector = IslandSelector("linear", outer=0, evaluations=60, n_jobs=1).fit(X, y)
    assert selector.front_["n_features"].max() < 1_000
