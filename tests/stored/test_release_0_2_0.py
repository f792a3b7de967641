"""What 0.2.0 stored opens today. That release wrote the files, from generated tables; its keys guard nothing.

The journals name `/data` as the tables' folder. The file of predictions is what that release gave for `table.csv`.
"""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from msgspec.structs import replace

from skerry.agents.run_folder import JOURNAL, PROBLEM, RESULT, read_events, read_started
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.reports import report
from terminal import answer, eventually, result_in

pytest_plugins = ["stage"]
SETTINGS = ["--evaluations", "100", "--islands", "2", "--learner", "nb"]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).with_name("0.2.0"), tmp_path / "old")
    for journal in folder.rglob(JOURNAL):
        journal.write_text(journal.read_text().replace('"/data/', json.dumps(f"{folder}/")[:-1]))
    monkeypatch.chdir(folder)


def fresh(*options):
    assert dispatch(["run", "table.csv", *SETTINGS, *options, "--local", "--out", "fresh"]) == 0
    return answer(result_in(Path("fresh")))


@pytest.mark.parametrize(
    ("name", "table", "kept", "columns"),
    [
        ("complete", "table.csv", "2 of 5", "x1,colour,label"),
        ("interrupted", "table.csv", "2 of 5", "x1,colour,label"),
        ("weighted", "priced.csv", "2 of 3", "amount;term;price"),
    ],
)
def test_a_run_is_reported_and_applied(name, table, kept, columns):
    assert dispatch(["report", name]) == 0
    assert f"{kept} features" in Path(name, "report.html").read_text()
    assert dispatch(["apply", name, table, "--out", "cut.csv"]) == 0
    assert Path("cut.csv").read_text().splitlines()[0] == columns


@pytest.mark.parametrize(("name", "said"), [("complete", "Keep 2 of 5 features"), ("weighted", "Cost: 6.")])
def test_a_complete_run_shows_its_answer_again_and_is_left_as_it_is(name, said, capsys):
    before = Path(name, JOURNAL).read_bytes()
    assert dispatch(["resume", name, "--local"]) == 0
    assert said in capsys.readouterr().out
    assert Path(name, JOURNAL).read_bytes() == before


def test_a_default_run_predicts_much_as_it_did_with_todays_form_of_its_learner():
    assert dispatch(["predict", "complete", "table.csv", "--out", "out.csv"]) == 0
    now, then = pd.read_csv("out.csv"), pd.read_csv("complete-predictions.csv")
    assert list(now) == list(then)
    assert (now["prediction"] == then["prediction"]).mean() > 0.9


def test_a_run_with_weights_and_codes_predicts_its_target():
    assert dispatch(["predict", "weighted", "priced.csv", "--out", "out.parquet"]) == 0
    prices = pd.read_csv("priced.csv", sep=";")["price"]
    assert list(pd.read_parquet("out.parquet")["prediction"]) == pytest.approx(list(prices), abs=2)


def test_a_killed_run_is_reported_with_the_front_that_it_had(monkeypatch):
    folder = Path("interrupted")
    *_, ended = read_events(folder)
    *lines, _ = (folder / JOURNAL).read_bytes().splitlines(keepends=True)
    (folder / JOURNAL).write_bytes(b"".join(lines))
    (folder / RESULT).unlink()
    shown = []
    monkeypatch.setattr(report, "render", lambda facts: shown.append(facts.result) or "")
    assert dispatch(["report", "interrupted"]) == 0
    assert [replace(point, blend={}) for point in shown[0].front] == list(ended.result.front)


def test_an_interrupted_run_goes_on_to_the_answer_of_a_new_one_and_predicts():
    folder = Path("interrupted")
    origin = read_started(folder).origin
    assert dispatch(["resume", "interrupted", "--local"]) == 0
    assert read_started(folder).origin == origin
    assert answer(result_in(folder)) == fresh("--outer", "20")
    for name in ("interrupted", "fresh"):
        assert dispatch(["predict", name, "table.csv", "--out", f"{name}.csv"]) == 0
    assert Path("interrupted.csv").read_text() == Path("fresh.csv").read_text()


def test_a_home_is_served_and_its_invite_joins(stage):
    stage.home, stage.invite = Path("home").resolve(), Path("invite.json").resolve()
    (unfinished,) = (path.parent for path in stage.home.glob(f"runs/*/{PROBLEM}"))
    stage.serve()
    stage.island()
    eventually((unfinished / RESULT).exists)
    assert answer(result_in(unfinished)) == fresh("--outer", "2", "--seed", "1")
    assert [run["state"] for run in stage.listed("--runs")] == ["complete"] * 2


def test_later_rows_are_read_by_the_schema_of_the_training_file():
    Path("later.csv").write_text("term,amount\n36 months,2.500\n36,2500\n")
    assert dispatch(["predict", "weighted", "later.csv", "--out", "out.csv"]) == 0
    assert pd.read_csv("out.csv")["prediction"].tolist() == pytest.approx([55, 55], abs=2)


def test_a_training_file_that_reads_differently_must_be_older_than_the_run(capsys):
    table, journal = Path("table.csv"), Path("complete", JOURNAL)
    table.write_text(table.read_text().replace("0.1,", "0.2,"))
    journal.write_text(journal.read_text().replace('"time":"2027', '"time":"2017', 1))
    assert dispatch(["predict", "complete", "table.csv", "--out", "out.csv"]) == 2
    assert "has changed since" in capsys.readouterr().err
    os.utime(table, (1e9, 1e9))
    assert dispatch(["predict", "complete", "table.csv", "--out", "out.csv"]) == 0
    assert "0.2.0 read some cells" in capsys.readouterr().err
