"""A span: the epochs of a search between two checkpoints, for the islands that one host holds."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..records import LAG, Brief, Island, Migrant


@dataclass(frozen=True)
class Turn:
    """One epoch of one island, ready for `Work.advance`."""

    brief: Brief
    island: Island
    immigrant: bytes | None


def in_flight(brief: Brief, islands: Iterable[Island]) -> list[Migrant]:
    """The migrants that these islands have sent and their successors, at the same epoch, have not taken in."""
    return [
        Migrant(
            search=brief.search,
            island=(island.index + 1) % brief.islands,
            epoch=island.epoch - age,
            subset=subset,
        )
        for island in islands
        for age, subset in enumerate(reversed(island.emigrants))
    ]


class EpochSpan:
    """Says which islands can go on. Migrants may come late, twice or in any order."""

    def __init__(self, brief: Brief, islands: Iterable[Island], migrants: Iterable[Migrant], until: int):
        self.brief = brief
        self.until = until
        self.islands = {island.index: island for island in islands}
        self._inbox: dict[tuple[int, int], bytes] = {}
        self._busy: set[int] = set()
        for migrant in migrants:
            self.receive(migrant)

    @property
    def over(self) -> bool:
        return all(island.epoch >= self.until for island in self.islands.values())

    def receive(self, migrant: Migrant) -> None:
        if migrant.island in self.islands and migrant.epoch <= self.until:
            self._inbox[migrant.island, migrant.epoch] = migrant.subset

    def awaited(self) -> list[tuple[int, int]]:
        """The `island` and `epoch` of each migrant whose absence holds an island up."""
        needs = (self._needs(island) for island in self._idle())
        return [need for need in needs if need is not None and need not in self._inbox]

    def next_turn(self) -> Turn | None:
        """Claim the next epoch of the island that is furthest behind and can go on."""
        for island in sorted(self._idle(), key=lambda island: (island.epoch, island.index)):
            need = self._needs(island)
            if need is None or need in self._inbox:
                self._busy.add(island.index)
                return Turn(self.brief, island, None if need is None else self._inbox.pop(need))
        return None

    def finish(self, island: Island) -> Migrant:
        """Take back an island that has had its turn. Returns the migrant for its successor's host."""
        self._busy.discard(island.index)
        self.islands[island.index] = island
        return in_flight(self.brief, [island])[0]

    def _idle(self) -> list[Island]:
        return [i for i in self.islands.values() if i.epoch < self.until and i.index not in self._busy]

    def _needs(self, island: Island) -> tuple[int, int] | None:
        sent = island.epoch + 1 - LAG
        return (island.index, sent) if sent >= 1 and self.brief.islands > 1 else None
