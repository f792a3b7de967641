"""The honest answer: estimate, interval, signal and stability."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu, norm
from sklearn.metrics import balanced_accuracy_score

from skerry import NaiveBayesClassifier
from skerry.selection.analysis.estimate import guessing_p_value
from skerry.selection.analysis.result import result_of
from skerry.selection.analysis.stability import agreement
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve
from support import numeric_table, planted


def answer(table, **options):
    return result_of(
        solve(define_problem(table, Settings(**{"learner": "nb", "evaluations": 1_500, **options})))
    )


def test_pure_noise_is_reported_as_no_signal():
    results = [answer(planted(100, 200, informative=0, seed=seed)) for seed in range(4)]
    assert not any(result.estimate.signal or result.selected for result in results)
    assert np.mean([result.estimate.selected for result in results]) == pytest.approx(0.5, abs=0.07)
    assert all(result.front[-1].search_loss < 0.3 for result in results)


def test_the_estimate_is_what_refitting_each_folds_choice_gives():
    table = planted(90, shift=0.8)
    result, wrong = answer(table), np.zeros(2)
    for fold, (train, test) in zip(result.folds, define_problem(table, result.settings).outer, strict=True):
        for which, names in enumerate([fold.selected, table.names]):
            X = table.values[:, np.isin(table.names, names)]
            predicted = NaiveBayesClassifier().fit(X[train], table.target[train]).predict(X[test])
            wrong[which] += (predicted != table.target[test]).sum()
    assert [result.estimate.selected, result.estimate.all_features] == pytest.approx(wrong / 90)


@pytest.mark.parametrize("learner", ["auto", "nb", "knn", "linear", "c45"])
def test_three_percent_positives_are_neither_ignored_nor_called_noise(learner):
    target = np.arange(700) < 21
    values = np.random.default_rng(0).normal(size=(700, 8))
    values[:, :2] += 2 * target[:, None]
    result = answer(numeric_table(values, target), learner=learner, evaluations=300)
    assert result.metric == "balanced_accuracy"
    assert result.estimate.signal
    assert result.estimate.selected < 0.35
    assert result.estimate.no_features == pytest.approx(
        1 - balanced_accuracy_score(target, target * 0), abs=0.03
    )


def test_rows_that_repeat_within_a_group_are_not_taken_for_evidence():
    rng = np.random.default_rng(0)
    groups = np.arange(600) // 15
    values = rng.normal(size=(40, 10))[groups] + rng.normal(scale=0.01, size=(600, 10))
    table = numeric_table(values, groups % 2, groups=groups)
    estimate = answer(table, learner="knn", evaluations=200).estimate
    assert not estimate.signal
    assert estimate.interval[1] - estimate.interval[0] > 0.25


def test_a_perfect_score_still_has_an_interval():
    estimate = answer(planted(40, shift=30), evaluations=100).estimate
    assert estimate.selected == estimate.interval[0] == 0
    assert estimate.interval[1] > 3 / 40


@given(st.integers(0, 10_000))
def test_for_two_classes_the_test_is_mann_whitneys_with_twice_the_variance(seed):
    truth = (np.arange(50) < 12).astype(int)
    score = np.round(np.random.default_rng(seed).normal(size=50) + truth / 2, 1)
    plain = mannwhitneyu(
        score[:12], score[12:], alternative="greater", use_continuity=False, method="asymptotic"
    )
    ours = guessing_p_value([truth], [np.column_stack([-score, score])], np.arange(50), 2, 2.0, False)
    assert ours == pytest.approx(norm.sf(norm.isf(plain.pvalue) / np.sqrt(2)), rel=1e-4)


def test_stability_is_one_for_agreement_and_near_zero_for_chance():
    names = [f"x{i}" for i in range(100)]
    rng = np.random.default_rng(0)
    assert agreement([(1, 2)] * 10, names).index == 1
    assert agreement([rng.choice(100, 20, replace=False) for _ in range(40)], names).index == pytest.approx(
        0, abs=0.03
    )
    halves = agreement([(0, 1), (0, 2)], "abcd")
    assert (halves.index, halves.frequency) == (0, {"a": 1, "b": 0.5, "c": 0.5, "d": 0})
