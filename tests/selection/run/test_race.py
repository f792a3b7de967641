"""The race and the elimination that open a search, and that neither loses what all features would have found."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skerry.selection.analysis.result import result_of
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve
from support import mixed_table, numeric_table, planted


def run(table, **options):
    return solve(define_problem(table, Settings(**{"outer": 0} | options)))


def normal(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, features)), rng


def test_clear_losers_are_dropped_after_the_heats():
    values, _ = normal(500, 8)
    account = run(numeric_table(values, (values[:, :3] > 0.3).sum(axis=1) % 2)).accounts[0]
    assert set(account.heats) == {"linear", "nb", "knn", "kernel", "boost"}
    assert {account.outcome.learner} <= set(account.trials) <= {"boost", "kernel"}
    assert account.outcome.chosen == (0, 1, 2)


@pytest.mark.parametrize("learner", ["auto", "linear"])
def test_many_useful_features_are_all_kept_however_few_a_ring_can_hold(learner):
    values, rng = normal(2_600, 420)
    result = result_of(
        run(numeric_table(values, values[:, :340].sum(axis=1) + rng.normal(size=2_600), 0), learner=learner)
    )
    assert {f"x{f}" for f in range(340)} <= set(result.selected)
    assert len(result.selected) < 360


def test_a_learner_with_no_importances_keeps_everything_if_that_is_clearly_better():
    result = result_of(run(planted(2_000, 500, informative=500, shift=0.16), learner="nb", evaluations=500))
    assert len(result.selected) > 250


def test_a_hidden_pair_is_found_among_a_thousand():
    values, rng = normal(600, 1_000)
    target = (values[:, 17] > 0) ^ (values[:, 803] > 0) ^ (rng.random(600) < 0.05)
    assert result_of(run(numeric_table(values, target))).selected == ("x17", "x803")


def test_a_faint_feature_of_a_long_table_is_not_lost_to_sampling():
    values, rng = normal(300_000, 8)
    result = result_of(run(numeric_table(values, 0.03 * values[:, 5] + rng.logistic(size=300_000) > 0)))
    assert (result.selected, result.searched_rows) == (("x5",), 300_000)


def test_the_baseline_is_the_best_learner_on_all_features_and_not_the_winner():
    values, rng = normal(500, 40)
    target = np.sin(2 * values[:, 0] + values[:, 1]) + 0.05 * rng.normal(size=500)
    ledger = run(numeric_table(values, target, 0), outer=2)
    assert {(a.brief.learner, a.brief.baseline) for a in ledger.accounts} == {("kernel", "boost")}
    alone = result_of(run(numeric_table(values, target, 0), outer=2, learner="kernel")).estimate
    assert result_of(ledger).estimate.all_features < 0.9 * alone.all_features


@pytest.mark.parametrize("learner", ["linear", "kernel", "boost"])
def test_a_path_knows_how_far_it_flatters_itself_on_noise(learner):
    values, rng = normal(120, 200)
    steps = run(numeric_table(values, rng.permutation(120) % 2), learner=learner).accounts[0].brief.path.steps
    assert min(step.score for step in steps) < 0.2
    assert min(step.score + step.optimism for step in steps) > 0.21


@pytest.mark.parametrize("learner", ["auto", "linear", "boost"])
@settings(max_examples=8)
@given(seed=st.integers(0, 1_000), cap=st.integers(3, 14), classes=st.sampled_from([0, 3]))
def test_a_front_that_follows_a_path_obeys_keep_together_and_the_cap(learner, seed, cap, classes):
    rules = {"keep": ("x9",), "together": (("x0", "x7"),), "max_features": cap}
    front = result_of(run(mixed_table(seed, 50, 12, classes), learner=learner, **rules)).front
    for point in front:
        assert "x9" in point.features
        assert ("x0" in point.features) == ("x7" in point.features)
        assert len(point.features) <= cap
    assert (np.diff([point.search_score for point in front]) < 0).all()
    assert (np.diff([len(point.features) for point in front]) > 0).all()


def test_the_ring_drops_a_feature_that_importances_favour():
    """Trees lean on both of two near copies, so elimination drops a needed feature before either."""
    values, rng = normal(3_000, 8)
    values[:, 7] = values[:, 0] + 0.02 * rng.normal(size=3_000)
    account = run(numeric_table(values, 5 * values[:, 0] + values[:, 1], 0), learner="boost").accounts[0]
    assert account.trials["boost"].features == (0, 1, 7)
    assert account.outcome.chosen in ((0, 1), (1, 7))
