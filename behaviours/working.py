"""What island and filter agents do."""

import asyncio
import time

from ..protocols.wire.acl import Acl
from ..protocols.wire.limits import PATIENCE
from .base import Cyclic, OneShot, Periodic


class Evolve(Cyclic):
    """Takes one step at a time: an epoch of an island, or a whole short task."""

    async def run(self) -> None:
        agent = self.agent
        while (step := agent.core.next_step()) is None:
            agent.stirred.clear()
            await agent.stirred.wait()
        began = time.monotonic()
        try:
            # In a thread, or the directory takes a busy agent for a dead one.
            made = await agent.loop.run_in_executor(agent.thread, agent.runner.do, step)
        except Exception as error:
            agent.core.fail(step, error)
            agent.print_failure(error)
        else:
            if step.pace:
                await asyncio.sleep(began + step.pace - time.monotonic())
            agent.core.finish(step, made, time.monotonic() - began, time.monotonic())
        agent.act()


class Rank(Evolve):
    """A filter agent's steps are rankings."""


class _Errand(OneShot):
    def __init__(self, message: Acl):
        super().__init__()
        self.message = message


class CarryMigrant(_Errand):
    async def run(self) -> None:
        self.agent.post(self.message)


class Register(_Errand):
    async def run(self) -> None:
        self.agent.link.greet(self.message.peer)
        self.agent.post(self.message)


class RenewLease(Periodic):
    """Every second while it works, and less often when it is idle."""

    def __init__(self) -> None:
        super().__init__(period=1.0)
        self._last = 0.0

    async def run(self) -> None:
        agent, now = self.agent, time.monotonic()
        due = agent.core.busy or now - self._last >= PATIENCE - 0.1
        # Whatever is waiting to be sent renews the lease too, and may be an answer that is no longer held.
        if due and agent.core.registered and not agent.outbox.holds_for(agent.core.directory):
            self._last = now
            agent.core.report(agent.doings(), now)
            agent.act()
