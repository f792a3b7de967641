"""`skerry test`, on a run's folder and on an exported model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.metrics import roc_auc_score

from pages import fits, visit
from skerry.interfaces.cli.main import dispatch
from skerry.selection.model.drift import drift_of
from skerry.selection.model.reference import reference_of
from support import numeric_table, patients

KNOWN, NEW = patients(600), patients(400, seed=1)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    KNOWN.to_csv(folder / "known.csv", index=False)
    run = ["run", str(folder / "known.csv"), "--local", "--learner", "linear", "--outer", "3", "--out"]
    assert dispatch([*run, str(folder / "run")]) == 0
    assert dispatch([*run, str(folder / "auc"), "--metric", "roc_auc"]) == 0
    assert dispatch([*run, str(folder / "dose"), "--target", "dose"]) == 0
    assert dispatch(["export", str(folder / "run"), "--out", str(folder / "model.onnx")]) == 0
    return folder


@pytest.fixture
def tried(made, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def test(frame, model="model.onnx", *options, status=0, words=False):
        frame.to_csv("new.csv", index=False)
        capsys.readouterr()
        assert dispatch(["test", str(made / model), "new.csv", *options, *["--json"] * (not words)]) == status
        out, err = capsys.readouterr()
        return err if status else out if words else json.loads(out)

    return test


@pytest.mark.parametrize("model", ["model.onnx", "run", "auc"])
def test_rows_like_those_of_training_hold_up(tried, made, model):
    found = tried(NEW, model)
    assert dispatch(["predict", str(made / model), "new.csv", "--out", "out.csv"]) == 0
    written = pd.read_csv("out.csv")
    auc = roc_auc_score(NEW.outcome == "ill", written.probability_ill)
    loss = 1 - auc if model == "auc" else (written.prediction != NEW.outcome).mean()
    assert (found["verdict"], found["rows"], found["overlap"]["rows"]) == ("held up", 400, 0)
    assert found["loss"]["interval"][0] < found["loss"]["value"] == pytest.approx(loss, abs=1e-4)
    assert found["performance"]["figures"]["auc"]["value"] == pytest.approx(auc, abs=1e-4)
    assert found["estimate"]["selected"] == pytest.approx(loss, abs=0.08)
    assert not any(own["drifted"] for own in [*found["drift"], found["target_drift"]])


def test_a_model_that_fails_is_told_from_one_that_cannot_be_judged(tried):
    assert tried(patients(400, 2, flipped=True))["verdict"] == "no better than guessing"
    assert tried(NEW.assign(dose=NEW.dose.sample(frac=1, random_state=0).to_numpy()))["verdict"] == "worse"
    assert tried(NEW[NEW.outcome == "well"])["verdict"] == "too few rows"
    assert tried(NEW.assign(dose=NEW.dose + 2), "dose")["verdict"] == "no better than guessing"
    assert set(tried(NEW, "dose")["performance"]["figures"]) == {"rmse", "mae", "r2"}


def test_drifted_columns_are_named(tried):
    said = tried(NEW.assign(age=NEW.age + 15, ward=NEW.ward.replace("B", "C")), words=True)
    assert '"age" is higher' in said
    assert '"ward" is missing or unknown in' in said
    assert '"dose"' not in said
    assert 'probabilities of "ill" are too high' in said


@pytest.mark.parametrize("rows", [12, 60, 2000])
def test_chance_is_seldom_called_drift(rows):
    rng = np.random.default_rng(0)
    table = numeric_table(rng.poisson(3, (300, 100)) * 1.0, np.arange(300) % 2)
    spreads = reference_of(table, range(100), table.target, 2).spreads
    assert sum(drift_of("x", spread, rng.poisson(3, rows) * 1.0, False, 1).drifted for spread in spreads) <= 3


def test_training_rows_are_named_and_left_out_or_else_counted(tried):
    mixed = pd.concat([NEW, KNOWN[:200]])
    exact, rough = tried(mixed, "run"), tried(mixed)
    assert exact["overlap"]["places"] == list(range(402, 602))
    assert (exact["verdict"], exact["loss"]) == ("held up", tried(NEW, "run")["loss"])
    assert (rough["verdict"], rough["overlap"]["rows"]) == ("not unseen", pytest.approx(200, abs=100))
    assert "no fair test" in tried(KNOWN, "run", words=True)


def test_rows_that_are_equal_by_chance_are_not_taken_for_training_rows(tried):
    coarse = [frame.assign(age=frame.age // 20, dose=frame.dose.round(), noise=0) for frame in (KNOWN, NEW)]
    coarse[0].to_csv("coarse.csv", index=False)
    assert (
        dispatch(["run", "coarse.csv", "--local", "--learner", "linear", "--outer", "2", "--out", "run"]) == 0
    )
    assert dispatch(["export", "run", "--out", "coarse.onnx"]) == 0
    for model in ("run", "coarse.onnx"):
        assert tried(coarse[1], Path(model).resolve())["overlap"]["rows"] == 0


def test_the_target_groups_and_weights_may_be_named(tried):
    assert "--target" in tried(NEW.drop(columns="outcome"), status=2)
    assert "Too few rows" in tried(NEW[:5], status=2)
    plain = tried(NEW.rename(columns={"outcome": "y"}), "model.onnx", "--target", "y")["loss"]
    copies = pd.concat([NEW.assign(id=NEW.index, worth=own) for own in (1, 1, 1, 2, 0)])
    found = tried(copies, "model.onnx", "--groups", "id", "--weight", "worth")
    assert found["rows"] == 1600
    assert found["loss"]["interval"] == pytest.approx(plain["interval"], abs=0.005)


def test_the_report_replaces_nothing_and_shows_users_text_as_text(tried, browser):
    tried(NEW)
    assert "--force" in tried(NEW, "model.onnx", "--out", "new-test.html", status=2)
    tried(NEW.assign(ward=NEW.ward.replace("A", "<img src=x>")))
    with visit(browser, Path("new-test-2.html").resolve().as_uri(), width=390) as page:
        expect(page.locator("#headline")).to_contain_text("The model")
        expect(page.locator("#caveats")).to_contain_text("<img src=x>")
        expect(page.locator("#performance svg")).to_have_count(2)
        assert fits(page)
