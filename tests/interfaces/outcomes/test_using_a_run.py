"""From a file of survival times or counts to predictions, an exported model, the report and the start page."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from playwright.sync_api import expect
from sklearn.metrics import mean_poisson_deviance

from outcomes import planted_outcome
from pages import MARKUP, choose, fits, settled, standing, visit
from skerry import IslandSelector
from skerry.agents.platform.home import Home
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.ui.routes import start_address
from skerry.selection.targets import COUNTS, SURVIVAL
from terminal import result_in

TABLE, CLAIMS = (
    planted_outcome(SURVIVAL, rows=300, features=4),
    planted_outcome(COUNTS, rows=300, features=4).target,
)
X = pd.DataFrame({"age": (60 + 10 * TABLE.values[:, 0]).round(), "noise": TABLE.values[:, 2].round(2)})
X["stage"] = np.array([MARKUP, "II", "I"])[np.searchsorted([-0.7, 0.7], TABLE.values[:, 1])]
PATIENTS = X.assign(months=TABLE.target["time"], state=np.where(TABLE.target["event"], "dead", "alive"))
POLICIES = X.assign(years=CLAIMS["exposure"].round(3), claims=CLAIMS["counts"].astype(int))
QUICK = {"outer": 3, "evaluations": 40}


def skerry(*words):
    return dispatch([str(word) for word in words])


def searched(folder, frame, *options):
    frame.to_csv(folder / "table.csv", index=False)
    quick = [f"--{name}={value}" for name, value in QUICK.items()]
    assert not skerry(
        "run", folder / "table.csv", *options, *quick, "--local", "--threads=1", "--out", folder / "run"
    )
    skerry("export", folder / "run", "--out", folder / "model.onnx")
    return folder


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    return searched(tmp_path_factory.mktemp("patients"), PATIENTS, "--target=months", "--event=state")


@pytest.fixture(scope="module")
def policies(tmp_path_factory):
    return searched(tmp_path_factory.mktemp("policies"), POLICIES, "--exposure=years")


def predicted(folder, model, *options):
    X.to_csv(folder / "new.csv", index=False)
    skerry("predict", folder / model, folder / "new.csv", "--out", folder / "out.csv", "--force", *options)
    return pd.read_csv(folder / "out.csv")


@pytest.mark.parametrize("model", ["run", "model.onnx"])
def test_a_run_and_its_export_predict_as_the_selector_does(patients, policies, model):
    fitted = IslandSelector(**QUICK).fit(X, SURVIVAL.for_sklearn(TABLE.target, None)[0])
    found = predicted(patients, model, "--times", "3,7.5")
    assert list(found) == ["prediction", "survival_3", "survival_7.5"]
    np.testing.assert_allclose(
        found, np.c_[fitted.predict(X), fitted.predict_survival(X, [3, 7.5])], atol=1e-4
    )
    assert predicted(patients, model).shape[1] == 4
    rates = IslandSelector(**QUICK).fit(X, POLICIES.claims, exposure=POLICIES.years).predict(X)
    np.testing.assert_allclose(predicted(policies, model).prediction, rates, rtol=1e-4)


@pytest.mark.parametrize("model", ["run", "model.onnx"])
def test_a_model_is_tested_on_other_rows(patients, policies, model, tmp_path, capsys):
    def tested(folder, frame, *options):
        frame.to_csv(tmp_path / "later.csv", index=False)
        skerry(
            "test",
            folder / model,
            tmp_path / "later.csv",
            "--json",
            "--out",
            tmp_path / "t.html",
            "--force",
            *options,
        )
        return json.loads(capsys.readouterr().out)

    later = PATIENTS.assign(months=PATIENTS.months + 0.5)
    found, risks = tested(patients, later), predicted(patients, model).prediction
    assert found["verdict"] == "held up"
    assert 1 - found["loss"]["value"] == pytest.approx(
        concordance_index(later.months, -risks, later.state == "dead"), 1e-4
    )
    renamed = later.assign(died=1 * (later.pop("state") == "dead"))
    assert tested(patients, renamed, "--event=died")["loss"] == found["loss"]
    assert (
        tested(patients, renamed.assign(age=120 - X.age), "--event=died")["verdict"]
        == "no better than guessing"
    )
    doubled = POLICIES.assign(years=2 * POLICIES.years, noise=0)
    found, rates = tested(policies, doubled[doubled.claims > 0]), predicted(policies, model).prediction
    some = doubled.claims > 0
    assert found["loss"]["value"] == pytest.approx(
        mean_poisson_deviance(doubled.claims[some], (rates * doubled.years)[some]), 1e-4
    )
    expected = doubled.claims.sum() / (rates * doubled.years)[some].sum()
    assert found["performance"]["figures"]["actual_to_expected"]["value"] == pytest.approx(expected, 1e-3)


def test_hazard_ratios_and_their_intervals_are_lifelines(patients):
    result = result_in(patients / "run")
    assert result["selected"] == ["age", "stage"]
    frame = pd.DataFrame({"age": X.age / 10} | {level: 1.0 * (X.stage == level) for level in (MARKUP, "I")})
    theirs = CoxPHFitter().fit(frame.assign(t=PATIENTS.months, e=TABLE.target["event"]), "t", "e").summary
    assert result["ratios"][0]["step"] == 10
    for entry in result["ratios"]:
        level, usual = entry["categories"] or ("age", "II")
        expected = theirs.loc[level, ["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]]
        assert usual == "II"
        np.testing.assert_allclose([entry["ratio"], *entry["interval"]], expected, rtol=2e-3)


def test_the_report_shows_ratios_risk_groups_and_calibration(browser, patients, policies):
    seen = result_in(patients / "run")["survival"]
    assert sum(group["at_risk"][0] for group in seen["groups"]) == 300
    assert (np.diff([group["surviving"][30] for group in seen["groups"]]) < -0.1).all()
    assert all(abs(part["predicted"] - part["observed"]) < 0.15 for part in seen["calibration"])
    with visit(browser, (patients / "run/report.html").as_uri(), 380) as page:
        expect(page.locator("#ratios")).to_contain_text(f"{MARKUP} against II")
        expect(page.locator("#curves .trace")).to_have_count(3)
        expect(page.locator("#calibration .point")).to_have_count(len(seen["calibration"]))
        assert fits(page)
    with visit(browser, (policies / "run/report.html").as_uri()) as page:
        expect(page.locator("#outcome h3")).to_have_text(["Rate ratios"])


def test_the_start_page_offers_both_kinds(browser, patients, policies, tmp_path):
    with standing(Home(tmp_path / "home"), agents=0) as (url, _), visit(browser, start_address(url)) as page:
        choose(page, patients / "table.csv")
        page.get_by_label("Column to predict").select_option("months")
        page.get_by_label("It holds").select_option("survival")
        assert settled(page).startswith("Choose the column that says whether")
        page.get_by_label("Whether the event came").select_option("state")
        assert settled(page).startswith("Ready")
        expect(page.locator("#notes")).to_contain_text('The event is where "state" is "dead"')
        page.get_by_label("Its value for the event").fill("alive")
        page.get_by_label("Judge by").select_option("concordance_index_ipcw")
        expect(page.locator("#notes")).to_contain_text('"state" is "alive"')
        choose(page, policies / "table.csv")
        page.get_by_label("It holds").select_option("counts")
        page.get_by_label("Exposure, such as").select_option("years")
        expect(page.locator("#notes")).to_contain_text('The exposure is "years"')
        assert shlex.split(page.locator("#command pre").text_content())[3:] == [
            "--task",
            "counts",
            "--exposure",
            "years",
        ]
