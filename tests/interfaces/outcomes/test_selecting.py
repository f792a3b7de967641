"""Survival times and counts through the selectors."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import d2_tweedie_score, make_scorer, mean_tweedie_deviance
from sklearn.model_selection import StratifiedKFold
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import concordance_index_censored

from outcomes import planted_outcome
from skerry import InputError, IslandSelector, RelatedSelector
from skerry.selection.targets import AMOUNTS, COUNTS, SURVIVAL, TOTALS
from skerry.selection.targets.survival import kaplan_meier

TABLE, CLAIMS = planted_outcome(SURVIVAL), planted_outcome(COUNTS).target
X, y = pd.DataFrame(TABLE.values, columns=TABLE.names), SURVIVAL.for_sklearn(TABLE.target, None)[0]
RARE = np.random.default_rng(0).poisson(0.12 * np.exp(1.5 * X.x0))


def selector(*learner, **options):
    return IslandSelector(*learner, **{"outer": 3, "evaluations": 40, "n_jobs": 1, "verbose": 0} | options)


def test_risks_and_chances_of_surviving():
    fitted = pickle.loads(pickle.dumps(selector().fit(X, y)))
    assert fitted.signal_
    assert fitted.score(X, y) == pytest.approx(
        concordance_index_censored(y["event"], y["time"], fitted.predict(X))[0]
    )
    assert fitted.score(X, y) > 0.72
    chances, order = fitted.predict_survival(X, [0, 3, 9]), np.argsort(fitted.predict(X))
    assert (np.diff(chances, axis=1) < 0).all()
    assert (np.diff(chances[order], axis=0) <= 0).all()
    np.testing.assert_allclose(
        chances.mean(axis=0), kaplan_meier(TABLE.target, np.ones(240), [0, 3, 9]), atol=0.04
    )
    with pytest.warns(UserWarning, match="No row was followed beyond"):
        fitted.predict_survival(X, 1e6)
    with pytest.raises(InputError, match="0 or more"):
        fitted.predict_survival(X, [-1])


@pytest.mark.parametrize("scoring", ["uno_c", "ibs"])
def test_other_metrics_with_groups_weights_and_costs(scoring):
    twin = X.assign(twin=X.x0 + 0.05 * X.x5)
    fitted = selector(scoring=scoring, costs={"x0": 50})
    fitted.fit(twin, y, groups=np.arange(240) // 2, sample_weight=1 + np.arange(240) % 3)
    assert {"twin", "x1"} <= set(fitted.get_feature_names_out())
    assert fitted.estimate_.interval[1] < fitted.estimate_.no_features
    assert "x0" in [swap.feature for entry in fitted.result_.worth for swap in entry.swaps]
    loss = -fitted.score(twin, y) if scoring == "ibs" else 1 - fitted.score(twin, y)
    assert loss == pytest.approx(fitted.estimate_.selected, rel=0.15)


def test_an_estimator_of_scikit_survivals():
    fitted = selector(CoxPHSurvivalAnalysis(), evaluations=None, scoring="ibs", cv=StratifiedKFold(3)).fit(
        X, y
    )
    own = CoxPHSurvivalAnalysis().fit(chosen := X.loc[:, fitted.support_], y)
    assert fitted.signal_
    assert fitted.estimate_.selected < fitted.estimate_.no_features
    np.testing.assert_allclose(fitted.predict(X), own.predict(chosen))
    np.testing.assert_allclose(
        fitted.predict_survival(X, 5)[:, 0], [f(5) for f in own.predict_survival_function(chosen)]
    )


def test_rates_add_up_to_the_counts_whatever_the_unit_of_exposure():
    counts, years = CLAIMS["counts"], CLAIMS["exposure"]
    fitted = selector().fit(X, counts, exposure=years)
    rates = fitted.predict(X)
    assert (fitted.result_.metric, fitted.signal_) == ("neg_mean_poisson_deviance", True)
    assert rates.min() > 0
    assert rates @ years == pytest.approx(counts.sum(), rel=0.05)
    expected = d2_tweedie_score(counts / years, rates, sample_weight=years, power=1)
    assert fitted.score(X, counts, exposure=years) == pytest.approx(expected)
    np.testing.assert_allclose(
        selector().fit(X, counts, exposure=256 * years).predict(X) * 256, rates, rtol=1e-3
    )


@pytest.mark.parametrize("learner", ["auto", PoissonRegressor(alpha=0.01)], ids=["auto", "own"])
def test_poisson_deviance_on_mostly_zeros(learner):
    fitted = selector(learner, scoring="neg_mean_poisson_deviance", evaluations=None).fit(X, RARE)
    assert fitted.signal_
    assert fitted.support_[0]
    assert fitted.predict(X).sum() == pytest.approx(RARE.sum(), rel=0.1)


@pytest.mark.parametrize(
    ("kind", "scoring"),
    [
        (AMOUNTS, "neg_mean_gamma_deviance"),
        (TOTALS, "neg_mean_tweedie_deviance"),
        (TOTALS, make_scorer(mean_tweedie_deviance, power=1.3, greater_is_better=False)),
    ],
    ids=["gamma", "tweedie", "scorer"],
)
def test_amounts(kind, scoring):
    target = planted_outcome(kind).target
    fitted = selector("linear", scoring=scoring).fit(X, target[kind.name], exposure=target["exposure"])
    assert fitted.result_.data.target_kind is kind
    assert fitted.support_[:2].all()
    assert (
        0 < -fitted.score(X, target[kind.name], exposure=target["exposure"]) < 3 * fitted.estimate_.selected
    )


def test_true_is_the_event_whatever_its_field_is_called():
    renamed = y.astype([("censored", bool), ("days", float)])
    assert np.array_equal(RelatedSelector().fit(X, renamed).q_values_, RelatedSelector().fit(X, y).q_values_)


@pytest.mark.filterwarnings("ignore:No signal", "error::RuntimeWarning")
def test_folds_with_no_event_or_no_claim_do_no_harm():
    few = y[:30].copy()
    few["event"] = np.arange(30) < 2
    assert np.isfinite(selector(outer=5).fit(X[:30], few).predict_survival(X, 3)).all()
    rates = selector(outer=5).fit(X[:30], 1 * (np.arange(30) < 1), exposure=few["time"]).predict(X)
    assert 0 < rates.min() <= rates.max() < 1


def test_related_features():
    assert RelatedSelector().fit(X, y).get_support(indices=True).tolist() == [0, 1]
    assert RelatedSelector().fit(X, CLAIMS["counts"], exposure=CLAIMS["exposure"]).support_[:2].all()


@pytest.mark.parametrize(
    ("options", "target", "message"),
    [
        ({}, np.zeros(240, [("start", float), ("stop", float), ("event", bool)]), "start and stop"),
        ({"scoring": "accuracy"}, y, "is for a class"),
        ({"scoring": "rmse"}, y, "does not suit a target that is a survival time"),
        ({"estimator": "knn"}, y, "Try linear or boost"),
        ({"scoring": "harrell_c"}, y["time"], "need their events"),
        ({"scoring": "neg_mean_gamma_deviance"}, RARE, "neg_mean_tweedie_deviance"),
    ],
)
def test_what_does_not_suit_the_target_is_refused(options, target, message):
    with pytest.raises(InputError, match=message):
        selector(**options).fit(X, target)
