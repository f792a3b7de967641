"""Who gets which task, by measured speed. It changes when the answer comes, and never what it is.

While there is a search for every quick agent, each search stays on one agent. The last ones are shared round the ring.
Quick agents take the earliest searches and slow ones the latest, which nothing waits for yet. An agent that has
nothing to do takes over a span that it would speed up, or does the task of a slower agent too: the first answer counts.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ...selection.records import LAG, Appraise, Conclude, Evolve, Rank, Task
from ...selection.run.ledger import Ledger
from ..wire.contents import Finished, Load, SpanShare
from . import ring as rings
from .deals import Deal, Deals
from .registry import Registration
from .speeds import Speeds, kind_of, kind_of_turns

_FILTER_DEPTH = 2  # Jobs at once, so that a filter agent's next is there when it ends one.
_SHORT_SECONDS = 1.0  # The longest task that is done again only to time an agent.
_HUNG_SECONDS = 30.0  # An agent that ends nothing for so long, and ten times as long as planned, may hang.
_WATCHED_SEARCHES = 2  # Open at once in a demonstration, so that each can be followed.


def _overdue(spent: float, expected: float) -> bool:
    return spent > 2.5 * expected + 1.0


class Dealer:
    def __init__(self, ledger: Ledger, deals: Deals, pace: float):
        problem = ledger.problem
        self.stride = rings.Stride(problem.settings.time_limit, problem.searches)
        self._ledger, self._deals, self._pace = ledger, deals, pace
        self._speeds = Speeds()
        self._hosts: dict[int, tuple[str, ...]] = {}  # Of each search's last span.
        self._first_spans: dict[tuple[str, int], int] = {}  # The deal, by agent and search.
        self._prepared: set[tuple[str, int]] = set()  # Agents, and the searches that they have evolved.
        self._short: dict[str, tuple[Task, str]] = {}  # A short task of each kind, and who last did it.
        self._answered: dict[str, float] = {}  # When each agent last ended a job.
        self._hung = Counter[str]()  # How often each span was taken back for seeming to hang.
        self._ring: dict[str, float] = {}  # Each island agent's slowness.
        self._main = 0  # How many of the open searches are for the quick agents.

    def deal(self, ring: Sequence[str], filters: Sequence[Registration], elapsed: float, now: float) -> None:
        self._deals.note_waits(now)
        self._free_the_stalled(now)
        self._free_the_hung(now)
        self._ring = dict.fromkeys(ring, 1.0) if self._pace else self._slowness(ring, now)
        due = self._due(elapsed) if ring else []
        self._deals.searches = tuple(dict.fromkeys(task.search for task in due))
        if due and any(map(self._speeds.knows, ring)):  # Before a ring has to wait for a newcomer.
            self._time_the_unknown(
                [address for address in self._idle() if address not in self._answered], now
            )
        out = [task for _, task in self._deals.needed()]
        keys, evolving = {task.key for task in out}, {task.search for task in out if isinstance(task, Evolve)}
        fresh = [task for task in due if task.key not in keys and task.search not in evolving]
        # Ranks last, as an island agent takes one from a busy filter agent only if it has nothing else.
        fresh.sort(key=lambda task: isinstance(task, Rank))
        quick = [address for address in ring if self._ring[address] == 1]
        left = [task for task in fresh if not self._give(task, quick, filters, now)]
        for task in sorted(left, key=lambda task: -task.search) if self._idle() else ():
            self._give(task, self._idle(), filters, now)
        if self._idle():
            self._spread(now)
            self._back_up(filters, now)
            if span := next((task for task in due if isinstance(task, Evolve)), None):
                self._time_the_slow(span, now)  # A span times its own hosts.
            else:
                self._time_the_unknown(self._idle(), now)

    def timed(self, task: Task, address: str, seconds: float, now: float) -> None:
        """An agent has done a task that is not a span."""
        assert not isinstance(task, Evolve)
        self._answered[address] = now
        self._speeds.measure(address, kind_of(task), seconds, now)
        if 0 < seconds < _SHORT_SECONDS:
            self._short[kind_of(task)] = task, address

    def timed_share(self, deal: Deal, address: str, finished: Finished, epochs: int, now: float) -> None:
        """Preparing a search is timed apart, or hosts with few islands would seem slow."""
        task, seconds, turns = deal.task, finished.seconds, epochs * deal.hosts.count(address)
        assert isinstance(task, Evolve)
        self._answered[address], first, plan = now, task.islands[0].epoch, self._ledger.plan
        learners = [plan.learner_of(i).name for i, host in enumerate(deal.hosts) if host == address]
        if (address, task.search) not in self._prepared:
            self._prepared.add((address, task.search))
            if self._first_spans[address, task.search] == deal.number:  # Else one that was recalled may have.
                self._speeds.measure(address, f"prepare/{learners[0]}", finished.opening, now)
            seconds, turns = seconds - finished.opening, turns - 1
        if turns:
            self._speeds.measure(address, kind_of_turns(learners, first, first + epochs), seconds, now, turns)
        if not deal.jobs and deal.needed:
            epoch_time = rings.epoch_time(deal.hosts, self._speeds.slowness(self._ring))
            self.stride.measure(task, deal.seconds / epoch_time, epochs)

    def _slowness(self, addresses: Sequence[str], now: float) -> dict[str, float]:
        """As measured, unless a task that an agent has not yet ended shows it to be worse."""
        slowness = self._speeds.slowness(addresses)
        for holder, spent, expected in self._under_way(now):
            if holder in slowness and expected and _overdue(spent, expected):
                slowness[holder] *= spent / expected
        quickest = min(slowness.values(), default=1.0)
        return {address: factor / quickest for address, factor in slowness.items()}

    def _due(self, elapsed: float) -> list[Task]:
        """Slow agents have searches of their own, except under a time limit, which would cut those short."""
        slow = sum(slowness > 1 for slowness in self._ring.values())
        extra = 0 if self._ledger.problem.settings.time_limit else 2 * slow
        spare = 0 if extra else 1  # So that an agent which waits in one search can work on another.
        self._main = _WATCHED_SEARCHES if self._pace else len(self._ring) - slow + spare
        return self._ledger.due(self._main + extra, elapsed)

    def _idle(self) -> list[str]:
        """The quickest first."""
        load = self._deals.load()
        return sorted((address for address in self._ring if not load[address]), key=self._ring.__getitem__)

    def _give(self, task: Task, among: Sequence[str], filters: Sequence[Registration], now: float) -> bool:
        if isinstance(task, Evolve):
            self._open_span(task, self._choose_hosts(task, now), now)
        elif taker := self._taker(task, among, filters):
            self._deals.open(task, (taker,), {taker: task}, now)
            self._go_on_without(taker, task, now)
        else:
            return False
        return True

    def _go_on_without(self, address: str, task: Rank | Conclude | Appraise, now: float) -> None:
        """Deal again the spans whose other hosts would wait for this task longer than they have yet worked."""
        if not isinstance(task, Conclude):
            return
        wait = self._speeds.expected(address, kind_of(task)) or math.inf
        for deal, span in self._deals.needed():
            shared = isinstance(span, Evolve) and address in deal.jobs and len(deal.jobs) > 1
            if shared and span.search > task.search and wait > max(rings.SPAN_SECONDS, now - deal.dealt):
                assert isinstance(span, Evolve)
                if address not in (hosts := self._choose_hosts(span, now)):
                    self._deals.recall(deal)
                    self._open_span(span, hosts, now)

    def _taker(self, task: Task, among: Sequence[str], filters: Sequence[Registration]) -> str | None:
        load = self._deals.load()
        if isinstance(task, Rank) and (
            own := [m.address for m in filters if task.filter in m.service.offers]
        ):
            free = [a for a in own if load[a] < _FILTER_DEPTH] or [a for a in among if not load[a]]
            return min(free, key=load.__getitem__, default=None)
        occupied, prepared = self._deals.occupied(), self._hosts.get(task.search, ())
        free = [address for address in among if address not in occupied]
        return min(free, key=lambda a: (self._ring[a], a not in prepared, load[a]), default=None)

    # Spans.

    def _choose_hosts(self, task: Evolve, now: float) -> tuple[str, ...]:
        """Idle agents that would hold a ring up get the extra searches, unless one of the others is idle too."""
        load, islands = self._deals.load(), task.brief.islands
        able = rings.keeping_pace(self._ring, islands)
        if task.search in self._deals.searches[self._main :] and all(load[address] for address in able):
            able = {
                a: slowness for a, slowness in self._ring.items() if a not in able and not load[a]
            } or able
        held_up = self._held_up(now)
        free = {address: slowness for address, slowness in self._ring.items() if address not in held_up}
        able = {address: slowness for address, slowness in able.items() if address in free} or free or able
        choose = rings.choose_one_host if self._stays_whole(task) else rings.choose_hosts
        return choose(able, task, load, self._hosts.get(task.search, ()))

    def _stays_whole(self, task: Evolve) -> bool:
        """The search on all rows is shared, since a run that is cut short has its answer from that one."""
        waiting = sum(not account.outcome for account in self._ledger.accounts)
        quick = sum(slowness == 1 for slowness in self._ring.values())
        enough = task.search > 0 and waiting >= quick and not self._pace
        return enough or task.key in self._hung

    def _held_up(self, now: float) -> set[str]:
        """The agents that a span should not wait for, as they are in a task that may take long yet."""
        return {
            holder
            for holder, spent, expected in self._under_way(now)
            if not (expected and self._speeds.knows(holder)) or abs(expected - spent) > rings.SPAN_SECONDS
        }

    def _under_way(self, now: float) -> Iterator[tuple[str, float, float | None]]:
        """Of each task that is not a span: who has it, for how long now, and how long it should take."""
        for deal in self._deals:
            if not isinstance(deal.task, Evolve | Load):
                yield (
                    deal.hosts[0],
                    now - deal.begun,
                    self._speeds.expected(deal.hosts[0], kind_of(deal.task)),
                )

    def _open_span(self, task: Evolve, hosts: tuple[str, ...], now: float) -> None:
        self._hosts[task.search] = hosts
        self._send_span(task, hosts, now)

    def _send_span(self, task: Evolve, hosts: tuple[str, ...], now: float) -> Deal:
        tried = all(map(self._speeds.is_sure_of, hosts))
        newcomer = not self._speeds.knows(hosts[0]) and any(map(self._speeds.knows, self._ring))
        until = self.stride.until(task, self._epoch_time(hosts), len(set(hosts)) == 1 and not newcomer, tried)
        if self._pace:  # Charts move at checkpoints. This is the shortest span in which migrants travel.
            until = min(until, task.islands[0].epoch + LAG + 1)
        deal = self._deals.open(task, hosts, rings.share_out(task, hosts, until, self._pace), now)
        for host in hosts:
            self._first_spans.setdefault((host, task.search), deal.number)
        return deal

    def _spread(self, now: float) -> None:
        """Deal a span again if an idle agent would gain more time than is lost of it."""
        for deal, task in self._deals.needed():
            if isinstance(task, Evolve) and (idle := set(self._idle())):
                hosts = self._choose_hosts(task, now)
                gain = 1 - self._epoch_time(hosts) / self._epoch_time(deal.hosts)
                planned = self._planned(deal, task) or math.inf
                quicker = gain > 0.1 and now - deal.dealt < gain * planned
                if idle.intersection(hosts) and (quicker or (gain >= 0 and self._is_queued(deal, task))):
                    self._deals.recall(deal)
                    self._open_span(task, hosts, now)

    def _is_queued(self, deal: Deal, task: Evolve) -> bool:
        """Whether a span's one host has work on an earlier search, which it does first."""
        earlier = {
            host for other, its in self._deals.needed() if its.search < task.search for host in other.jobs
        }
        return len(set(deal.hosts)) == 1 and deal.hosts[0] in earlier

    def _free_the_stalled(self, now: float) -> None:
        """Take back the spans of a host of unknown speed if one is overdue. That host is then timed by itself."""
        load, suspects = self._deals.load(), set[str]()
        for deal, task in self._deals.needed():
            if isinstance(task, Evolve) and any(map(self._speeds.knows, self._ring)):
                planned = self._planned(deal, task) * max(load[address] for address in deal.jobs)
                if planned and _overdue(spent := now - deal.dealt, planned):
                    for address in (a for a in deal.jobs if not self._speeds.knows(a)):
                        self._speeds.suspect(address, spent / self._planned(deal, task))
                        suspects.add(address)
        for deal, task in self._deals.needed():
            if isinstance(task, Evolve) and suspects.intersection(deal.jobs):
                self._deals.recall(deal)

    def _free_the_hung(self, now: float) -> None:
        """Take back a span whose hosts have long ended nothing. It then goes to one agent, to tell which of them hangs.

        It may simply be long, so each time it is given four times as long.
        """
        for deal, task in self._deals.needed() if len(self._ring) > 1 else ():
            if isinstance(task, Evolve) and (planned := self._planned(deal, task)):
                silent = now - max(deal.dealt, min(self._answered.get(host, 0.0) for host in deal.jobs))
                if silent > (_HUNG_SECONDS + 10 * planned) * 4 ** self._hung[task.key]:
                    self._hung[task.key] += 1
                    if len(deal.jobs) == 1:
                        self._speeds.suspect(next(iter(deal.jobs)), silent / planned)
                    self._deals.recall(deal)

    def _planned(self, deal: Deal, task: Evolve) -> float:
        """How long a span should take, or 0 if that is not known."""
        share = next(iter(deal.jobs.values())).task
        assert isinstance(share, SpanShare)
        epochs = share.until - task.islands[0].epoch
        return epochs * self.stride.epoch_seconds(task, self._epoch_time(deal.hosts))

    def _epoch_time(self, hosts: Sequence[str]) -> float:
        return rings.epoch_time(hosts, self._ring)

    # Work for agents that would be idle.

    def _back_up(self, filters: Sequence[Registration], now: float) -> None:
        # A filter agent that is not Skerry's may rank in its own way.
        agents = [*self._ring, *(m.address for m in filters if m.service.version)]
        slowness, measured = self._slowness(agents, now), self._speeds.slowness(agents)
        copies: dict[str, list[Deal]] = {}
        for deal, task in self._deals.needed():
            if not isinstance(task, Evolve) and deal.hosts[0] in slowness:
                copies.setdefault(task.key, []).append(deal)
        idle = self._idle()
        for deals in sorted(copies.values(), key=lambda deals: deals[0].dealt):
            late = deals[0].task
            assert not isinstance(late, Evolve | Load)
            # A task that is overdue on two agents is a long task.
            if idle and self._would_beat(
                idle[0], deals, kind_of(late), measured if deals[1:] else slowness, now
            ):
                self._deals.open(late, (idle[0],), {idle[0]: late}, now)
                del idle[0]

    def _would_beat(
        self, address: str, deals: Sequence[Deal], kind: str, slowness: Mapping[str, float], now: float
    ) -> bool:
        own = self._speeds.expected(address, kind)

        def beats(deal: Deal) -> bool:
            (holder,) = deal.hosts
            quicker, theirs = slowness[address] < slowness[holder], self._speeds.expected(holder, kind)
            if own is None or theirs is None:
                untried = holder in self._ring and not self._speeds.knows(holder) and len(deals) == 1
                return quicker or (untried and now > deal.begun + _SHORT_SECONDS)
            return quicker and (now + own < deal.begun + theirs or now > deal.begun + theirs)

        return all(map(beats, deals))

    def _time_the_unknown(self, idle: Sequence[str], now: float) -> None:
        """Agents repeat each other's short tasks until their speeds are known."""
        speeds = self._speeds
        for address in idle:
            telling = (
                task
                for kind, (task, other) in self._short.items()
                if not speeds.has_done(address, kind)
                and not (speeds.knows(address) and (speeds.knows(other) or other not in self._ring))
            )
            if task := next(telling, None):
                assert not isinstance(task, Evolve)
                self._deals.open(task, (address,), {address: task}, now).needed = False

    def _time_the_slow(self, span: Evolve, now: float) -> None:
        """An agent that is left out of the last searches' rings may have been misjudged, or have become quick."""
        if len(self._deals.searches) > self._main:
            return
        hosting = {host for deal, _ in self._deals.needed() for host in deal.hosts}
        for address in self._idle():
            if self._ring[address] > 1 and address not in hosting and not self._speeds.is_fresh(address, now):
                self._send_span(span, (address,) * span.brief.islands, now).needed = False
