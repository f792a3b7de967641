"""serve, invite, island, filter, agents and run --join, as people use them together."""

import asyncio
import json
import re
import signal
import stat
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from platforms import findings, is_gone
from simulation import answer
from skerry.agents.platform.home import Home, Place
from skerry.agents.platform.submitter import run_on_platform
from skerry.interfaces.cli.main import dispatch
from skerry.prosody import launcher
from skerry.selection.data.settings import Settings
from skerry.selection.run import packing
from skerry.selection.run.definition import define_problem
from skerry.selection.run.ledger import Ledger
from skerry.selection.run.serial import solve
from support import ROOT, mixed_table, planted, program, require
from terminal import eventually

pytest_plugins = ["stage"]


def test_agents_are_listed_paused_resumed_and_stopped_while_runs_queue(stage):
    serving = stage.serve()
    password = stage.write_invite().password
    assert stat.S_IMODE(stage.invite.stat().st_mode) == 0o600
    watcher = stage.skerry("agents", "--join", stage.invite, "--watch")
    first = stage.submit()
    first.said("(Waiting for an island agent)")
    cancelled, last = stage.submit(out=stage.folder / "cancelled"), stage.submit(out=stage.folder / "last")
    cancelled.said("(Queued behind)"), last.said("(Queued behind)")
    stage.done("agents", "--join", stage.invite, "--cancel", cancelled.said(r"Submitted as run (\S+)\."))
    assert cancelled.status() == 1
    assert "cancelled" in cancelled.text().splitlines()[-1]

    islands = stage.island("--count", 2)
    stage.skerry("filter", "chi2", "--join", stage.invite).said("(Joined)")
    islands.said(r"(?s)Joined.*(Joined)")
    watcher.said(r"(island-\S+-2)")
    listed = stage.listed()
    assert [agent["role"] for agent in listed] == ["directory", "island", "island", "filter"]
    one, two = listed[1]["address"], listed[2]["address"]
    assert stage.listed("--pause", one)[1]["state"] == "paused"
    assert stage.listed("--resume", one)[1]["state"] != "paused"
    stage.listed("--stop", two)
    stage.gives_the_answer(first)
    stage.gives_the_answer(last, stage.folder / "last")
    stage.listed("--stop", one)
    assert islands.status() == 0
    runs = stage.listed("--runs")
    assert sorted(run["state"] for run in runs) == ["cancelled", "complete", "complete"]
    eventually(lambda: len(list(stage.home.glob("runs/*/report.html"))) == 3)

    assert serving.interrupt() == 130
    kept = [path for path in stage.folder.rglob("*") if path.is_file() and path != stage.invite]
    assert not [path for path in kept if password.encode() in path.read_bytes()]


def test_a_run_goes_on_after_the_platform_is_killed_and_started_again(stage):
    serving = stage.serve(pace=0.5)
    stage.write_invite()
    stage.island()
    run = stage.submit()
    stage.mid_run(run)
    prosody = serving.prosody()
    serving.send(signal.SIGKILL)
    eventually(lambda: is_gone(prosody))
    stage.serve().said("(goes on from its journal)")
    stage.gives_the_answer(run)
    assert len(list(stage.home.glob("runs/*"))) == 1


def test_ctrl_c_cancels_a_submitted_run_and_resume_sends_what_it_had(stage):
    stage.serve(pace=0.1)
    stage.write_invite()
    stage.island()
    run = stage.submit()
    eventually(lambda: findings(stage.out, "outcome"))
    assert run.interrupt() == 130
    stage.hurry()
    stage.gives_the_answer(stage.skerry("resume", stage.out, "--join", stage.invite))
    cancelled, resumed = stage.listed("--runs")
    assert (cancelled["state"], resumed["state"]) == ("cancelled", "complete")
    events = map(json.loads, (Path(resumed["folder"]) / "journal.jsonl").read_text().splitlines())
    findings_of_first = [e["finding"]["type"] for e in events if e.get("finding", {}).get("search") == 0]
    assert findings_of_first.count("checkpoint") == 1


def test_a_table_of_many_chunks_is_submitted_from_inside_an_event_loop(stage):
    stage.serve()
    stage.write_invite()
    stage.island()
    problem = define_problem(
        planted(rows=2000, features=200), Settings(learner="nb", evaluations=48, outer=0, filters=())
    )
    assert len(packing.pack(problem)) > 3_000_000
    ledger = Ledger(problem)

    async def notebook():
        run_on_platform(ledger, stage.invite)

    asyncio.run(notebook())
    assert answer(ledger) == answer(solve(problem))


def test_a_revoked_invite_is_thrown_out_and_cannot_come_back(stage):
    stage.serve()
    stage.write_invite("--account", "ann")
    stage.write_invite(name="other.json")
    agent = stage.island()
    agent.said("(Joined)")
    stage.done("invite", "--home", stage.home, "--revoke", stage.invite)
    assert agent.status() == 2
    assert "revoked" in agent.text()
    assert "did not let ann@skerry log in" in stage.done("agents", "--join", stage.invite, status=2)
    assert "ann@" not in stage.done("agents", "--join", "other.json")


def test_prosodys_config_works_by_hand(stage):
    port = launcher.free_port("127.0.0.1")
    serving = stage.skerry("serve", "--home", stage.home, "--listen", f"127.0.0.1:{port}", "--server", "none")
    eventually((stage.home / "platform.json").exists)
    command = ["env", "-C", launcher.CONFIG.parent, program("prosody"), "--config", "prosody.cfg.lua", "-F"]
    site = {"SKERRY_SITE": str(stage.home / "server"), "SKERRY_MODULES": str(launcher.CONFIG.parent)}
    stage.spawn(*command, **site, SKERRY_HOST="127.0.0.1", SKERRY_PORT=str(port))
    serving.said("(Monitor: )")
    stage.write_invite()
    assert stage.listed()[0]["role"] == "directory"
    assert "error" not in (stage.home / "server" / "prosody.log").read_text()


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="aioxmpp does not install on this Python")
def test_a_filter_agent_written_with_aioxmpp_alone_serves_a_run(stage):
    require(find_spec("aioxmpp"), "aioxmpp (pip install '.[aioxmpp]')")
    example = ROOT / "examples" / "aioxmpp_filter.py"
    assert not re.search(r"^\s*(import|from) (skerry|spade|slixmpp)", example.read_text(), re.MULTILINE)
    serving = stage.serve()
    stage.write_invite()
    foreign = stage.spawn(sys.executable, example, stage.invite)
    name = foreign.said(r"Joined as (\S+)")
    stage.island()
    problem = define_problem(
        mixed_table(1, rows=600, features=14), Settings(learner="nb", evaluations=200, outer=2)
    )
    ledger, expected = Ledger(problem), solve(problem)
    run_on_platform(ledger, stage.invite)
    assert "Ranked search 0" in foreign.text()
    assert "left out" not in serving.text()
    assert ledger.accounts[0].rankings == expected.accounts[0].rankings
    assert answer(ledger) == answer(expected)
    stage.listed("--stop", name)
    assert foreign.status() == 0


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("island --join absent.json", "Cannot read the invite"),
        ("island --join table.csv", "is not an invite"),
        ("agents --join future.json", "format 2"),
        ("filter nonsense --join absent.json", 'no filter "nonsense"'),
        ("serve --home .", "holds other files"),
        ("serve --home new --listen 127.0.0.1:99999", "is not an address"),
        ("serve --home new --account me@localhost", "--password-file"),
        ("serve --home new --account me --password-file future.json", "NAME@DOMAIN"),
        ("invite --home made --out table.csv", "never overwritten"),
        ("invite --home made --out x.json --account directory", "is taken"),
        ("invite --home made --out x.json --account ../x", "lower-case letters"),
        ("invite --home made --out absent/x.json", "Cannot write"),
        ("invite --home made --revoke directory", "No invite is for"),
    ],
)
def test_bad_input_is_one_line_and_status_2(command, cause, stage, monkeypatch, capsys):
    monkeypatch.chdir(stage.folder)
    Path("future.json").write_text('{"format": 2}')
    with (home := Home(Path("made"))).held():
        home.settle(Place(host="127.0.0.1", port=launcher.free_port("127.0.0.1")))
    assert dispatch(command.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert home.accounts() == ["local@skerry"]


def test_a_home_is_served_by_one_platform_at_a_time(stage):
    stage.serve()
    assert "already being served" in stage.done("serve", "--home", stage.home, status=2)
