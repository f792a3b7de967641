"""How quick each agent is, from the times of its tasks beside other agents' times for the same kind of task.

The searches of a run have nearly the same rows, so one kind of task costs much the same in each.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median, median_low

from ...selection.records import Appraise, Conclude, Rank
from ...selection.searches.ring import SEEDING

_ALIKE = 1.4  # Agents within this factor of the quickest count as its equals: less may be noise.
_EVIDENCE = 0.02  # Seconds of compared work before an agent's speed is believed.
_OF_AN_AGENT, _OF_A_KIND = 16, 8  # The latest timings that are kept.
_FADING = 0.85  # A timing's weight, against that of the next.
_FIRST_WEIGHT = 0.2
_ENOUGH = 6  # Timings after which a speed is no longer a first impression.
_FRESH_SECONDS = 20.0


def kind_of(task: Rank | Conclude | Appraise) -> str:
    if isinstance(task, Conclude):  # The search on all rows has no outer fold to test on.
        return f"conclude/{bool(task.search)}"
    return task.key.partition("/")[2]


def kind_of_turns(learners: Sequence[str], first: int, until: int) -> str:
    """Turns cost alike only if their islands have the same learners, and their epochs do the same things.

    Each epoch of seeding has a job of its own. Later ones are quicker, as more of their subsets were scored before.
    """
    seeding = f"{first}-{min(until, SEEDING + 1)}" if first < SEEDING else first.bit_length()
    return f"evolve/{'+'.join(sorted(set(learners)))}/{seeding}"


@dataclass(frozen=True)
class _Timing:
    address: str
    kind: str
    first: (
        bool  # An agent's first of a kind includes loading its kernels, so it is compared with other firsts.
    )
    seconds: float
    each: float  # The seconds of one unit.


class Speeds:
    def __init__(self) -> None:
        self._timed: dict[
            str, float
        ] = {}  # When each agent last was, unless there is cause to do it again at once.
        self._factors: dict[
            str, float
        ] = {}  # Of the time that a task takes. Only their ratios have a meaning.
        self._done: set[tuple[str, str]] = set()
        self._by_agent: dict[str, deque[_Timing]] = defaultdict(lambda: deque(maxlen=_OF_AN_AGENT))
        self._by_kind: dict[tuple[str, bool], deque[_Timing]] = defaultdict(lambda: deque(maxlen=_OF_A_KIND))

    def knows(self, address: str) -> bool:
        return address in self._factors

    def is_sure_of(self, address: str) -> bool:
        return self.knows(address) and len(self._by_agent[address]) >= _ENOUGH

    def is_fresh(self, address: str, now: float) -> bool:
        return self.is_sure_of(address) and now < self._timed.get(address, -math.inf) + _FRESH_SECONDS

    def has_done(self, address: str, kind: str) -> bool:
        return (address, kind) in self._done

    def measure(self, address: str, kind: str, seconds: float, now: float, units: int = 1) -> None:
        timing = _Timing(address, kind, not self.has_done(address, kind), seconds, seconds / units)
        self._done.add((address, kind))
        self._timed[address] = now
        if seconds <= 0:
            return
        peers = self._by_kind[kind, timing.first]
        peers.append(timing)
        self._by_agent[address].append(timing)
        for each in (address, *(peer.address for peer in peers if not self.knows(peer.address))):
            self._fit(each)

    def suspect(self, address: str, slowness: float) -> None:
        """Take an agent to be this slow, until it is next timed."""
        self._factors[address] = slowness * min(self._factors.values(), default=1.0)
        self._timed.pop(address, None)

    def slowness(self, addresses: Iterable[str]) -> dict[str, float]:
        """How many times as long as the quickest of these each takes. One not yet known counts as quick."""
        factors = {address: self._factors.get(address, 0.0) for address in addresses}
        known = [factor for factor in factors.values() if factor] or [1.0]
        # The very quickest of many was also lucky. So move to the middle of those that are like it.
        quickest = min(known)
        for _ in range(3):
            quickest = median_low(factor for factor in known if factor <= _ALIKE * quickest)
        return {a: factor / quickest if factor > _ALIKE * quickest else 1.0 for a, factor in factors.items()}

    def expected(self, address: str, kind: str) -> float | None:
        """The seconds that a task will take an agent, if any of its kind has been done."""
        first = not self.has_done(address, kind)
        timings = self._by_kind[kind, first] or self._by_kind[kind, not first]
        usual = min(self._factors.values(), default=1.0)
        costs = [timing.each / self._factors.get(timing.address, usual) for timing in timings]
        return median(costs) * self._factors.get(address, usual) if costs else None

    def _fit(self, address: str) -> None:
        """The weighted median of its ratios to agents that are known or, while none is, to any other."""
        ratios, evidence, latest = [], 0.0, math.inf
        for age, own in enumerate(reversed(self._by_agent[address])):
            costs = [
                other.each / self._factors.get(other.address, 1.0)
                for other in self._by_kind[own.kind, own.first]
                if other.address != address and (self.knows(other.address) or not self._factors)
            ]
            if costs:
                ratio = own.each / median(costs)
                # By the work done and not by the time taken, or an agent's worst moments would count most.
                weight = min(own.seconds / math.sqrt(ratio), 1.0) * (_FIRST_WEIGHT if own.first else 1.0)
                ratios.append((ratio, weight * _FADING**age))
                evidence, latest = evidence + weight, latest if age else ratio
        if evidence >= _EVIDENCE:
            self._factors[address] = _weighted_median(ratios)
            if _ALIKE * latest < self._factors[address]:
                self._timed.pop(address, None)


def _weighted_median(weighted: list[tuple[float, float]]) -> float:
    left = sum(weight for _, weight in weighted) / 2
    return next(value for value, weight in sorted(weighted) if (left := left - weight) <= 0)
