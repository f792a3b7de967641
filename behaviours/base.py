"""SPADE's behaviours, changed so that a crash ends the agent. SPADE itself would log it and go on without."""

import asyncio
import time

from .stack import CyclicBehaviour, Message, OneShotBehaviour, PeriodicBehaviour


class _Loud(CyclicBehaviour):
    def match(self, message: Message) -> bool:
        """Only `Converse` has a mailbox."""
        return False

    async def _run(self) -> None:
        try:
            await self.run()
        except Exception as error:
            self.kill()
            self.agent.crash(type(self).__name__, error)


class Cyclic(_Loud):
    pass


class OneShot(_Loud, OneShotBehaviour):
    pass


class Periodic(_Loud, PeriodicBehaviour):
    """By the monotonic clock. SPADE waits by local time, so it would sleep through an hour when summer time ends."""

    async def _run(self) -> None:
        due = time.monotonic() + self.period.total_seconds()
        await super()._run()
        await asyncio.sleep(due - time.monotonic())
