import json
import os
import pty
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version

import pytest

from skerry.interfaces.cli import main
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.time_left import TimeLeft
from support import planted
from terminal import QUICK, SKERRY, answer, eventually, has_checkpoint, result_in, running, write_csv

LONGER = ["--learner", "nb", "--evaluations", "40000", "--outer", "3", "--local"]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "table.csv")
    return tmp_path


def run(*options):
    return dispatch(["run", "table.csv", "--local", *QUICK, *options])


def test_version():
    assert subprocess.check_output([*SKERRY, "--version"], text=True) == f"skerry {version('skerry')}\n"


def test_help_loads_nothing_heavy():
    script = "import sys, skerry.interfaces.cli.main as cli; cli.parser().format_help(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "skerry.interfaces.cli.commands.run" in loaded
    assert not loaded & {"numpy", "pandas", "numba", "sklearn", "spade", "aiohttp", "rich"}


def test_a_run_says_how_it_read_the_table_and_gives_one_screen(here, capsys):
    assert run() == 0
    screen, progress = capsys.readouterr()
    (folder,) = (here / "skerry-runs").iterdir()
    result = result_in(folder)
    assert "200 rows" in progress
    assert '"label"' in progress
    assert {"x0", "x1", "x2"} <= set(result["selected"]) <= set(screen.split())
    assert screen.strip().startswith(f"Keep {len(result['selected'])} of 12 features")
    estimate = result["estimate"]
    for figure in (
        estimate["selected"],
        *estimate["interval"],
        estimate["all_features"],
        estimate["no_features"],
    ):
        assert f"{figure:.1%}" in screen
    assert f"Stability {result['stability']['index']:.2f}" in screen
    assert "Search score, optimistic" in screen
    assert len(screen.splitlines()) <= 30
    assert {path.name for path in folder.iterdir()} == {"journal.jsonl", "result.json", "report.html"}


def test_the_suggested_next_step_works(here, capsys):
    run("--out", "my run")
    suggestion = shlex.split(capsys.readouterr().out.partition("Use it")[2].splitlines()[0])
    assert dispatch(suggestion[1:]) == 0
    header = (here / "selected.csv").read_text().splitlines()[0]
    assert header.split(",") == [*result_in(here / "my run")["selected"], "label"]


def test_no_signal_is_said_first_and_nothing_is_recommended(here, capsys):
    write_csv(here / "table.csv", planted(informative=0))
    assert run("--out", "run") == 0
    screen = capsys.readouterr().out
    assert screen.strip().startswith("No signal")
    assert "skerry apply" not in screen
    assert result_in(here / "run")["selected"] == []


def test_the_blend_is_named(here, capsys):
    assert (
        dispatch(["run", "table.csv", "--local", "--evaluations", "200", "--outer", "0", "--out", "run"]) == 0
    )
    screen = " ".join(capsys.readouterr().out.split())
    result = result_in(here / "run")
    assert f"Model: a blend of {result['learner']} ({result['blend'][result['learner']]:.0%})" in screen
    assert "nothing says how well they do on unseen rows" in screen


def test_json_is_alone_on_stdout(here, capsys):
    assert run("--json", "--out", "run") == 0
    assert capsys.readouterr().out == (here / "run/result.json").read_text()


def test_every_option_reaches_the_settings(here, capsys):
    options = "--seed 7 --tolerance 0.01 --inner 4 --islands 2 --metric roc_auc --max-features 5"
    options += " --keep x9 --together x3,x4"
    assert (
        run(
            "--json",
            "--no-migration",
            "--seed-filter",
            "chi2",
            "--time-limit",
            "900",
            "--trust-extremes",
            *options.split(),
        )
        == 0
    )
    assert json.loads(capsys.readouterr().out)["settings"] == {
        **{
            "learner": "nb",
            "search": "islands",
            "metric": "roc_auc",
            "tolerance": 0.01,
            "seed": 7,
            "outer": 3,
            "inner": 4,
        },
        **{"islands": 2, "evaluations": 400, "migration": False, "filters": ["chi2"], "max_features": 5},
        **{"costs": None, "max_cost": None},
        **{"keep": ["x9"], "together": [["x3", "x4"]], "time_limit": 900, "trust_extremes": True},
    }
    assert run("--json", "--seed-filter", "none") == 0
    assert json.loads(capsys.readouterr().out)["settings"]["filters"] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run absent.csv --local", "absent.csv"),
        ("run table.csv --local --target labl", '"label"'),
        ("run table.csv --local --learner forest", 'no learner "forest"'),
        ("run table.csv --local --outer many", "--outer"),
        ("run table.csv --local --outer -3", "outer must be between"),
        ("run table.csv --local --time-limit nan", "time-limit"),
        ("run table.csv --local --seed-filter none --seed-filter chi2", "--seed-filter none"),
        ("run table.csv --local --agents 2", "not allowed with"),
        ("run table.csv --agents 100000", "between 0 and 256"),
        ("run table.csv --threads 2", "--threads goes with --local"),
        ("run table.csv --local --server prosody", "not for --local"),
        ("run table.csv --local --out .", "never overwritten"),
        ("run table.csv --local --out table.csv/run", "Cannot make the run's folder"),
        ("run table.csv --join absent.json", "absent.json"),
        ("run", "DATA"),
        ("fly", "invalid choice"),
        ("demo --pace -1", "--pace"),
        ("resume . --local", "not a run's folder"),
        ("report absent", "not a run's folder"),
    ],
)
def test_bad_input_is_one_line_and_status_2_and_leaves_no_run(arguments, cause, here, capsys):
    assert dispatch(arguments.split()) == 2
    out, err = capsys.readouterr()
    (line,) = [line for line in err.splitlines() if line.startswith("skerry: ")]
    assert cause in line
    assert err.endswith(line + "\n")
    assert not out
    assert not list(here.glob("**/journal.jsonl"))


def test_a_fault_of_our_own_is_one_line_and_status_1(here, capsys, monkeypatch):
    monkeypatch.setattr("skerry.selection.run.work.Work.advance", lambda *_: {}["oops"])
    monkeypatch.delenv("SKERRY_DEBUG", raising=False)
    assert run("--out", "run") == main.FAILED
    assert capsys.readouterr().err.splitlines()[-1].startswith("skerry: KeyError: 'oops'")
    assert not (here / "run/result.json").exists()


def test_names_cannot_steer_the_terminal(here, capsys):
    names = ["[bold red]a[/]", "b\x1b]0;title\x07", ":smile:", *(f"n{i}" for i in range(9))]
    write_csv(here / "table.csv", names=names)
    assert run("--out", "out\x1b[2J") == 0
    out, err = capsys.readouterr()
    assert "[bold red]a[/]" in out
    assert ":smile:" in out
    assert not {"\x1b", "\x07"} & set(out + err)


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    table = write_csv(folder / "table.csv", planted(rows=300, features=60, informative=10, shift=0.4))
    assert dispatch(["run", str(table), *LONGER, "--out", str(folder / "run")]) == 0
    return table, answer(result_in(folder / "run"))


def test_ctrl_c_keeps_the_best_so_far_and_resume_gives_the_undisturbed_answer(long_run, here, capsys):
    table, undisturbed = long_run
    with running(here, "run", table, *LONGER, "--threads", "1", "--out", "run") as skerry:
        eventually(lambda: has_checkpoint(here / "run"))
        assert skerry.interrupt() == 130
    assert skerry.said(r"Go on +(.*)") == "skerry resume run"
    assert "Traceback" not in skerry.log.read_text()
    so_far = result_in(here / "run")
    assert (so_far["status"], so_far["estimate"]) == ("interrupted", None)
    assert so_far["selected"]
    assert "Best so far" in (here / "run/report.html").read_text()
    for _ in range(2):  # The second time, it only shows the answer again.
        assert dispatch(["resume", "run", "--local", "--json"]) == 0
        assert answer(json.loads(capsys.readouterr().out)) == undisturbed


def test_a_killed_run_has_a_report_and_resumes(long_run, here):
    table, undisturbed = long_run
    with running(here, "run", table, *LONGER, "--threads", "1", "--out", "run") as skerry:
        eventually(lambda: has_checkpoint(here / "run"))
        skerry.process.send_signal(signal.SIGKILL)
    assert dispatch(["report", "run"]) == 0
    assert "Best so far" in (here / "run/report.html").read_text()
    assert dispatch(["resume", "run", "--local"]) == 0
    assert answer(result_in(here / "run")) == undisturbed


def test_ctrl_c_during_the_first_compilation_is_clean(here):
    cold = os.environ | {"NUMBA_CACHE_DIR": str(here / "cache")}
    with running(here, "run", "table.csv", "--local", "--out", "run", env=cold) as skerry:
        eventually(lambda: list(here.glob("cache/**/*.kernel")))
        assert skerry.interrupt() == 130
    assert "Traceback" not in skerry.log.read_text()
    assert result_in(here / "run")["status"] == "interrupted"


def test_a_users_estimator_gets_a_forecast_and_is_imported_on_resume_only_if_named(here, capsys):
    (here / "slow_model.py").write_text(
        "import os, time\nfrom sklearn.naive_bayes import GaussianNB\n"
        "class Model(GaussianNB):\n"
        "    def fit(self, X, y):\n"
        "        while os.path.exists('run/journal.jsonl') and not os.path.exists('go'):\n"
        "            open('hanging', 'w').close()\n"
        "            time.sleep(0.1)\n"
        "        return super().fit(X, y)\n"
    )
    options = ["--learner", "slow_model:Model", "--local", "--threads", "1"]
    with running(
        here, "run", "table.csv", *options, "--evaluations", "20", "--outer", "0", "--out", "run"
    ) as skerry:
        eventually((here / "hanging").exists)
        assert "slow_model:Model" in skerry.log.read_text()
        assert skerry.interrupt() == 130
    assert skerry.said(r"Go on +(.*)") == "skerry resume run --learner slow_model:Model"
    assert dispatch(["resume", "run", "--local"]) == 2
    assert "--learner slow_model:Model" in capsys.readouterr().err
    (here / "go").touch()
    with running(here, "resume", "run", *options) as skerry:
        assert skerry.process.wait(120) == 0


def test_a_terminal_gets_a_bar_and_its_cursor_back(long_run, here):
    reader, terminal = pty.openpty()
    shown = b""
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    with running(here, "run", long_run[0], *LONGER, stderr=terminal, env=environment):
        os.close(terminal)
        with suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := os.read(reader, 65536):
                shown += chunk
    os.close(reader)
    assert "━".encode() in shown
    assert b"so far" in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l")


def test_time_left_is_not_misled_by_a_slow_start():
    clock = TimeLeft()
    assert [clock.update(second, 0.0) for second in range(30)] == [None] * 30
    left = [clock.update(30 + second, second / 100) for second in range(51)]
    assert left[-1] == pytest.approx(50)


def test_time_left_grows_in_a_stall_and_keeps_to_a_limit():
    clock, limited = TimeLeft(), TimeLeft(limit=60)
    for second in range(51):
        clock.update(second, second / 100)
        limited.update(second, second / 100)
    assert clock.update(150, 0.5) > 100
    assert limited.update(51, 0.51) == 9
