"""A platform for one run: its own server, on loopback, and its own agents. All of it ends with the block."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, closing, contextmanager

from ...prosody import launcher
from ...prosody.site import DOMAIN, Site
from ...prosody.tether import Tether
from ...protocols.directory.runs import Close
from ..directory import DirectoryAgent, run_id
from ..invite import DIRECTORY, invite_to, join_line
from ..launch.background import Background
from ..launch.fork_server import ForkServer
from ..launch.own_agents import OwnAgents
from ..run_folder import INVITE, PROBLEM, SCRATCH, RunFolder
from .view import Page, View

_AGENTS = "agents"


class _Directory(DirectoryAgent):
    standing = False
    finished: threading.Event

    def add_island(self) -> str:
        assert self.folder
        return self.start_agent("island", self.folder.problem.learner.imports)

    def carry_out(self, instruction: object) -> None:
        if not isinstance(instruction, Close):
            super().carry_out(instruction)
        elif instruction.run.state == "complete":
            self.finished.set()
        else:
            self.end(instruction.run.error or RuntimeError("The run was cancelled."))


class Platform:
    def __init__(self, folder: RunFolder, server: str):
        self.server = launcher.choose(server)
        self.join_line = join_line(folder.path / INVITE, folder.problem.learner.imports)
        self.url: str | None = None
        self.ready, self.finished = threading.Event(), threading.Event()
        self.background: Background

    def wait(self, watch: Callable[[], None] | None = None) -> None:
        """Until the ledger is finished. Raises whatever ends the run before that."""
        self.background.wait(self.finished, watch)


@contextmanager
def private_platform(
    folder: RunFolder,
    fork_server: ForkServer,
    *,
    agents: int,
    server: str = "auto",
    page: Page | None = None,
    say: Callable[[str], None] = lambda text: None,
    pace: float = 0.0,
) -> Iterator[Platform]:
    """`pace` is the least time that an epoch takes on one agent, for demonstrations."""
    platform, invite_path, scratch = Platform(folder, server), folder.path / INVITE, folder.path / SCRATCH

    async def main() -> None:
        site, host = Site(scratch), launcher.LOOPBACK
        port = launcher.free_port(host)
        invite_to(site, _AGENTS, host, port, one_run=True).write(invite_path)
        own = invite_to(site, DIRECTORY, host, port, one_run=True)
        account, path = f"{_AGENTS}@{DOMAIN}", folder.path.resolve()
        directory = _Directory(own, lambda asking: asking == account, say, pace)
        directory.own = OwnAgents(fork_server, account, path / INVITE, path / PROBLEM)
        directory.finished, directory.join_line = platform.finished, platform.join_line
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(
                launcher.running(platform.server, site, host, port, directory.say)
            )
            await stack.enter_async_context(directory)
            stack.callback(directory.dismiss, "The run is over.")
            directory.take_up(folder, run_id())
            if not folder.ledger.finished:
                for _ in range(agents):
                    directory.add_island()
                for name in folder.problem.filters if agents else ():
                    directory.start_agent("filter", (name,))
            if page:
                platform.url = await stack.enter_async_context(page(View(directory)))
            platform.ready.set()
            await directory.until_ended()

    with closing(Tether(scratch, invite_path)), closing(fork_server), Background(main) as platform.background:
        platform.background.wait(platform.ready)
        yield platform
