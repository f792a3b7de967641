"""Keeps one run going with the agents that are there, and takes in what they find.

There is one way to recover. When an agent goes, every deal that it had a part in is recalled. Its task is
still due in the ledger, so it is dealt again under a new number, and answers to the old one are dropped.
"""

from collections.abc import Iterator
from typing import Protocol

from ...selection.errors import InputError
from ...selection.learners import Learner
from ...selection.records import (
    Appraisal,
    Appraise,
    Checkpoint,
    Conclude,
    Evolve,
    Finding,
    Island,
    Outcome,
    Rank,
    Ranking,
    Task,
)
from ...selection.run.ledger import Ledger
from ..checks import islands_misfit, misfit
from ..core import Say
from ..wire import contents as c
from ..wire.acl import Acl, new_conversation
from . import ring as rings
from .dealer import Dealer
from .deals import Deal, Deals
from .registry import Registration, Registry


class RunStore(Protocol):
    """Where a run is kept. `record` may raise OSError."""

    ledger: Ledger

    @property
    def elapsed(self) -> float: ...

    def record(self, finding: Finding) -> bool: ...

    def packed(self) -> bytes: ...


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
        self.deals = Deals(run, numbers, out)
        self.out_of_memory: set[str] = set()  # Agents that have been, in this run.
        self._registry, self._out = registry, out
        self._dealer = Dealer(store.ledger, self.deals, pace)

    def ring(self) -> list[str]:
        return [m.address for m in self._able() if m.service.role == "island" and m.address in self.loaded]

    def manned(self) -> bool:
        """Whether an island agent is in the ring, or on its way there."""
        return any(member.service.role == "island" for member in self._able())

    def plan(self, now: float) -> None:
        """Give out whatever is due and can be taken."""
        self._brief_newcomers(now)
        filters = [m for m in self._able() if m.service.role == "filter" and m.address in self.loaded]
        self._dealer.deal(self.ring(), filters, self.store.elapsed - self.queued, now)

    def hear(self, message: Acl, now: float) -> None:
        sender, deal = message.peer, self.deals.get(message.conversation)
        if deal is None or sender not in deal.jobs:
            return
        match content := message.content:
            case c.Agree():
                deal.asked[sender], stride = now, self._dealer.stride
                if isinstance(deal.task, Evolve):
                    stride.delivery = min(now - deal.dealt, 2 * stride.delivery + 0.2)
                return
            case c.Finished():
                if fault := self._take(deal, sender, content, now):
                    self.bar(sender, f"Its answer was not used: {fault}.")
            case c.Refuse(unknown=True):
                self.release(sender)
            case c.Failure(out_of_memory=True):
                self._spare(sender, deal, content.reason)
            case c.Failure() if not isinstance(deal.task, c.Load):
                label = self._registry.members[sender].label
                failed = RuntimeError(f"{label} failed on search {deal.task.search}. {content.reason}")
                self.error = InputError(content.reason) if content.bad_input else failed
                return
            case c.Refuse() | c.Failure() | c.NotUnderstood():
                self.bar(sender, content.reason)
        if not self.error:
            self.plan(now)

    def release(self, address: str) -> None:
        """The agent has gone, or starts afresh."""
        self.loaded.discard(address)
        for deal in self.deals:
            if address in deal.hosts:
                self.deals.recall(deal)

    def bar(self, address: str, reason: str) -> None:
        loaded = address in self.loaded
        self.release(address)
        self.barred[address] = self._registry.members[address].error = reason
        notice = c.Notice(c.line(f"Left out of run {self.run}. {reason}"))
        self._out += [new_conversation(address, told) for told in (notice, c.Unload(self.run))[: 1 + loaded]]
        self._out.append(Say(f"{self._registry.members[address].label} is left out of the run. {reason}"))

    def close(self) -> None:
        for deal in self.deals:
            self.deals.recall(deal)
        self._out += [new_conversation(address, c.Unload(self.run)) for address in sorted(self.loaded)]

    def _able(self) -> list[Registration]:
        return [member for member in self._registry.active() if member.address not in self.barred]

    def _spare(self, address: str, deal: Deal, reason: str) -> None:
        """Others take over from an agent that is out of memory. The last has a second try: they have freed theirs."""
        last = self.ring() == [address] and address not in self.out_of_memory
        self.out_of_memory.add(address)
        if last:
            self.deals.recall(deal)
        else:
            self.bar(address, reason)

    def _brief_newcomers(self, now: float) -> None:
        problem, load = self.store.ledger.problem, self.deals.load()
        for member in self._able():
            address, service = member.address, member.service
            if address in self.loaded or load[address]:
                continue
            if reason := lacking(service, problem.learner):
                self.bar(address, reason)
            elif not service.version:
                self.loaded.add(address)
            elif service.role == "island" or set(service.offers) & set(problem.filters):
                self.deals.open(task := c.Load(self.blob), (address,), {address: task}, now)

    def _take(self, deal: Deal, sender: str, finished: c.Finished, now: float) -> str | None:
        """Record an answer, or say what is wrong with it."""
        share, result = deal.jobs[sender].task, finished.result
        match share, result:
            case c.Load(), None:
                self.loaded.add(sender)
                self.deals.close(deal)
                return None
            case c.SpanShare() as share, c.Evolved(islands):
                return self._take_islands(deal, sender, share, islands, finished, now)
            case Rank(search=search, filter=name), Ranking() as found if found.filter == name:
                pass
            case Appraise(search=search), Appraisal() as found:
                pass
            case Conclude(search=search), Outcome() as found:
                pass
            case _:
                return "it answers another task"
        fault = "it is about another search" if found.search != search else misfit(self.store.ledger, found)
        if not fault:
            assert isinstance(deal.task, Task)
            self._dealer.timed(deal.task, sender, finished.seconds, now)
            self._record(deal, found)
        return fault

    def _take_islands(
        self,
        deal: Deal,
        sender: str,
        share: c.SpanShare,
        islands: tuple[Island, ...],
        finished: c.Finished,
        now: float,
    ) -> str | None:
        start, end = share.islands[0].epoch, share.until
        if rings.settled(share.brief, islands) and start < islands[0].epoch < end:
            end = islands[0].epoch
        if fault := islands_misfit(share.brief, islands, (i.index for i in share.islands), end):
            return fault
        del deal.jobs[sender]
        deal.islands += islands
        deal.seconds = max(deal.seconds, finished.seconds)
        self._dealer.timed_share(deal, sender, finished, end - start, now)
        if not deal.jobs:
            whole = tuple(sorted(deal.islands, key=lambda island: island.index))
            self._record(deal, Checkpoint(search=share.search, islands=whole))
        return None

    def _record(self, deal: Deal, finding: Finding) -> None:
        self.deals.close(deal)
        if not deal.needed:
            return
        # An agent cannot drop a task halfway. So another's copy is not recalled, and shows it to be busy.
        for other, task in self.deals.needed():
            other.needed = task is not deal.task
        try:
            self.store.record(finding)
        except Exception as error:  # A full disk, most likely. It ends this run and not the directory.
            self.error = error


def lacking(service: c.Register, learner: Learner) -> str | None:
    """Why an agent cannot work with a learner. Nothing that the wire names is ever imported."""
    if service.role == "island" and not set(learner.imports) <= set(service.offers):
        return f"The run's learner is {learner.name}. Start the agent with --learner {learner.name}."
    return None
