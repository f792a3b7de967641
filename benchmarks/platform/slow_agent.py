"""Three quick agents, beside the same three and a fourth at a quarter of their speed. It needs Prosody.

    python -m benchmarks.platform.slow_agent [--only NAME] [--rounds N]

The pace is simulated, so that four agents fit on two cores: each step is computed, and then held until it has taken
8 times its processor time, or 32 times on the slow agent. A run is timed from its submission to its last finding.
"""

import argparse
import asyncio
import multiprocessing
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.common import print_table
from benchmarks.launching import monitor_address, skerry, write_table
from benchmarks.pairs import in_turn, ratio
from skerry import read_table
from skerry.agents.invite import Invite
from skerry.agents.island import IslandAgent
from skerry.agents.platform.client import Client
from skerry.agents.platform.home import Home
from skerry.agents.platform.submitter import run_on_platform
from skerry.agents.procedure import build
from skerry.agents.step_runner import StepRunner
from skerry.agents.worker import work
from skerry.interfaces.tables.dataframes import to_table
from skerry.protocols.wire import contents as c
from skerry.selection.analysis.result import result_of
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.ledger import Ledger

RUNS = {
    "defaults": Settings(),
    "rings": Settings(learner="nb", evaluations=24_000),
    "one-ring": Settings(learner="nb", evaluations=300_000, outer=0),
}
STRETCHES = {"quick-1": 8, "quick-2": 8, "quick-3": 8, "slow": 32}


class Paced(StepRunner):
    def __init__(self, stretch):
        super().__init__()
        self.stretch = stretch

    def do(self, step):
        began, used = time.monotonic(), time.thread_time()
        made = super().do(step)
        time.sleep(max(0, began + self.stretch * (time.thread_time() - used) - time.monotonic()))
        return made


def be_agent(invite, name):
    service = c.Register("island", (), build())
    work(IslandAgent, Invite.read(invite), name, service, Paced(STRETCHES[name]), lambda text: None)


async def with_slow_agent(invite, present):
    async with Client(Invite.read(invite)) as client:
        while len((await client.ask(c.Search(role="island"))).agents) < len(STRETCHES):
            await asyncio.sleep(0.2)
        await client.ask(c.Control("resume" if present else "pause", "slow"))


def compare(invite, table, name, rounds):
    problem = define_problem(table, RUNS[name])

    def run(agents):
        asyncio.run(with_slow_agent(invite, agents == 4))
        ledger, began = Ledger(problem), time.perf_counter()
        run_on_platform(ledger, invite)
        seconds, result = time.perf_counter() - began, result_of(ledger)
        return seconds, (result.selected, result.front, result.estimate)

    _, answer = run(4)  # Loads the kernels.
    runs = in_turn([3, 4], rounds, run)
    assert all(found == answer for way in runs.values() for _, found in way)
    three, four = ([seconds for seconds, _ in way] for way in runs.values())
    return name, f"{statistics.median(three):.1f}", f"{statistics.median(four):.1f}", ratio(four, three)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=RUNS, action="append")
    parser.add_argument("--rounds", type=int, default=4)
    args = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        monitor_address(scratch, stack.enter_context(skerry(scratch, "serve", "--home", "home")))
        invite = Home(scratch / "home").local_invite
        table = to_table(*read_table(write_table(scratch, 3_000, 60)))
        for name in STRETCHES:
            agent = multiprocessing.get_context("spawn").Process(target=be_agent, args=(invite, name))
            agent.start()
            stack.callback(agent.kill)
        print_table(
            ["Run", "Three quick agents, s", "With a slow one, s", "With / without"],
            (compare(invite, table, name, args.rounds) for name in args.only or RUNS),
        )
