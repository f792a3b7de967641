"""The island agent and the filter agent. Each has a process of its own."""

import asyncio
import signal
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ..behaviours.working import CarryMigrant, Evolve, Rank, Register, RenewLease
from ..protocols import contents as c
from ..protocols.acl import Acl, opening
from ..protocols.host import Enrol, Host
from ..selection.errors import InputError
from . import compiling
from .base import Peer
from .bench import Bench
from .invite import Invite


class Worker(Peer):
    core: Host

    def __init__(self, invite: Invite, core: Host, bench: Bench, say: Callable[[str], None]):
        super().__init__(invite, core.address, core, say)
        self.bench = bench
        self.thread = ThreadPoolExecutor(1)
        self.stirred = asyncio.Event()  # There may be a new step to take.

    async def setup(self) -> None:
        await super().setup()
        self.add_behaviour(RenewLease())

    async def live(self) -> None:
        """Until it is told to stop, or gets SIGINT or SIGTERM. Raises whatever else ends it."""
        for number in (signal.SIGINT, signal.SIGTERM):
            self.loop.add_signal_handler(number, self._interrupt, number)
        self.interrupted = False
        async with self:
            error = await self.ended
            self.post(opening(self.core.directory, "deregister", c.Deregister(c.line(str(error or "")))))
        self.thread.shutdown(wait=False)
        self.bench.close()
        if error:
            raise error

    def act(self) -> None:
        super().act()
        self.stirred.set()

    def carry_out(self, instruction: object) -> None:
        match instruction:
            case Enrol(request):
                self.add_behaviour(Register(request))
            case Acl(content=c.Migration()):
                self.add_behaviour(CarryMigrant(instruction))
            case _:
                super().carry_out(instruction)

    def confess(self, error: Exception) -> None:
        """A task failed. The directory is told in a line; where it happened is printed here."""
        if not isinstance(error, InputError) and not self.ended.done():
            traceback.print_exception(error)

    def _interrupt(self, number: int) -> None:
        self.interrupted = number == signal.SIGINT
        self.end()


class IslandAgent(Worker):
    async def setup(self) -> None:
        await super().setup()
        self.add_behaviour(Evolve())


class FilterAgent(Worker):
    async def setup(self) -> None:
        await super().setup()
        self.add_behaviour(Rank())


def work(
    invite: Invite,
    name: str,
    service: c.Register,
    bench: Bench,
    say: Callable[[str], None],
    born_with: str = "",
) -> None:
    """Be an agent, in this process's main thread. The process should then exit without waiting for threads."""

    async def main() -> bool:
        core = Host(f"{invite.account}/{name}", invite.directory, service, born_with)
        agent = (IslandAgent if service.role == "island" else FilterAgent)(invite, core, bench, say)
        await agent.live()
        return agent.interrupted

    compiling.take_turns()
    if asyncio.run(main()):
        raise KeyboardInterrupt
