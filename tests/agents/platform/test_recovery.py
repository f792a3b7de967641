"""Whatever happens to real processes on real Prosody, a run gives the undisturbed answer."""

import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from platforms import SERVERS, findings, is_gone
from support import require
from terminal import eventually

pytest_plugins = ["stage"]


def test_an_agent_added_in_mid_run_takes_islands_and_leaves_when_the_run_ends(stage):
    run = stage.run("--agents", 1, pace=0.5)
    stage.mid_run(run)
    assert run.said("Add an agent: (.*)") == f"skerry island --join {stage.invite}"
    joiner = stage.island()
    stage.at_work(joiner)
    stage.gives_the_answer(run)
    assert joiner.status() == 0


@pytest.mark.parametrize("server", SERVERS)
def test_killed_island_and_filter_agents_leave_the_result_unchanged(stage, server):
    run = stage.run("--agents", 2, server=server, pace=0.5)
    stage.mid_run(run)
    eventually(lambda: len(run.own_agents()) == 6)  # With one for each filter.
    for agent in run.own_agents()[1:]:
        agent.kill()
    stage.gives_the_answer(run)
    assert "was lost" in run.text()


def test_a_frozen_agent_is_left_out_and_taken_back_when_it_wakes(stage):
    run = stage.run("--agents", 0, pace=0.5)
    run.said("(Waiting for an island agent)")
    sleeper, other = stage.island(), stage.island()
    stage.at_work(other)
    name = stage.at_work(sleeper)
    sleeper.send(signal.SIGSTOP)
    run.said(f"({name} has been silent)")
    found = findings(stage.out, "checkpoint")
    eventually(lambda: findings(stage.out, "checkpoint") > found)
    other.send(signal.SIGTERM)
    assert other.status() == 0
    sleeper.send(signal.SIGCONT)
    stage.gives_the_answer(run)


def test_prosody_is_started_again_when_it_dies(stage):
    run = stage.run("--agents", 2, pace=0.3)
    stage.mid_run(run)
    run.prosody().kill()
    stage.gives_the_answer(run)
    assert "Starting it again" in run.text()


def test_a_run_resumes_after_everything_was_killed_and_its_journal_torn(stage):
    run = stage.run("--agents", 2, pace=0.5)
    stage.mid_run(run)
    family = run.family()
    for process in (run.process, *family):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: all(map(is_gone, family)))
    journal = stage.out / "journal.jsonl"
    journal.write_bytes(journal.read_bytes()[:-40])
    resumed = stage.skerry("resume", stage.out, "--agents", 2, "--server", "prosody")
    stage.gives_the_answer(resumed)
    assert int(resumed.said(r"Resuming at (\d+)%")) > 0


def test_a_full_disk_is_named_and_the_run_resumes_afterwards(stage):
    disk = stage.folder / "disk"
    disk.mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], capture_output=True)
    require(mounted.returncode == 0, "root, to mount a small disk")
    try:
        stage.out = disk / "run"
        run = stage.run("--agents", 2, pace=0.5)
        stage.mid_run(run)
        with pytest.raises(OSError, match="No space"):
            (disk / "ballast").write_bytes(bytes(2**23))
        assert run.status() == 1
        assert "the disk is full" in run.text().splitlines()[-1]
        assert "Traceback" not in run.text()
        (disk / "ballast").unlink()
        stage.gives_the_answer(stage.skerry("resume", stage.out, "--agents", 2))
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
