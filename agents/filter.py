"""The filter agent. It ranks the features on the training rows of each search that it is asked about."""

from ..behaviours.working import Rank
from .worker import Worker


class FilterAgent(Worker):
    async def setup(self) -> None:
        await super().setup()
        self.add_behaviour(Rank())
