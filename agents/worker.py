"""What island agents and filter agents share. Each has a process of its own."""

import asyncio
import signal
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from ..behaviours.working import Register, RenewLease
from ..protocols.wire import contents as c
from ..protocols.wire.acl import new_conversation
from ..protocols.worker import Enrol, WorkerCore
from ..selection.errors import InputError
from .base import Peer
from .invite import Invite
from .step_runner import StepRunner


class Worker(Peer):
    core: WorkerCore

    def __init__(self, invite: Invite, core: WorkerCore, runner: StepRunner, say: Callable[[str], None]):
        super().__init__(invite, core.address, core, say)
        self.runner = runner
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
            self.post(new_conversation(self.core.directory, c.Deregister(c.line(str(error or "")))))
        self.thread.shutdown(wait=False)
        self.runner.close()
        if error:
            raise error

    def act(self) -> None:
        super().act()
        self.stirred.set()

    def carry_out(self, instruction: object) -> None:
        if isinstance(instruction, Enrol):
            self.add_behaviour(Register(instruction.request))
        else:
            super().carry_out(instruction)

    def print_failure(self, error: Exception) -> None:
        """A task failed. The directory is told in a line; where it happened is printed here."""
        if not isinstance(error, InputError | MemoryError) and not self.ended.done():
            traceback.print_exception(error)

    def _interrupt(self, number: int) -> None:
        self.interrupted = number == signal.SIGINT
        self.end()


def work(
    kind: type[Worker],
    invite: Invite,
    name: str,
    service: c.Register,
    runner: StepRunner,
    say: Callable[[str], None],
    born_with: str = "",
) -> None:
    """Be an agent, in this process's main thread. The process should then exit without waiting for threads."""

    async def main() -> bool:
        core = WorkerCore(f"{invite.account}/{name}", invite.directory, service, born_with, runner.shelf.has)
        agent = kind(invite, core, runner, say)
        await agent.live()
        return agent.interrupted

    if asyncio.run(main()):
        raise KeyboardInterrupt
