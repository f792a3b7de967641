"""The `stage` fixture: real runs, standing platforms and agents, all ended when the test is over."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from platforms import SETTINGS, findings, undisturbed, write_table
from skerry.agents.invite import Invite
from skerry.agents.platform.client import Client
from skerry.interfaces.cli.main import dispatch
from skerry.protocols.wire.contents import Search
from support import program
from terminal import SKERRY, Running, answer, eventually, result_in

PACED = [sys.executable, str(Path(__file__).with_name("paced_skerry.py"))]


class Started(Running):
    def family(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def own_agents(self):
        """The processes that its fork server has forked, island agents first."""
        return [p for p in self.family() if "skerry.interfaces.cli.agent_process" in p.parent().cmdline()]

    def prosody(self):
        return next(p for p in self.family() if "--config" in p.cmdline())

    def status(self):
        return self.process.wait(200)

    def text(self):
        return self.log.read_text()

    def send(self, number):
        self.process.send_signal(number)


class Stage:
    def __init__(self, folder):
        self.folder, self.out, self.home = folder, folder / "run", folder / "home"
        self.table, self.invite = write_table(folder), folder / "invite.json"
        self.scratch = folder / "tmp"
        self.scratch.mkdir()
        self._started = []

    def spawn(self, *command, **environment):
        log = self.folder / f"output-{len(self._started)}.txt"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*map(str, command)],
                cwd=self.folder,
                env=os.environ | {"TMPDIR": str(self.scratch)} | environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._started.append(Started(process, log))
        return self._started[-1]

    def skerry(self, *arguments, pace=0, inside=()):
        return self.spawn(*inside, *(PACED if pace else SKERRY), *arguments, PACE=str(pace))

    def done(self, *arguments, status=0, **options):
        """What a command prints."""
        command = self.skerry(*arguments, **options)
        assert command.status() == status, command.text()
        return command.text()

    def run(self, *arguments, server="prosody", **options):
        """A run with its own platform, whose invite becomes the stage's."""
        if server == "prosody":
            program("prosody")
        self.invite = self.out / "invite.json"
        return self.skerry(
            "run", self.table, *SETTINGS, "--out", self.out, "--server", server, *arguments, **options
        )

    def serve(self, *arguments, **options):
        program("prosody")
        serving = self.skerry("serve", "--home", self.home, *arguments, **options)
        serving.said("(Monitor: )")
        return serving

    def write_invite(self, *arguments, name="invite.json"):
        assert (
            dispatch(
                ["invite", "--home", str(self.home), "--out", str(self.folder / name), *map(str, arguments)]
            )
            == 0
        )
        return Invite.read(self.folder / name)

    def submit(self, *arguments, out=None, **options):
        where = ["--out", out or self.out, "--join", self.invite]
        return self.skerry("run", self.table, *SETTINGS, *where, *arguments, **options)

    def island(self, *arguments, **options):
        eventually(self.invite.exists)
        return self.skerry("island", "--join", self.invite, *arguments, **options)

    def listed(self, *arguments):
        return json.loads(self.done("agents", "--join", self.invite, "--json", *arguments))

    def at_work(self, agent):
        """Waits until an agent holds islands, and returns its name."""
        name = agent.said(r"Joined the platform as (.*)\.")

        async def watch():
            async with Client(Invite.read(self.invite)) as client, asyncio.timeout(100):
                while not any(a.islands and name == a.label for a in (await client.ask(Search())).agents):
                    await asyncio.sleep(0.05)

        asyncio.run(watch())
        return name

    def mid_run(self, run):
        """Waits until islands are evolving."""
        eventually(lambda: findings(self.out, "checkpoint") or run.process.poll() is not None)
        assert run.process.poll() is None, run.text()
        assert not (self.out / "result.json").exists()

    def hurry(self):
        """Spans that are dealt from now on are not paced."""
        (self.folder / "hurry").touch()

    def gives_the_answer(self, run, out=None):
        self.hurry()
        assert run.status() == 0, run.text()
        assert answer(result_in(out or self.out)) == undisturbed()

    def close(self):
        for started in self._started:
            if started.process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(started.process.pid, signal.SIGKILL)
                started.process.wait()
            print(f"--- {' '.join(started.process.args[1:])}\n{started.text()[-3000:]}")


@pytest.fixture
def stage(tmp_path):
    stage = Stage(tmp_path)
    yield stage
    stage.close()
