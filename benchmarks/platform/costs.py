"""What agents cost. Needs Prosody.

    python -m benchmarks.platform.costs waits      # a default run, joining in mid-run, and Ctrl-C, on quiet cores
    python -m benchmarks.platform.costs ring       # 16 agents, and the CPU time of the directory and of Prosody

Add --quick to see that it works.
"""

import argparse
import asyncio
import signal
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.common import path_of, print_table, table_of
from benchmarks.launching import cpu_used, skerry, timed_run
from skerry.agents.invite import Invite
from skerry.agents.launch.fork_server import ForkServer
from skerry.agents.platform.client import Client
from skerry.agents.platform.private import INVITE, private_platform
from skerry.agents.run_folder import RunFolder, read_events
from skerry.protocols.directory.ring import SPAN_SECONDS
from skerry.protocols.journal import Found, Origin
from skerry.protocols.wire.contents import Search
from skerry.selection.analysis.result import result_of
from skerry.selection.data.settings import Settings
from skerry.selection.records import Checkpoint
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve


def waits(scratch, quick):
    repeats, sonar = 1 if quick else 5, (path_of("sonar"), "--learner", "nb")
    timed_run(scratch, *sonar)  # Compiles.
    rows = {
        f"A default nb run on sonar, {' '.join(way)}": [
            timed_run(scratch, *sonar, *way)[0] for _ in range(repeats)
        ]
        for way in (["--server", "prosody"], ["--server", "builtin"], ["--local"])
    }
    joins, stops = zip(*(join_and_interrupt(scratch) for _ in range(repeats)), strict=True)
    rows |= {"From `skerry island` to its first scored subsets": joins, "From Ctrl-C to the exit": stops}
    print_table(
        ["Seconds", "Median", "Longest"],
        [(name, f"{statistics.median(times):.1f}", f"{max(times):.1f}") for name, times in rows.items()],
    )


def join_and_interrupt(scratch):
    async def until_working(count):
        async with Client(Invite.read(out / INVITE)) as client:
            while (
                sum(a.role == "island" and a.evaluations > 0 for a in (await client.ask(Search())).agents)
                < count
            ):
                await asyncio.sleep(0.05)

    out, joiner = Path(tempfile.mkdtemp(dir=scratch)), Path(tempfile.mkdtemp(dir=scratch))
    options = ["--learner", "nb", "--agents", 1, "--evaluations", 300_000, "--out", out]
    with skerry(scratch, "run", path_of("arrhythmia"), *options) as run:
        while not (out / INVITE).exists():
            assert run.poll() is None
            time.sleep(0.1)
        asyncio.run(until_working(1))
        began = time.monotonic()
        with skerry(joiner, "island", "--join", out / INVITE):
            asyncio.run(until_working(2))
            joined = time.monotonic()
            run.send_signal(signal.SIGINT)
            assert run.wait() == 130
            return joined - began, time.monotonic() - joined


def ring(scratch, quick):
    """Each epoch is held to a quarter of a second, so that the cores are not what limits 16 agents."""
    agents, epoch_seconds = 16, 0.25
    problem = define_problem(
        table_of("sonar"), Settings(learner="nb", islands=agents, outer=2 if quick else 10)
    )
    expected = result_of(solve(problem))
    with (
        ForkServer() as fork_server,
        RunFolder.create(problem, Origin(), under=scratch) as folder,
        private_platform(
            folder, fork_server, agents=agents, server="prosody", pace=epoch_seconds * agents
        ) as platform,
    ):
        prosody = next(p for p in psutil.Process().children() if "--config" in p.cmdline())
        asyncio.run(until_all_are_in(folder.path / INVITE, agents))

        def clocks():
            epochs = sum(a.checkpoint.epoch * agents for a in folder.ledger.accounts if a.checkpoint)
            return time.process_time(), cpu_used(prosody), time.monotonic(), epochs, spans(folder)

        before = clocks()
        platform.wait()
        directory, server, wall, epochs, checkpoints = (b - a for a, b in zip(before, clocks(), strict=True))
        result = result_of(folder.ledger)
    assert (result.selected, result.front, result.estimate) == (
        expected.selected,
        expected.front,
        expected.estimate,
    )
    print(
        f"{agents} agents gave the serial answer: {epochs} island epochs, {checkpoints} checkpoints, {wall:.0f} s."
    )
    print(f"A span is about {SPAN_SECONDS} s. All CPU time is counted: leases, rankings and the journal too.")
    print_table(
        ["", "CPU ms per island epoch", "CPU ms per agent per second", "Agents that one core could serve"],
        [
            (
                name,
                f"{1000 * cpu / epochs:.2f}",
                f"{1000 * cpu / wall / agents:.2f}",
                f"{agents * wall / cpu:.0f}",
            )
            for name, cpu in (("Directory", directory), ("Prosody", server))
        ],
    )


def spans(folder):
    return sum(isinstance(e, Found) and isinstance(e.finding, Checkpoint) for e in read_events(folder.path))


async def until_all_are_in(invite, agents):
    async with Client(Invite.read(invite)) as client:
        while sum(bool(a.islands) for a in (await client.ask(Search())).agents) < agents:
            await asyncio.sleep(0.1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["waits", "ring"])
    parser.add_argument("--quick", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        {"waits": waits, "ring": ring}[args.what](Path(name), args.quick)
