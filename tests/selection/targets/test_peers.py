"""Models, metrics and curves agree with scikit-survival, lifelines and scikit-learn, on tables with tied times."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance
from sksurv import metrics
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.nonparametric import kaplan_meier_estimator

from outcomes import planted_outcome
from skerry.selection.learners.linear.log_scale import Penalised
from skerry.selection.metrics import default_metric, metric_named
from skerry.selection.numerics.elementary import exp, log
from skerry.selection.targets import AMOUNTS, COUNTS, SURVIVAL, TOTALS
from skerry.selection.targets.survival import kaplan_meier

seeds = given(seed=st.integers(0, 10**6))
few = settings(max_examples=8)
ROWS = np.arange(80)


def survival(seed):
    table = planted_outcome(SURVIVAL, rows=80, features=3, seed=seed)
    assert len(np.unique(table.target["time"])) <= 20
    return table, SURVIVAL.for_sklearn(table.target, None)[0]


def judge(name, table):
    return metric_named(name).judge(table, [(np.arange(table.rows),) * 2])


@given(st.floats(-300, 300), st.floats(1e-300, 1e300))
def test_exp_and_log_are_numpys(power, value):
    np.testing.assert_allclose([exp(power), log(value)], [np.exp(power), np.log(value)], rtol=1e-14)


@few
@seeds
def test_cox_coefficients_and_survival_curves(seed):
    table, y = survival(seed)
    ours = Penalised(table.values, table.likelihood()).settle(0.5, settled=1e-12)
    theirs = CoxPHSurvivalAnalysis(alpha=0.5 * 3, ties="efron").fit(table.values, y)
    np.testing.assert_allclose(ours.coefficients[:-1], theirs.coef_, atol=1e-5)
    times = np.unique(y["time"])
    np.testing.assert_allclose(
        SURVIVAL.baseline(table.target, np.ones(80), ours.outputs).survival(ours.outputs, times),
        [curve(times) for curve in theirs.predict_survival_function(table.values)],
        atol=1e-4,
    )


@few
@seeds
def test_weighted_cox_coefficients_without_a_penalty(seed):
    table, y = survival(seed)
    table = replace(table, weights=np.random.default_rng(seed).integers(1, 4, 80).astype(float))
    frame = pd.DataFrame(table.values, columns=table.names).assign(t=y["time"], e=y["event"], w=table.weights)
    theirs = CoxPHFitter().fit(frame, "t", "e", weights_col="w").params_
    ours = Penalised(table.values, table.likelihood()).settle(0, settled=1e-12)
    np.testing.assert_allclose(ours.coefficients[:-1], theirs, atol=1e-3)


@few
@seeds
def test_harrells_and_unos_c_with_tied_risks(seed):
    table, y = survival(seed)
    risks = table.values[:, 0].round()
    harrell, uno = (1 - judge(name, table).loss(risks[None, None])[0] for name in ("harrell_c", "uno_c"))
    assert harrell == pytest.approx(metrics.concordance_index_censored(y["event"], y["time"], risks)[0])
    assert harrell == pytest.approx(concordance_index(y["time"], -risks, y["event"]))
    end = SURVIVAL.times(table.target)[-1] + 0.5
    assert uno == pytest.approx(metrics.concordance_index_ipcw(y, y, risks, tau=end)[0])


@few
@seeds
def test_a_rows_part_in_c_is_what_a_little_more_weight_on_it_does(seed):
    table, _ = survival(seed)
    outputs, row = table.values[None, None, :, 0].round(), seed % 80
    before, after = (
        judge("harrell_c", table),
        judge("harrell_c", replace(table, weights=1 + 1e-6 * (row == ROWS))),
    )
    pull = 80 * (after.loss(outputs) - before.loss(outputs))[0] / 1e-6
    assert before.parts(outputs)[row] == pytest.approx(before.loss(outputs)[0] + pull, abs=1e-4)


@few
@seeds
def test_the_integrated_brier_score(seed):
    table, y = survival(seed)
    times, risks = SURVIVAL.times(table.target), table.values[:, 0]
    chances = SURVIVAL.baseline(table.target, np.ones(80), risks).survival(risks, times)
    ours = judge("ibs", table)
    expected = metrics.integrated_brier_score(y, y, chances, times)
    assert ours.loss(np.vstack([risks, chances.T])[None])[0] == pytest.approx(expected)
    assert ours.loss(risks[None, None])[0] == pytest.approx(expected, rel=0.05)
    curve = np.tile(kaplan_meier(table.target, np.ones(80), times), (80, 1))
    assert ours.loss(np.zeros((1, 1, 80)))[0] == pytest.approx(
        metrics.integrated_brier_score(y, y, curve, times)
    )


@few
@seeds
def test_kaplan_meier_curves(seed):
    table, y = survival(seed)
    for reverse in (False, True):
        times, curve = kaplan_meier_estimator(y["event"], y["time"], reverse=reverse)
        np.testing.assert_allclose(kaplan_meier(table.target, np.ones(80), times, reverse), curve, atol=1e-12)
    weights = np.random.default_rng(seed).integers(1, 4, 80)
    curve = KaplanMeierFitter().fit(y["time"], y["event"], weights=weights).survival_function_at_times(times)
    np.testing.assert_allclose(kaplan_meier(table.target, weights, times), curve, atol=1e-12)


@pytest.mark.parametrize("kind", [COUNTS, TOTALS, AMOUNTS], ids=lambda kind: kind.name)
@few
@seeds
def test_a_model_of_rates_and_its_deviance(kind, seed):
    table = planted_outcome(kind, rows=80, features=3, seed=seed)
    rates, exposure = kind.for_sklearn(table.target, None)
    ours = Penalised(table.values, table.likelihood()).settle(0.5, settled=1e-12)
    alpha = 0.5 * 3 * table.likelihood().dispersion / exposure.sum()
    theirs = TweedieRegressor(power=kind.power, alpha=alpha, link="log", solver="newton-cholesky", tol=1e-10)
    theirs.fit(table.values, rates, sample_weight=exposure)
    np.testing.assert_allclose(ours.coefficients, [*theirs.coef_, theirs.intercept_], atol=1e-4)
    expected = mean_tweedie_deviance(rates, np.exp(ours.outputs), sample_weight=exposure, power=kind.power)
    found = judge(default_metric(table), table).loss(ours.outputs[None, None])[0]
    assert found == pytest.approx(expected * exposure.mean())
