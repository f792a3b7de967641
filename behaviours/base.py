"""SPADE's behaviours, changed so that a crash ends the agent. SPADE itself would log it and go on without."""

from .stack import CyclicBehaviour, Message, OneShotBehaviour, PeriodicBehaviour


class _Loud(CyclicBehaviour):
    def match(self, message: Message) -> bool:
        """Only `Converse` has a mailbox."""
        return False

    async def _run(self) -> None:
        try:
            await super()._run()
        except Exception as error:
            self.kill()
            self.agent.crash(type(self).__name__, error)


class Cyclic(_Loud):
    pass


class OneShot(_Loud, OneShotBehaviour):
    pass


class Periodic(_Loud, PeriodicBehaviour):
    pass
