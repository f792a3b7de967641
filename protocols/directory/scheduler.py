"""Deals the tasks of one run to the agents that are there, and takes in what they find.

There is one way to recover. When an agent goes, every deal that it had a part in is recalled. Its task is
still due in the ledger, so it is dealt again under a new number, and answers to the old one are dropped.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from ...selection.errors import InputError
from ...selection.learners import Learner
from ...selection.records import (
    Checkpoint,
    Conclude,
    Evolve,
    Finding,
    Island,
    Outcome,
    Race,
    Rank,
    Ranking,
    Task,
    Trial,
)
from ...selection.run.ledger import Ledger
from ..checks import islands_misfit, misfit
from ..core import Say
from ..wire import contents as c
from ..wire.acl import Acl, name_of, opening
from ..wire.limits import PATIENCE
from . import ring as rings
from .registry import Registration, Registry

_FILTER_DEPTH = 2  # Jobs at once, so that a filter agent's next is there when it ends one.


class RunStore(Protocol):
    """Where a run is kept. `record` may raise OSError."""

    ledger: Ledger

    @property
    def elapsed(self) -> float: ...

    def record(self, finding: Finding) -> bool: ...

    def packed(self) -> bytes: ...


@dataclass
class Deal:
    number: int
    task: Task | c.Load
    hosts: tuple[str, ...]
    dealt: float
    jobs: dict[str, c.Job] = field(default_factory=dict)  # Those not yet answered.
    asked: dict[str, float] = field(default_factory=dict)
    islands: list[Island] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def conversation(self) -> str:
        return f"deal-{self.number}"


class Scheduler:
    def __init__(
        self,
        run: str,
        store: RunStore,
        blob: c.Blob,
        registry: Registry,
        numbers: Iterator[int],
        out: list[object],
        pace: float = 0.0,
    ):
        self.run, self.store, self.blob = run, store, blob
        self.error: Exception | None = None
        self.barred: dict[str, str] = {}  # Agents that get no part in this run, and why.
        self.loaded: set[str] = set()
        self.queued = 0.0  # Seconds that do not count against a time limit.
        self._registry, self._numbers, self._out, self._pace = registry, numbers, out, pace
        self._deals: dict[str, Deal] = {}  # By conversation.
        self._hosts: dict[int, tuple[str, ...]] = {}  # Of each search's last span.
        self._searches: tuple[int, ...] = ()
        problem = store.ledger.problem
        self._stride = rings.Stride(problem.settings.time_limit, problem.searches)
        self._islands = problem.settings.islands or 4  # In a search, until one has been dealt.

    def ring(self) -> list[str]:
        return [m.address for m in self._able() if m.service.role == "island" and m.address in self.loaded]

    def manned(self) -> bool:
        """Whether an island agent is in the ring, or on its way there."""
        return any(member.service.role == "island" for member in self._able())

    def jobs_of(self, address: str) -> list[c.Job]:
        return [deal.jobs[address] for deal in self._deals.values() if address in deal.jobs]

    def plan(self, now: float) -> None:
        """Give out whatever is due and can be taken."""
        self._brief_newcomers(now)
        ring = self.ring()
        width, elapsed = rings.width(len(ring), self._islands), self.store.elapsed - self.queued
        due = self.store.ledger.due(width, elapsed) if ring else []
        self._searches = tuple(dict.fromkeys(task.search for task in due))
        self._deal_out(due, ring, now)
        load = self._load()
        if any(not load[address] for address in ring):
            for deal in list(self._deals.values()):
                if isinstance(deal.task, Evolve) and len(deal.hosts) < min(
                    len(ring), deal.task.brief.islands
                ):
                    self._recall(deal)
                    self._deal_span(deal.task, ring, now)

    def hear(self, message: Acl, now: float) -> None:
        sender, deal = message.peer, self._deals.get(message.conversation)
        if deal is None or sender not in deal.jobs:
            return
        match content := message.content:
            case c.Agree():
                deal.asked[sender] = now
                if isinstance(deal.task, Evolve):
                    self._stride.delivery = min(now - deal.dealt, 2 * self._stride.delivery + 0.2)
                return
            case c.Finished():
                if fault := self._take(deal, sender, content):
                    self.bar(sender, f"Its answer was not used: {fault}.")
            case c.Refuse(unknown=True):
                self.release(sender)
            case c.Failure() if not isinstance(deal.task, c.Load):
                self._registry.members[sender].error = content.reason
                failed = RuntimeError(
                    f"{name_of(sender)} failed on search {deal.task.search}. {content.reason}"
                )
                self.error = InputError(content.reason) if content.bad_input else failed
                return
            case c.Refuse() | c.Failure() | c.NotUnderstood():
                self.bar(sender, content.reason)
        if not self.error:
            self.plan(now)

    def reconcile(self, address: str, holding: tuple[int, ...], now: float) -> None:
        """Ask again for a job that an agent is not holding: the job was lost, or else its answer."""
        for deal in self._deals.values():
            if address in deal.jobs and deal.number not in holding and now >= deal.asked[address] + PATIENCE:
                self._ask(deal, address, now)

    def release(self, address: str) -> None:
        """The agent has gone, or starts afresh."""
        self.loaded.discard(address)
        for deal in list(self._deals.values()):
            if address in deal.hosts:
                self._recall(deal)

    def bar(self, address: str, reason: str) -> None:
        self.release(address)
        self.barred[address] = self._registry.members[address].error = reason
        self._out.append(
            opening(address, self.run, c.Notice(c.line(f"Left out of run {self.run}. {reason}")))
        )
        self._out.append(Say(f"{name_of(address)} is left out of the run. {reason}"))

    def close(self) -> None:
        for deal in list(self._deals.values()):
            self._recall(deal)
        self._out += [opening(address, self.run, c.Unload(self.run)) for address in sorted(self.loaded)]

    def _able(self) -> list[Registration]:
        return [member for member in self._registry.active() if member.address not in self.barred]

    def _load(self) -> Counter[str]:
        return Counter(address for deal in self._deals.values() for address in deal.jobs)

    def _brief_newcomers(self, now: float) -> None:
        problem, load = self.store.ledger.problem, self._load()
        for member in self._able():
            address, service = member.address, member.service
            if address in self.loaded or load[address]:
                continue
            if reason := lacking(service, problem.learner):
                self.bar(address, reason)
            elif not service.version:
                self.loaded.add(address)
            elif service.role == "island" or set(service.offers) & set(problem.filters):
                self._deal(c.Load(self.blob), address, now)

    def _deal_out(self, due: list[Task], ring: list[str], now: float) -> None:
        tasks = [deal.task for deal in self._deals.values() if not isinstance(deal.task, c.Load)]
        keys = {task.key for task in tasks}
        evolving = {task.search for task in tasks if isinstance(task, Evolve)}
        fresh = [task for task in due if task.key not in keys and task.search not in evolving]
        # Ranks last, as an island agent takes one from a busy filter agent only if it has nothing else.
        for task in sorted(fresh, key=lambda task: isinstance(task, Rank)):
            if isinstance(task, Evolve):
                self._deal_span(task, ring, now)
            elif taker := self._taker(task, ring):
                self._deal(task, taker, now)

    def _taker(self, task: Rank | Race | Conclude, ring: list[str]) -> str | None:
        load = self._load()
        if isinstance(task, Rank):
            filters = [
                m.address
                for m in self._able()
                if m.service.role == "filter" and task.filter in m.service.offers and m.address in self.loaded
            ]
            if filters:
                free = [a for a in filters if load[a] < _FILTER_DEPTH] or [a for a in ring if not load[a]]
                return min(free, key=load.__getitem__, default=None)
        taken = {a for deal in self._deals.values() if not isinstance(deal.task, Evolve) for a in deal.jobs}
        prepared = self._hosts.get(task.search, ())
        free = [address for address in ring if address not in taken]
        return min(free, key=lambda address: (address not in prepared, load[address]), default=None)

    def _deal(self, task: c.Load | Rank | Race | Conclude, address: str, now: float) -> None:
        self._open(Deal(next(self._numbers), task, (address,), now), {address: task}, now)

    def _deal_span(self, task: Evolve, ring: list[str], now: float) -> None:
        self._islands = task.brief.islands
        hosts = rings.choose_hosts(ring, self._islands, self._load(), self._hosts.get(task.search, ()))
        self._hosts[task.search] = tuple(hosts)
        shares = rings.share_out(task, hosts, self._stride.until(task), self._pace)
        self._open(Deal(next(self._numbers), task, tuple(hosts), now), dict(shares), now)

    def _open(self, deal: Deal, shares: dict[str, c.Share], now: float) -> None:
        self._deals[deal.conversation] = deal
        for address, share in shares.items():
            oldest = next(other.number for other in self._deals.values() if address in other.hosts)
            deal.jobs[address] = c.Job(deal.number, self.run, share, oldest, self._searches)
            self._ask(deal, address, now)

    def _ask(self, deal: Deal, address: str, now: float) -> None:
        deal.asked[address] = now
        self._out.append(opening(address, deal.conversation, deal.jobs[address]))

    def _recall(self, deal: Deal) -> None:
        del self._deals[deal.conversation]
        self._out += [opening(address, deal.conversation, c.Recall(deal.number)) for address in deal.jobs]

    def _take(self, deal: Deal, sender: str, finished: c.Finished) -> str | None:
        """Record an answer, or say what is wrong with it."""
        share, result = deal.jobs[sender].task, finished.result
        match share, result:
            case c.Load(), None:
                self.loaded.add(sender)
                del self._deals[deal.conversation]
                return None
            case c.SpanShare() as share, c.Evolved(islands):
                return self._take_islands(deal, sender, share, islands, finished.seconds)
            case Rank(search=search, filter=name), Ranking() as found if found.filter == name:
                pass
            case Race(search=search) as race, Trial() as found if (found.learner, found.heat) == (
                race.brief.learner,
                race.heat,
            ):
                pass
            case Conclude(search=search), Outcome() as found:
                pass
            case _:
                return "it answers another task"
        fault = "it is about another search" if found.search != search else misfit(self.store.ledger, found)
        if not fault:
            self._record(deal, found)
        return fault

    def _take_islands(
        self, deal: Deal, sender: str, share: c.SpanShare, islands: tuple[Island, ...], seconds: float
    ) -> str | None:
        start, end = share.islands[0].epoch, share.until
        if rings.settled(share.brief, islands) and start < islands[0].epoch < end:
            end = islands[0].epoch
        if fault := islands_misfit(share.brief, islands, (i.index for i in share.islands), end):
            return fault
        del deal.jobs[sender]
        deal.islands += islands
        deal.seconds = max(deal.seconds, seconds)
        if not deal.jobs:
            self._stride.measure(share.brief.learner, deal.seconds, end - start)
            whole = tuple(sorted(deal.islands, key=lambda island: island.index))
            self._record(deal, Checkpoint(search=share.search, islands=whole))
        return None

    def _record(self, deal: Deal, finding: Finding) -> None:
        del self._deals[deal.conversation]
        try:
            self.store.record(finding)
        except Exception as error:  # A full disk, most likely. It ends this run and not the directory.
            self.error = error


def lacking(service: c.Register, learner: Learner) -> str | None:
    """Why an agent cannot work with a learner. Nothing that the wire names is ever imported."""
    if service.role == "island" and not set(learner.imports) <= set(service.offers):
        return f"The run's learner is {learner.name}. Start the agent with --learner {learner.name}."
    return None
