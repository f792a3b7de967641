"""What 0.1.0 stored opens today. That release wrote the files, from generated tables; its keys guard nothing."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from msgspec.structs import replace

from skerry.agents.run_folder import JOURNAL, PROBLEM, RESULT, read_events, read_started
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.reports import report
from skerry.protocols.journal import Ended
from terminal import answer, eventually, result_in

pytest_plugins = ["stage"]
SETTINGS = ["--evaluations", "100", "--outer", "2", "--islands", "2"]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("0.1.0"), tmp_path / "old")
    monkeypatch.chdir(tmp_path / "old")


def fresh(*options):
    assert dispatch(["run", "table.csv", *SETTINGS, *options, "--local", "--out", "fresh"]) == 0
    return answer(result_in(Path("fresh")))


def as_if_killed(folder):
    *lines, _ = (folder / JOURNAL).read_bytes().splitlines(keepends=True)
    (folder / JOURNAL).write_bytes(b"".join(lines))
    (folder / RESULT).unlink()


@pytest.mark.parametrize("name", ["complete", "interrupted"])
def test_a_run_is_reported_and_applied(name):
    selected = result_in(Path(name))["selected"]
    assert dispatch(["report", name]) == 0
    assert f"{len(selected)} of 6 features" in Path(name, "report.html").read_text()
    assert dispatch(["apply", name, "table.csv", "--out", "cut.csv"]) == 0
    assert list(pd.read_csv("cut.csv")) == [*selected, "label"]


def test_a_complete_run_shows_its_answer_again_and_is_left_as_it_is(capsys):
    before = Path("complete", JOURNAL).read_bytes()
    assert dispatch(["resume", "complete", "--local"]) == 0
    assert "Keep 1 of 6 features" in capsys.readouterr().out
    assert Path("complete", JOURNAL).read_bytes() == before


@pytest.mark.parametrize("name", ["interrupted", "interrupted-wide"])
def test_a_killed_run_is_reported_with_the_front_that_it_had(name, monkeypatch):
    *_, ended = read_events(Path(name))
    assert isinstance(ended, Ended)
    as_if_killed(Path(name))
    shown = []
    monkeypatch.setattr(report, "render", lambda facts: shown.append(facts.result) or "")
    assert dispatch(["report", name]) == 0
    (now,), then = shown, ended.result
    assert (now.status, now.learner, now.selected, now.choice) == (
        then.status,
        then.learner,
        then.selected,
        then.choice,
    )
    assert tuple(replace(point, cost=None, blend={}) for point in now.front) == then.front


def test_an_interrupted_run_is_searched_again_and_keeps_its_old_journal(capsys):
    folder = Path("interrupted")
    before, origin = (folder / JOURNAL).read_bytes(), read_started(folder).origin
    assert dispatch(["resume", "interrupted", "--local"]) == 0
    assert "the old journal is kept as journal-1.jsonl" in capsys.readouterr().err
    assert (folder / "journal-1.jsonl").read_bytes() == before
    assert read_started(folder).origin == origin
    assert answer(result_in(folder)) == fresh()


@pytest.mark.parametrize("other", ["interrupted-wide", "home/runs/*"])
def test_the_problem_of_another_run_is_refused(other, capsys):
    shutil.copy(next(Path().glob(f"{other}/{PROBLEM}")), "interrupted")
    assert dispatch(["resume", "interrupted", "--local"]) == 2
    assert "belongs to another run" in capsys.readouterr().err


def test_a_home_is_served_and_its_invite_joins(stage):
    stage.home, stage.invite = Path("home").resolve(), Path("invite.json").resolve()
    (unfinished,) = (path.parent for path in stage.home.glob(f"runs/*/{PROBLEM}"))
    stage.serve().said("(The search starts again)")
    stage.island()
    eventually((unfinished / RESULT).exists)
    assert answer(result_in(unfinished)) == fresh("--learner", "nb", "--seed", "1")
    stage.gives_the_answer(stage.submit())
    assert [run["state"] for run in stage.listed("--runs")] == ["complete"] * 3


def test_predict_says_to_run_again(capsys):
    assert dispatch(["predict", "complete", "table.csv", "--out", "out.csv"]) == 2
    assert "Run it again: skerry run table.csv --learner c45" in capsys.readouterr().err
