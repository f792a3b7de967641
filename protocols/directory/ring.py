"""How a search's islands are dealt round the ring, and how far they go before the next checkpoint."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence

from ...selection.records import LAG, Brief, Evolve, Island
from ...selection.run.epoch_span import in_flight
from ...selection.searches.ring import SEEDING
from ..wire.contents import SpanShare

SPAN_SECONDS = 1.5  # Of computing, for each host. About what a lost agent costs.
# Hosts wait for each other at the end of a span, while within one, migrants let them drift LAG epochs apart.
# So a span of slow epochs may be this long.
_SLOW_SPAN_SECONDS = 8.0
_TRIAL_SECONDS = 0.3


def epoch_time(hosts: Sequence[str], slowness: Mapping[str, float]) -> float:
    """With these hosts of the islands, in units of one island on the quickest agent. The slowest sets the pace."""
    return max(count * slowness.get(host, 1.0) for host, count in Counter(hosts).items())


def keeping_pace(slowness: Mapping[str, float], islands: int) -> dict[str, float]:
    """The agents that can hold an island without making the epochs longer than they need be."""
    best = epoch_time(_apportion(list(slowness), slowness, islands), slowness)
    return {address: factor for address, factor in slowness.items() if factor <= best}


def choose_hosts(
    slowness: Mapping[str, float], task: Evolve, load: Mapping[str, int], before: Sequence[str]
) -> tuple[str, ...]:
    """The host of each island. Those that had the search `before` have it prepared.

    Neighbours stay together, so one migrant an epoch leaves each host. Searches rotate the uneven shares.
    """
    keenest = sorted(
        slowness, key=lambda a: (load[a] > 0 and a not in before, load[a] > 0, a not in before, load[a])
    )
    chosen = sorted(set(_apportion(keenest, slowness, task.brief.islands)))
    turn = task.search % len(chosen)
    return tuple(sorted(_apportion(chosen[turn:] + chosen[:turn], slowness, task.brief.islands)))


def choose_one_host(
    slowness: Mapping[str, float], task: Evolve, load: Mapping[str, int], before: Sequence[str]
) -> tuple[str, ...]:
    """All the islands on one agent, which then prepares the search once and waits for no migrant."""
    host = min(slowness, key=lambda a: (slowness[a], load[a] > 0, a not in before, load[a]))
    return (host,) * task.brief.islands


def _apportion(agents: Sequence[str], slowness: Mapping[str, float], islands: int) -> list[str]:
    """Each island goes to the agent that would be done with it soonest: at a tie, one with fewer, or the first."""
    places = sorted((slowness[agent], 1, order) for order, agent in enumerate(agents))
    hosts = []
    for _ in range(islands):
        _, held, order = places[0]
        hosts.append(agents[order])
        heapq.heapreplace(places, ((held + 1) * slowness[agents[order]], held + 1, order))
    return hosts


def share_out(task: Evolve, holders: tuple[str, ...], until: int, pace: float) -> dict[str, SpanShare]:
    brief = task.brief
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
        for host in dict.fromkeys(holders)
    }


def settled(brief: Brief, islands: Sequence[Island]) -> bool:
    """Whether these are all the search's islands, at one epoch and done, so that their span may end early."""
    return len(islands) == brief.islands and all(i.done and i.epoch == islands[0].epoch for i in islands)


class Stride:
    """The length of the next span, from how long earlier ones took. It never changes the answer."""

    def __init__(self, time_limit: float | None, searches: int):
        self._most = time_limit / searches / 8 if time_limit else float("inf")
        self._epoch_seconds: dict[
            bool, float
        ] = {}  # By whether the span began among the costly first epochs.
        self.delivery = 0.0  # How long a job last took to reach an agent.

    def measure(self, task: Evolve, seconds: float, epochs: int) -> None:
        """`seconds` is for one island on the quickest agent."""
        self._epoch_seconds[task.islands[0].epoch < SEEDING] = max(seconds / epochs, 1e-5)

    def epoch_seconds(self, task: Evolve, epoch_time: float) -> float:
        """0 until one has been measured."""
        seeding = self._epoch_seconds.get(True, 0.0)
        return self._epoch_seconds.get(task.islands[0].epoch < SEEDING, seeding) * epoch_time

    def until(self, task: Evolve, epoch_time: float, alone: bool, tried: bool) -> int:
        """A host that is `alone` waits for nobody. Until all have been well `tried`, one of them may be slow."""
        start, last = task.islands[0].epoch, task.brief.epochs
        each = self.epoch_seconds(task, epoch_time)
        # Search 0 checkpoints at once, so that an interrupted run has something to show.
        if not each or start == task.search == 0:
            return start + 1
        shared = max(SPAN_SECONDS, min(2 * LAG * each, _SLOW_SPAN_SECONDS)) if tried else _TRIAL_SECONDS
        seconds = max(SPAN_SECONDS if alone else shared, 10 * self.delivery)
        epochs = max(1, round(min(seconds, self._most) / each))
        return last if start + 1.3 * epochs >= last else start + epochs
