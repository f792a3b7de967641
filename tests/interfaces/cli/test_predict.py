"""`skerry predict`, from a run's folder and the table that it searched."""

import numpy as np
import pandas as pd
import pytest

from skerry import IslandSelector
from skerry.agents.run_folder import read_result
from skerry.interfaces.cli.main import dispatch


def visits(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": np.arange(rows),
            "dose": rng.normal(size=rows).round(3),
            "noise": rng.normal(size=rows).round(3),
        }
    )
    frame["ward"] = rng.choice(["007", "12", "B"], rows)
    return frame.assign(outcome=np.where(frame.dose + 2 * (frame.ward == "007") > 0.6, "=well", "ill"))


KNOWN, NEW = visits(200, 0), visits(30, 1)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    KNOWN.to_csv("known.csv", index=False)
    NEW.drop(columns="outcome").to_csv("new.csv", index=False)


def run(*options, data="known.csv"):
    assert (
        dispatch(["run", data, "--learner", "kernel", "--outer", "0", "--local", "--out", "run", *options])
        == 0
    )


def predict(*options, data="new.csv", out="out.csv"):
    return dispatch(["predict", "run", data, "--out", out, "--force", *options])


def test_it_gives_the_selectors_predictions_from_any_folder_and_stores_no_feature_value(
    tmp_path, monkeypatch
):
    run()
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert dispatch(["predict", "../run", "../new.csv", "--out", "out.csv", "--also", "ID"]) == 0
    written = pd.read_csv("out.csv")
    assert list(written) == ["id", "prediction", "probability_=well", "probability_ill"]
    with pytest.warns(UserWarning, match="Set aside"):
        selector = IslandSelector("kernel", outer=0).fit(KNOWN.drop(columns="outcome"), KNOWN.outcome)
    assert (
        written.prediction.str.removeprefix("'").tolist()
        == selector.predict(NEW.drop(columns="outcome")).tolist()
    )
    np.testing.assert_allclose(
        written.iloc[:, 2:], selector.predict_proba(NEW.drop(columns="outcome")), atol=1e-6
    )
    assert (written.prediction.str.removeprefix("'") == NEW.outcome).mean() > 0.85
    assert {path.name for path in (tmp_path / "run").iterdir()} == {
        "journal.jsonl",
        "result.json",
        "report.html",
    }


def test_a_weighted_run_predicts_as_the_weighted_selector_does():
    weights, features = 1 + np.arange(len(KNOWN)) % 4, ["dose", "noise", "ward"]
    KNOWN.assign(worth=weights).to_csv("known.csv", index=False)
    run("--target", "outcome", "--weight", "worth")
    assert predict() == 0
    selector = IslandSelector("kernel", outer=0).fit(KNOWN[features], KNOWN.outcome, sample_weight=weights)
    np.testing.assert_allclose(
        pd.read_csv("out.csv").iloc[:, 1:], selector.predict_proba(NEW[features]), atol=1e-6
    )


@pytest.mark.parametrize("out", ["out.xlsx", "out.parquet", "out.arff"])
def test_other_formats_are_written(out):
    from skerry import read_table

    run()
    assert predict() == predict("--also", "id", out=out) == 0
    assert read_table(out, "prediction")[1].tolist() == read_table("out.csv", "prediction")[1].tolist()


def test_new_rows_are_read_as_the_run_read_its_table_whatever_they_happen_to_hold():
    for name, frame in (("known.csv", KNOWN), ("new.csv", NEW)):
        frame.assign(dose=frame.dose.mask(frame.id == 3, -99)).to_csv(name, index=False, sep=";", decimal=",")
    run("--missing", "-99", "--decimal", ",")
    assert predict() == 0
    whole = pd.read_csv("out.csv")
    few = NEW.assign(dose=NEW.dose.mask(NEW.id == 3))[(NEW.ward != "B") | (NEW.id == 3)]
    few[["ward", "dose"]][few.ward != "B"].to_csv("few.csv", index=False, sep=";", decimal=",")
    assert predict(data="few.csv") == 0
    assert pd.read_csv("out.csv").equals(whole[NEW.ward != "B"].reset_index(drop=True))


def test_an_unseen_category_is_missing():
    run()
    pd.DataFrame({"dose": [0.1, 0.1], "ward": ["Z", None]}).to_csv("new.csv", index=False)
    assert predict() == 0
    assert len(pd.read_csv("out.csv").drop_duplicates()) == 1


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda: NEW.drop(columns="dose").to_csv("new.csv", index=False), 'no column "dose"'),
        (lambda: NEW.assign(dose="lots").to_csv("new.csv", index=False), 'row 2 has "lots"'),
        (lambda: KNOWN[1:].to_csv("known.csv", index=False), "has changed since"),
    ],
)
def test_what_is_wrong_is_named_and_nothing_is_written(spoil, said, capsys, tmp_path):
    run()
    spoil()
    assert predict() == 2
    assert said in capsys.readouterr().err
    assert not (tmp_path / "out.csv").exists()


def test_a_table_that_has_moved_is_asked_for_and_never_overwritten(tmp_path, capsys):
    run("--time-column", "noise")
    (tmp_path / "known.csv").rename("moved.csv")
    assert predict() == 2
    assert "--train" in capsys.readouterr().err
    assert predict("--train", "moved.csv") == 0
    assert predict("--train", "moved.csv", out="moved.csv") == 2


def test_a_users_estimator_is_imported_only_if_it_is_named(capsys):
    name = "sklearn.ensemble:HistGradientBoostingClassifier"
    run("--learner", name, "--evaluations", "4", "--inner", "2", "--threads", "1")
    assert predict() == 2
    assert f"add --learner {name}" in capsys.readouterr().err
    assert predict("--learner", name) == 0
    assert set(pd.read_csv("out.csv").prediction) == {"'=well", "ill"}


def test_what_cannot_be_used_is_told_and_every_row_is_written(capsys, tmp_path):
    run("--delimiter", ",")
    (tmp_path / "new.csv").write_text("ward;dose\n007;lots\n;\n7;0.5\n12;-1\n")
    capsys.readouterr()
    assert predict() == 0
    said = capsys.readouterr().err
    assert 'In "dose", 1 value that cannot be read as numbers counts as missing: row 2 has "lots".' in said
    assert 'In "ward", 1 value that training never saw counts as missing: row 4 has "7".' in said
    assert pd.read_csv("out.csv", sep=";").prediction.iloc[[0, 3]].tolist() == ["'=well", "ill"]


def test_a_folder_holds_no_value_that_only_a_few_rows_have(tmp_path):
    doses = KNOWN.dose + 0.000123
    KNOWN.assign(ward=KNOWN.ward.mask(KNOWN.id < 4, "secret"), dose=doses).to_csv("known.csv", index=False)
    run()
    (effect,) = (own for own in read_result(tmp_path / "run").explanation.effects if own.feature == "dose")
    assert not np.isclose(doses.to_numpy()[:, None], effect.values).any()
    assert not any("secret" in path.read_text() for path in (tmp_path / "run").glob("*.json*"))


@pytest.mark.parametrize("command", ["apply", "predict"])
def test_the_table_that_was_searched_is_never_replaced(command, tmp_path, capsys):
    run()
    before = (tmp_path / "known.csv").read_bytes()
    (tmp_path / "link.csv").symlink_to("known.csv")
    for out in ("known.csv", "link.csv"):
        assert dispatch([command, "run", "new.csv", "--out", out, "--force"]) == 2
        assert "the table that the run searched" in capsys.readouterr().err
    assert (tmp_path / "known.csv").read_bytes() == before


def test_apply_finds_the_columns_of_a_file_without_names_when_the_table_is_gone(tmp_path):
    KNOWN[["outcome", "dose", "noise"]].to_csv("known.csv", index=False, header=False)
    run("--target", "column_1", "--max-features", "1")
    (tmp_path / "known.csv").unlink()
    (tmp_path / "new.csv").write_text("1.5,7\n")
    assert dispatch(["apply", "run", "new.csv", "--out", "cut.csv"]) == 0
    assert (tmp_path / "cut.csv").read_text() == "column_2\n1.5\n"
