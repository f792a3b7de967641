"""`skerry run` on its own agents: one answer, loud failures and nothing left behind."""

import re
import signal
import stat
import sys
import textwrap

import psutil
import pytest

from platforms import SERVERS, is_gone, undisturbed
from skerry.agents.invite import Invite
from terminal import answer, eventually, result_in

pytest_plugins = ["stage"]


def with_fault(stage, source):
    """The environment in which every Python process of a run begins with this code."""
    (stage.folder / "sitecustomize.py").write_text(textwrap.dedent(source))
    return ["env", f"PYTHONPATH={stage.folder}"]


@pytest.mark.parametrize("server", SERVERS)
@pytest.mark.parametrize("agents", [1, 3])
def test_any_number_of_agents_on_either_server_gives_the_local_answer(stage, agents, server):
    run = stage.run("--agents", agents, server=server)
    stage.gives_the_answer(run)
    assert "Traceback" not in run.text()
    assert sorted(path.name for path in stage.out.iterdir()) == [
        "journal.jsonl",
        "report.html",
        "result.json",
    ]
    assert not list(stage.scratch.iterdir())


@pytest.mark.parametrize("search", ["islands", "fss"])
def test_other_learners_and_searches_give_the_local_answer(stage, search):
    settings = ("--evaluations", "240", "--outer", "2", "--search", search)
    stage.done("run", stage.table, *settings, "--agents", 2, "--out", stage.out)
    assert answer(result_in(stage.out)) == undisturbed(*settings)


@pytest.mark.parametrize(
    ("server", "number"),
    [("prosody", signal.SIGKILL), ("prosody", signal.SIGINT), ("builtin", signal.SIGTERM)],
)
def test_no_process_or_secret_outlives_a_run(stage, server, number):
    run = stage.run("--agents", 2, server=server, pace=0.5)
    stage.mid_run(run)
    family, password = run.family(), Invite.read(stage.invite).password
    assert stat.S_IMODE(stage.invite.stat().st_mode) == 0o600
    for process in (psutil.Process(run.process.pid), *family):
        assert password not in " ".join([*process.cmdline(), *process.environ().values()])
        assert {c.laddr.ip for c in process.net_connections()} <= {"127.0.0.1"}
    for agent in run.own_agents():
        assert not any("/sklearn/" in area.path or "/pandas/" in area.path for area in agent.memory_maps())
    agents = run.own_agents()
    assert len(agents) == 6
    agents[0].suspend()  # Even one that is frozen.
    run.send(number)
    assert run.status() == (-number if number == signal.SIGKILL else 130)
    if number != signal.SIGKILL:
        assert not any(psutil.pid_exists(agent.pid) for agent in agents)  # Not even as a zombie.
    eventually(lambda: all(map(is_gone, family)), 20)
    assert not list(stage.scratch.iterdir())
    eventually(lambda: not stage.invite.exists() and not (stage.out / "scratch").exists(), 20)
    assert password not in run.text() + (stage.out / "journal.jsonl").read_text()
    if number != signal.SIGKILL:
        assert result_in(stage.out)["status"] == "interrupted"
        assert result_in(stage.out)["front"]


def test_a_run_that_is_killed_with_all_its_processes_leaves_no_scratch_or_invite(stage):
    """As editors, job runners and `pkill -9 -f skerry` do it."""
    run = stage.run("--agents", 0)
    run.said("(Add an agent)")
    assert list(stage.out.rglob("server.key"))
    family = [psutil.Process(run.process.pid), *run.family()]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for process in family:
            process.send_signal(number)
    kept = {"journal.jsonl", "lock", "problem.bin"}
    eventually(lambda: {path.name for path in stage.out.iterdir()} == kept, 20)
    assert not list(stage.scratch.iterdir())


@pytest.mark.parametrize(
    ("broken", "error", "status", "said"),
    [
        (
            "selection.run.work:Work.advance",
            "ZeroDivisionError",
            1,
            r"failed on search \d\. ZeroDivisionError: Oh\.",
        ),
        ("selection.run.work:Work.advance", "InputError", 2, "skerry: Oh."),
        ("protocols.worker:WorkerCore._accept", "KeyError", 1, "No island agent is left"),
        ("protocols.directory.scheduler:Scheduler.hear", "KeyError", 1, "The behaviour Converse crashed"),
    ],
)
def test_a_crash_is_named_and_leaves_no_answer(stage, broken, error, status, said):
    owner, _, method = broken.rpartition(".")
    source = f"""
        import pkgutil
        from skerry.selection.errors import InputError
        def fail(*_): raise {error}("Oh.")
        pkgutil.resolve_name("skerry.{owner}").{method} = fail
    """
    run = stage.run("--agents", 1, server="builtin", inside=with_fault(stage, source))
    assert run.status() == status
    assert re.search(said, run.text())
    assert not (stage.out / "result.json").exists()


def test_agents_that_start_together_compile_a_kernel_once(stage):
    (stage.folder / "kernels.py").write_text(
        "from skerry.selection.arrays import kernel\n@kernel\ndef total(n):\n    return sum(range(n))\n"
    )
    source = """
        import os
        from skerry import kernel_cache
        kernel_cache.preload()
        import kernels
        for _ in range(3):
            if not os.fork():
                kernels.total(5)
                os.write(1, b"compiled " if kernels.total.stats.cache_misses else b"loaded ")
                os._exit(0)
        for _ in range(3):
            os.wait()
    """
    agents = stage.spawn(sys.executable, "-c", textwrap.dedent(source))
    assert agents.status() == 0
    assert sorted(agents.text().split()) == ["compiled", "loaded", "loaded"]


def test_a_users_estimator_runs_only_in_agents_whose_command_line_named_it(stage, monkeypatch):
    (stage.folder / "own_bayes.py").write_text("from sklearn.naive_bayes import GaussianNB as make\n")
    monkeypatch.chdir(stage.folder)
    settings = ("--learner", "own_bayes:make", "--evaluations", "24", "--outer", "2")
    run = stage.run(*settings, "--agents", 0)
    assert run.said("Add an agent: (.*)").endswith("--learner own_bayes:make")
    without = stage.island()
    assert without.status() == 2
    assert "Start the agent with --learner own_bayes:make" in without.text()
    stage.island("--learner", "own_bayes:make")
    assert run.status() == 0
    assert answer(result_in(stage.out)) == undisturbed(*settings)
