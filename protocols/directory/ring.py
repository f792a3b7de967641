"""How a search's islands are dealt round the ring, and how far they go before the next checkpoint."""

from collections.abc import Mapping, Sequence

from ...selection.records import LAG, Brief, Evolve, Island
from ...selection.run.epoch_span import in_flight
from ..wire.contents import SpanShare

SPAN_SECONDS = 1.5  # Of computing, for each host. About what a lost agent costs.
# Hosts wait for each other at the end of a span, while within one, migrants let them drift LAG epochs apart.
# So a span of slow epochs may be this long.
_SLOW_SPAN_SECONDS = 8.0


def width(ring: int, islands: int) -> int:
    """How many searches to keep open, so that an agent which waits in one can work on another."""
    return min(ring + 1, 2 + -(-ring // islands))


def choose_hosts(
    ring: Sequence[str], islands: int, load: Mapping[str, int], before: Sequence[str]
) -> list[str]:
    """At most one host for each island. Those that had the search `before` have it prepared."""
    keenest = sorted(
        ring, key=lambda a: (load[a] > 0 and a not in before, load[a] > 0, a not in before, load[a])
    )
    return sorted(keenest[:islands])


def share_out(task: Evolve, hosts: Sequence[str], until: int, pace: float) -> dict[str, SpanShare]:
    """Neighbours stay together, so one migrant an epoch leaves each host. Searches rotate the uneven shares."""
    brief, count = task.brief, len(hosts)
    holders = tuple(hosts[(i * count // brief.islands + task.search) % count] for i in range(brief.islands))
    migrants = in_flight(brief, task.islands)
    return {
        host: SpanShare(
            brief=brief,
            islands=tuple(island for island in task.islands if holders[island.index] == host),
            migrants=tuple(migrant for migrant in migrants if holders[migrant.island] == host),
            until=until,
            hosts=holders,
            pace=pace / brief.islands,
        )
        for host in hosts
    }


def settled(brief: Brief, islands: Sequence[Island]) -> bool:
    """Whether these are all the search's islands, at one epoch and done, so that their span may end early."""
    return len(islands) == brief.islands and all(i.done and i.epoch == islands[0].epoch for i in islands)


class Stride:
    """The length of the next span, from how long earlier ones took. It never changes the answer."""

    def __init__(self, time_limit: float | None, searches: int):
        self._most = time_limit / searches / 8 if time_limit else float("inf")
        self._epoch_seconds: dict[str, float] = {}
        self.delivery = 0.0  # How long a job last took to reach an agent.

    def measure(self, learner: str, seconds: float, epochs: int) -> None:
        self._epoch_seconds[learner] = max(seconds / epochs, 1e-5)

    def until(self, task: Evolve) -> int:
        start, last = task.islands[0].epoch, task.brief.epochs
        each = self._epoch_seconds.get(task.brief.learner)
        # Search 0 checkpoints at once, so that an interrupted run has something to show.
        if each is None or start == task.search == 0:
            return start + 1
        seconds = max(SPAN_SECONDS, 10 * self.delivery, min(2 * LAG * each, _SLOW_SPAN_SECONDS))
        epochs = max(1, round(min(seconds, self._most) / each))
        return last if start + 1.3 * epochs >= last else start + epochs
