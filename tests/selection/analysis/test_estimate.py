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
from skerry.selection.data.folds import folds
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve
from support import numeric_table, planted


def answer(table, **options):
    return result_of(
        solve(define_problem(table, Settings(**{"learner": "nb", "evaluations": 1_500, **options})))
    )


def test_the_size_that_other_folds_choose_has_no_say_in_the_test_of_signal():
    table = planted(150, 12, informative=6, shift=0.7)
    few, many = (answer(table, learner="nb", outer=3, evaluations=200, tolerance=t) for t in (0.99, 0.0))
    assert [fold.selected for fold in few.folds] != [fold.selected for fold in many.folds]
    assert few.estimate.p_value == many.estimate.p_value


def test_pure_noise_is_reported_as_no_signal():
    results = [answer(planted(100, 200, informative=0, seed=seed)) for seed in range(4)]
    assert not any(result.estimate.signal or result.selected for result in results)
    assert np.mean([result.estimate.selected for result in results]) == pytest.approx(0.5, abs=0.07)
    assert all(min(point.search_loss for point in result.front) < 0.3 for result in results)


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


def test_stability_is_one_for_agreement_and_zero_for_chance():
    rng = np.random.default_rng(0)
    assert agreement([0, 1, 1, 0], 10, shared=0.9) == 1
    assert agreement((rng.random((40, 100)) < 0.2).mean(axis=0), 40, shared=0) < 0.03
    assert agreement([1, 0.5, 0.5, 0, 0, 0], 2, shared=0) == pytest.approx(0.25)


def test_folds_that_agree_only_because_they_share_rows_are_not_called_stable():
    rng, indices = np.random.default_rng(0), []
    for _ in range(20):
        products = rng.normal(
            size=(10, 200)
        )  # Of each fold's rows and the target, for 200 features of noise.
        scores = products.sum(axis=0) - products
        shares = (scores >= np.sort(scores)[:, [-10]]).mean(axis=0)
        indices.append([agreement(shares, 10, shared) for shared in (0, 8 / 9)])
    plain, corrected = np.mean(indices, axis=0)
    assert corrected < 0.1 < 0.5 < plain


def test_repeating_the_outer_folds_costs_no_evidence():
    table, rng = planted(150, 4, informative=1, shift=1.2), np.random.default_rng(0)
    splits, settings = folds(table, np.arange(150), 5, rng, repeats=6), Settings(learner="nb")
    once, often = (
        result_of(solve(define_problem(table, settings, outer=s))).estimate for s in (splits[:5], splits)
    )
    assert often.p_value < 10 * once.p_value < 0.01
    assert np.ptp(often.interval) < 1.1 * np.ptp(once.interval)


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
def test_the_recommended_point_shows_the_estimate_and_is_paired_with_all_features(metric):
    result = answer(planted(300, 30, shift=1.0), learner="knn", evaluations=200, outer=5, metric=metric)
    estimate = result.estimate
    assert result.front[result.choice].outer_loss == estimate.selected
    assert result.front[-1].outer_loss == pytest.approx(estimate.all_features)
    assert np.mean(estimate.difference_interval) == pytest.approx(estimate.selected - estimate.all_features)
