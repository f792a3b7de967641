"""Effects, coefficients, the outer folds' predictions and the methods paragraph."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.special import logit
from sklearn.metrics import log_loss

from pages import fits, visit
from skerry import IslandSelector
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.reports.methods import methods
from support import patients

KNOWN = patients(1200).set_axis(np.arange(1200)[::-1] + 7)
X = KNOWN.drop(columns="outcome")


def quick(learner="linear", **options):
    return IslandSelector(
        learner, **{"outer": 3, "n_jobs": 1, "evaluations": 40, "keep": ["age", "ward"]} | options
    )


@cache
def fitted():
    return quick().fit(X.assign(age=X.age.mask(KNOWN.outcome.eq("ill") & (X.noise > 1))), KNOWN.outcome)


def test_effects_have_the_planted_directions():
    effects = fitted().effects_
    assert set(effects["class"]) == {"ill"}
    assert effects.groupby("feature").direction.first()[["age", "dose", "ward"]].tolist() == [
        "rises",
        "falls",
        "differs",
    ]
    wards = effects[effects.feature == "ward"].set_index("value").prediction
    assert wards.idxmax() == "B"
    assert wards["B"] == pytest.approx((KNOWN.outcome == "ill")[X.ward == "B"].mean(), abs=0.07)


def test_a_hump_is_called_one_in_the_units_of_the_target():
    amount = 50 - 10 * (X.dose - 3) ** 2 + 5 * X.noise
    effects = quick("kernel", keep=[], outer=0).fit(X[["dose", "age"]], amount).effects_
    dose = effects[effects.feature == "dose"]
    assert set(dose.direction) == {"rises, then falls"}
    np.testing.assert_allclose(dose.prediction, 50 - 10 * (dose.value - 3) ** 2, atol=4)


def test_coefficients_in_own_units_give_the_models_own_log_odds():
    selector = fitted()
    terms = selector.coefficients_.assign(
        term=lambda own: own.category.fillna(own.feature).fillna("intercept")
    )
    terms = terms[~terms.missing].set_index("term")
    rebuilt = terms.coefficient["intercept"] + sum(
        terms.coefficient[term] * X.get(term, X.ward == term) for term in terms.index[1:]
    )
    np.testing.assert_allclose(rebuilt, logit(selector.predict_proba(X)[:, 0]), atol=1e-2)
    assert terms.odds_ratio[["age", "dose", "B"]].tolist() == pytest.approx(np.exp([0.1, -1.5, 2]), rel=0.4)
    assert selector.coefficients_.query("missing").odds_ratio.item() > 5


def test_outer_predictions_are_those_behind_the_estimate_with_the_users_index():
    y = KNOWN.outcome.mask(KNOWN.index == 100)
    with pytest.warns(UserWarning, match="row"):
        selector = quick().fit(X, y)
    outer = selector.outer_predictions_
    assert list(outer) == ["prediction", "probability_ill", "probability_well", "fold"]
    assert outer.index.equals(X.index)
    assert outer.loc[100].isna().all()
    outer, y = outer.drop(100), y.drop(100)
    assert (outer.prediction != y).mean() == pytest.approx(selector.estimate_.selected)
    assert log_loss(y, outer.iloc[:, 1:3]) == pytest.approx(
        selector.result_.performance.figures["log_loss"].value, 1e-4
    )


def test_a_run_folder_gives_them_by_the_files_rows_and_the_terminal_gives_directions(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    table = KNOWN[:400].assign(id=lambda own: own.index.map("{:05}".format))
    table.assign(outcome=table.outcome.mask(table.index == 1000)).to_csv("known.csv", index=False)
    options = [
        "--target",
        "outcome",
        "--time-column",
        "noise",
        "--ignore",
        "id",
        "--learner",
        "linear",
        "--outer",
        "3",
    ]
    assert dispatch(["run", "known.csv", "--local", "--out", "run", *options]) == 0
    assert 'rises with "age"; falls with "dose"; is highest where "ward" is "B"' in capsys.readouterr().out
    assert dispatch(["export", "run", "--outer-predictions", "--also", "id", "--out", "outer.csv"]) == 0
    outer = pd.read_csv("outer.csv", dtype={"id": str})
    assert outer.id.tolist() == table.id.tolist()
    assert outer.prediction[table.noise.to_numpy().argmin()] is np.nan
    tested, result = outer.dropna(), json.loads((tmp_path / "run/result.json").read_text())
    assert (tested.prediction != tested.outcome).mean() == pytest.approx(result["estimate"]["selected"])
    assert "later than its training rows" in (tmp_path / "run/report.html").read_text()


def test_the_methods_paragraph_is_true_of_its_run():
    result = fitted().result_
    text = methods(result, "1.2.3")
    for fact in (
        "Skerry 1.2.3",
        "4 candidates in 1,200 rows",
        "3 outer folds.",
        "linear model",
        "standard error",
    ):
        assert fact in text
    assert f"the error was {result.estimate.selected:.1%}" in text
    other = (
        quick("nb", outer=0, search="fss", keep=[]).fit(X, KNOWN.outcome, groups=np.arange(1200) // 4).result_
    )
    assert "not estimated" in methods(other, "")
    assert "standard error" not in methods(other, "")


def test_the_report_draws_the_model_and_answers_for_any_threshold(browser, tmp_path):
    fitted().report(tmp_path / "report.html")
    with visit(browser, (tmp_path / "report.html").as_uri(), width=390) as page:
        expect(page.locator("#effects h4").filter(has_text="dose")).to_have_text("dose: falls")
        expect(page.locator("#effects")).to_contain_text("Selection flatters them")
        expect(page.locator("#performance svg")).to_have_count(2)
        expect(page.locator("#methods")).to_contain_text("were selected with Skerry")
        page.get_by_label("Threshold").fill("0")
        expect(page.locator(".threshold")).to_have_text("Above 0: sensitivity 100.0%, specificity 0.0%.")
        assert fits(page)
