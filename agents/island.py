"""The island agent. It evolves the islands that it is dealt, and sends their migrants round the ring."""

from ..behaviours.working import CarryMigrant, Evolve
from ..protocols.wire.acl import Acl
from ..protocols.wire.contents import Migration
from .worker import Worker


class IslandAgent(Worker):
    async def setup(self) -> None:
        await super().setup()
        self.add_behaviour(Evolve())

    def carry_out(self, instruction: object) -> None:
        if isinstance(instruction, Acl) and isinstance(instruction.content, Migration):
            self.add_behaviour(CarryMigrant(instruction))
        else:
            super().carry_out(instruction)
