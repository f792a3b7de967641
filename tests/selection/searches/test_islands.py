"""The default search, on tables whose truth is known."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skerry import InputError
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


@pytest.mark.parametrize("learner", ["nb", "c45", "knn"])
def test_the_true_front_of_a_small_table_is_found(learner):
    problem = define_problem(mixed_table(3, rows=120, features=10), Settings(learner=learner, outer=0))
    account = solve(problem).accounts[0]
    space = SearchSpace(problem, account.brief, LEARNERS[account.brief.learner])
    everything = np.array(list(itertools.product([False, True], repeat=10)))
    truth = space.memo(space.inner_splits()).score(everything, Tally()).front()
    assert [[m.score, m.size] for m in account.outcome.front] == truth.scores[:, [0, 2]].tolist()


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


def test_the_race_finds_a_learner_for_an_interaction():
    values = np.random.default_rng(0).normal(size=(400, 12))
    result = answer(numeric_table(values, values[:, 3] * values[:, 8] > 0), outer=3)
    assert result.selected == ("x3", "x8")
    assert set(result.race) == {"nb", "knn", "linear", "kernel", "boost"}
    assert result.learner == min(result.race, key=result.race.get) in ("knn", "kernel", "boost")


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
    problem = define_problem(table, Settings(learner=learner, outer=3, evaluations=60))
    _, test = problem.outer[0]
    values, target = table.values.copy(), table.target.copy()
    values[test] = np.where(table.arity, 3, 1e3)
    target[test] = (target[test] + 1) % 3
    altered = define_problem(
        replace(table, values=values, target=target), problem.settings, outer=problem.outer
    )
    first, second = (solve(p).accounts[1] for p in (problem, altered))
    assert (first.rankings, first.heats, first.trials, first.checkpoint) == (
        second.rankings,
        second.heats,
        second.trials,
        second.checkpoint,
    )
    assert first.outcome.choice == second.outcome.choice
    assert first.outcome.selected.loss != second.outcome.selected.loss


@settings(max_examples=15)
@given(st.integers(0, 1_000), st.integers(3, 7))
def test_every_subset_obeys_keep_together_and_the_cap(seed, cap):
    rules = {"keep": ("x9",), "together": (("x0", "x7"),), "max_features": cap}
    for point in answer(planted(60), learner="nb", outer=0, evaluations=300, seed=seed, **rules).front:
        assert "x9" in point.features
        assert ("x0" in point.features) == ("x7" in point.features)
        assert len(point.features) <= cap


def test_a_budget_covers_the_race_too():
    assert 150 < answer(planted(80, 60), outer=0, evaluations=400).evaluations <= 400


def test_a_wide_table_is_screened_and_a_long_one_sampled(monkeypatch):
    monkeypatch.setattr(memory, "CELLS", 300 * 2 * 500)
    monkeypatch.setattr(memory, "PASSING_CELLS", 700 * 300)
    result = answer(planted(900, 700, shift=2), learner="nb", outer=2, evaluations=600)
    assert (result.searched_rows, result.searched_features) == (500, 300)
    assert (result.estimate.selected_rows, result.estimate.all_features_rows) == (428, 428)
    assert {"x0", "x1", "x2"} <= set(result.selected)
    assert result.estimate.selected < result.estimate.all_features


@pytest.mark.parametrize(("learner", "most"), [("nb", 2_000), ("mine:model", 50)])
def test_a_large_budget_gets_more_epochs_not_longer_ones(learner, most):
    brief = (
        ranked(define_problem(planted(), Settings(learner=learner, filters=(), evaluations=10**7)))
        .accounts[0]
        .brief
    )
    assert brief.evaluations / (brief.islands * brief.epochs) == most


def test_a_search_that_is_out_of_time_concludes_from_its_checkpoint():
    problem = define_problem(planted(), Settings(learner="nb", outer=0, filters=(), time_limit=10))
    ledger, work = ranked(problem), Work(problem)
    (task,) = ledger.due(1, elapsed=0)
    ledger.record(evolve(work, task, until=1))
    assert ledger.due(1, elapsed=1)[0].key == "0/evolve/1"
    assert result_of(ledger).status == "interrupted"
    assert "x0" in result_of(ledger).selected
    ledger.record(work.perform(ledger.due(1, elapsed=9)[0]))
    assert result_of(ledger).status == "complete"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"learner": "svm"}, 'no learner "svm"'),
        ({"search": "tabu"}, 'no search "tabu"'),
        ({"outer": 1}, "One outer fold"),
        ({"seed": -1}, "seed must be"),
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
