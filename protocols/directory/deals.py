"""The tasks that are out with agents, each in a conversation of its own."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ...selection.records import Evolve, Island, Task
from ..wire import contents as c
from ..wire.acl import opening
from ..wire.limits import PATIENCE


@dataclass
class Deal:
    number: int
    task: Task | c.Load
    hosts: tuple[str, ...]  # Of a span, the host of each island.
    dealt: float
    begun: float  # As far as can be told: until then its agent had spans that came first.
    needed: bool = True  # If not, only the time that it takes is wanted.
    jobs: dict[str, c.Job] = field(default_factory=dict)  # Those not yet answered.
    asked: dict[str, float] = field(default_factory=dict)
    islands: list[Island] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def conversation(self) -> str:
        return f"deal-{self.number}"


class Deals:
    def __init__(self, run: str, numbers: Iterator[int], out: list[object]):
        self.searches: tuple[int, ...] = ()  # Those that agents should keep prepared.
        self._run, self._numbers, self._out = run, numbers, out
        self._open: dict[str, Deal] = {}  # By conversation, oldest first.

    def __iter__(self) -> Iterator[Deal]:
        return iter(list(self._open.values()))

    def get(self, conversation: str) -> Deal | None:
        return self._open.get(conversation)

    def needed(self) -> list[tuple[Deal, Task]]:
        return [(deal, deal.task) for deal in self if deal.needed and not isinstance(deal.task, c.Load)]

    def jobs_of(self, address: str) -> list[c.Job]:
        return [deal.jobs[address] for deal in self if address in deal.jobs]

    def load(self) -> Counter[str]:
        return Counter(address for deal in self for address in deal.jobs)

    def occupied(self) -> set[str]:
        """The agents that have a task which they cannot set aside, as they can a span between its epochs."""
        return {address for deal in self if not isinstance(deal.task, Evolve) for address in deal.jobs}

    def note_waits(self, now: float) -> None:
        """An agent takes its earliest search first, so a task of a later one may not have begun."""
        earliest: dict[str, int] = {}
        for deal, task in self.needed():
            for address in deal.jobs if isinstance(task, Evolve) else ():
                earliest[address] = min(task.search, earliest.get(address, task.search))
        for deal, task in self.needed():
            if earliest.get(deal.hosts[0], task.search) < task.search:
                deal.begun = now

    def open(
        self, task: Task | c.Load, hosts: tuple[str, ...], shares: Mapping[str, c.Share], now: float
    ) -> Deal:
        deal = Deal(next(self._numbers), task, hosts, now, now)
        self._open[deal.conversation] = deal
        for address, share in shares.items():
            oldest = next(other.number for other in self if address in other.hosts)
            deal.jobs[address] = c.Job(deal.number, self._run, share, oldest, self.searches)
            self._ask(deal, address, now)
        return deal

    def reconcile(self, address: str, holding: tuple[int, ...], now: float) -> None:
        """Ask again for a job that an agent is not holding: the job was lost, or else its answer."""
        for deal in self:
            if address in deal.jobs and deal.number not in holding and now >= deal.asked[address] + PATIENCE:
                self._ask(deal, address, now)

    def close(self, deal: Deal) -> None:
        del self._open[deal.conversation]

    def recall(self, deal: Deal) -> None:
        self.close(deal)
        self._out += [opening(address, deal.conversation, c.Recall(deal.number)) for address in deal.jobs]

    def _ask(self, deal: Deal, address: str, now: float) -> None:
        deal.asked[address] = now
        self._out.append(opening(address, deal.conversation, deal.jobs[address]))
