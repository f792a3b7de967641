"""The directory's decisions: who is on the platform, which run goes on, and what each message gets back."""

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ...selection.errors import InputError
from ..core import Core, Say
from ..wire import contents as c
from ..wire.acl import ASKING, Acl, account_of, name_of, new_conversation, opening, unique
from ..wire.limits import LEASE, MOST_AGENTS, MOST_PER_SECOND, PATIENCE
from ..wire.transfer import Offered
from .registry import Registration, Registry
from .roster import Roster
from .runs import Queue, Run
from .scheduler import RunStore, Scheduler, lacking
from .subscriptions import Subscriptions


@dataclass(frozen=True)
class Greet:
    """Send directed presence, so that the server tells the agent when the directory goes."""

    address: str


class DirectoryCore(Core):
    def __init__(
        self,
        address: str,
        version: str,
        invited: Callable[[str], bool],
        first_deal: int,
        standing: bool = True,
        pace: float = 0.0,
    ):
        """`first_deal` must be far from any number that an earlier directory of this platform used."""
        super().__init__()
        self.address, self.version, self.standing = address, version, standing
        self.registry = Registry()
        self.roster = Roster()
        self.queue = Queue(self.out)
        self.scheduler: Scheduler | None = None
        self.waiting = ""  # Why the run is not going on.
        self.behaviours: tuple[str, ...] = ()
        self.expected: set[str] = set()  # Agents of this machine that are starting, by address.
        self._invited, self._numbers, self._pace = invited, itertools.count(first_deal), pace
        self._subscriptions = Subscriptions(self.listings, invited)
        self._offered: Offered | None = None
        self._counts: Counter[str] = Counter()  # Messages in this second, by sender.
        self._second = 0
        self._ticked: float | None = None
        self._manned = 0.0  # When the run last had an island agent.

    # Events.

    def connected(self, now: float) -> None:
        self.registry.present.clear()
        for address in list(self.registry.members):
            self._drop(address, "", now, "The directory lost its connection to the server.")
        self._manned = now

    def presence(self, address: str, available: bool, now: float) -> None:
        if not available:
            self.registry.present.discard(address)
            self._drop(address, "was lost", now, "Its connection ended without a word.")
            self._advance(now)
        elif self._invited(account_of(address)):
            self.registry.present.add(address)

    def admits(self, sender: str, now: float) -> bool:
        self.registry.renew(sender, now)
        if int(now) != self._second:
            self._second, self._counts = int(now), Counter()
        self._counts[sender] += 1
        if self._counts[sender] == MOST_PER_SECOND + 1:
            reason = f"Over {MOST_PER_SECOND} messages in a second. The rest of them are dropped."
            self.out.append(Acl(sender, unique("rate"), c.Refuse(reason), c.Content.protocol))
        return self._counts[sender] <= MOST_PER_SECOND

    def hear(self, message: Acl, now: float) -> None:
        sender = message.peer
        match content := message.content:
            case _ if not self._invited(account_of(sender)):
                self._turn_away(message)
            case c.Register():
                self._register(message, content, now)
            case c.Deregister():
                how = f"crashed: {content.error}" if content.error else "left"
                self._drop(sender, how, now, content.error)
                self._grant(message, c.Done())
            case c.Status():
                self._renew(message, content, now)
            case c.Chunk():
                self.queue.collect(sender, content, now)
            case c.Submit() if refusal := self._submission_refusal(content):
                self.out.append(message.reply(c.Refuse(refusal)))
            case c.Submit():
                self.queue.submit(message, content, now)
            case c.Subscribe():
                self.out.append(self._subscriptions.renew(message, content, now))
            case c.Unsubscribe():
                self.out.append(self._subscriptions.cancel(message))
            case c.Control() | c.CancelRun():
                try:
                    self.act(content, now)
                    self._grant(message, c.Done())
                except InputError as error:
                    self.out.append(message.reply(c.Refuse(c.line(str(error)))))
            case _ if content.performative in ASKING:
                self.out.append(message.reply(self._answer(content, now)))
            case _ if self.scheduler:
                self.scheduler.hear(message, now)
        self._advance(now, plan=isinstance(content, c.Register | c.Deregister))

    def too_long(self, message: Acl, reason: str) -> None:
        if self.scheduler and isinstance(message.content, c.Job):
            self.scheduler.error = RuntimeError(reason)
        else:
            self.out.append(message.reply(c.Failure(reason)))

    def tick(self, now: float) -> None:
        if self._ticked is not None and now - self._ticked > PATIENCE:
            self.registry.excuse(now - self._ticked)
        self._ticked = now
        for address in self.registry.lapsed(now):
            how = f"has been silent for {LEASE:g} s and is left out until it speaks"
            self._drop(address, how, now, f"It {how}.")
        for address in [a for a in self.registry.members if not self._invited(account_of(a))]:
            self._drop(address, "has had its invite revoked", now, "Its invite was revoked.")
        self.roster.tidy(set(self.registry.members), now)
        self.queue.tick(now)
        self._advance(now)
        self._watch_ring(now)
        self.out += self._subscriptions.changes(now)

    def add(self, run: Run, store: RunStore, folder: str, now: float) -> None:
        self.queue.admit(run, store, folder)
        self._advance(now)

    def act(self, request: c.Control | c.CancelRun, now: float) -> None:
        """Raises InputError if there is no such agent or run."""
        if isinstance(request, c.Control):
            self._control(request)
        elif (run := self.queue.runs.get(request.run)) is None or run.state in ("complete", "failed"):
            raise InputError(f"There is no run {request.run} that is queued or running.")
        elif not run.ended:
            self._end(run, "cancelled")
        self._advance(now)

    def expect(self, address: str, role: c.Role) -> None:
        """An agent is starting on the directory's machine."""
        self.expected.add(address)
        if role == "island":
            self.roster.expect(address)

    def exited(self, address: str, mishap: str, again: bool, now: float) -> None:
        """The process of such an agent has ended. `again` if another is starting in its place."""
        (self.expected.add if again else self.expected.discard)(address)
        if mishap:
            self._drop(address, "was lost", now, mishap)
        self.roster.exited(address, mishap, now)

    def stopped(self) -> set[str]:
        """The addresses of the agents that have lately been told to stop."""
        gone = {listing.address for listing in self.roster.absent() if listing.state == "stopped"}
        return gone | {member.address for member in self.registry.members.values() if member.stopping}

    def fail(self, error: Exception) -> None:
        """End the run that is going on."""
        if self.scheduler:
            self._end(self.queue.runs[self.scheduler.run], "failed", error)

    def dismiss(self, reason: str) -> None:
        """The platform is ending, with its run unfinished or not."""
        self.scheduler = None
        for member in self.registry.members.values():
            member.stopping = True
            self.out.append(new_conversation(member.address, c.Stop(reason)))

    def listings(self, role: str | None = None, offer: str | None = None) -> tuple[c.Listing, ...]:
        """The directory, the island agents in the ring's order, and the filter agents."""
        own = c.Listing(
            self.address, "directory", "working" if self.scheduler else "idle", (), self.behaviours
        )
        members = sorted(
            self.registry.members.values(), key=lambda m: (m.service.role != "island", m.address)
        )
        return tuple(
            listing
            for listing in (own, *map(self._listing, members))
            if role in (None, listing.role) and offer in (None, *listing.offers)
        )

    # Agents.

    def _turn_away(self, message: Acl) -> None:
        if message.content.performative in ASKING:
            self.out.append(message.reply(c.Refuse("This account has no invite, or it was revoked.")))
        elif isinstance(message.content, c.Status):
            self.out.append(message.reply(c.Lapsed()))

    def _register(self, request: Acl, service: c.Register, now: float) -> None:
        address, members = request.peer, self.registry.members
        if refusal := self._refusal(address, service):
            self.out.append(request.reply(c.Refuse(c.line(refusal))))
            self.out.append(Say(f"{name_of(address)} was refused. {refusal}"))
        elif address not in self.registry.present:
            self.out.append(request.reply(c.Lapsed()))
        else:
            if self.scheduler:
                self.scheduler.release(address)
            self.roster.arrive(address, service)
            label = self.roster.label(address)
            if address not in members and address not in self.expected:
                self.out.append(Say(f"{label} joined, at {address}."))
            self.expected.discard(address)
            members.setdefault(address, Registration(address, service, now, label)).service = service
            self.out.append(Greet(address))
            self._grant(request, c.Registered(LEASE, label))

    def _refusal(self, address: str, service: c.Register) -> str | None:
        if service.version != self.version and (service.version or service.role == "island"):
            return f"It has Skerry {service.version or '?'}, and the platform has {self.version}."
        if address not in self.registry.members and len(self.registry.members) >= MOST_AGENTS:
            return f"The platform already has {MOST_AGENTS} agents."
        # A standing platform may have other runs for it.
        if self.scheduler and not self.standing:
            return lacking(service, self.scheduler.store.ledger.problem.learner)
        return None

    def _renew(self, message: Acl, status: c.Status, now: float) -> None:
        member = self.registry.members.get(message.peer)
        if member is None:
            self.out.append(message.reply(c.Lapsed()))
            return
        member.report(status, now)
        if member.stopping:
            self._stop(member)
        dealt = (
            {job.deal for job in self.scheduler.deals.jobs_of(member.address)} if self.scheduler else set()
        )
        self.out += [
            opening(member.address, f"deal-{d}", c.Recall(d)) for d in status.holding[:64] if d not in dealt
        ]
        if self.scheduler:
            self.scheduler.deals.reconcile(member.address, status.holding, now)

    def _drop(self, address: str, how: str, now: float, mishap: str) -> None:
        if member := self.registry.members.pop(address, None):
            self.roster.depart(self._listing(member), "" if member.stopping else mishap, now)
            if how and not member.stopping:
                self.out.append(Say(f"{member.label} {how.rstrip('.')}."))
            if self.scheduler:
                self.scheduler.release(address)

    def _control(self, request: c.Control) -> None:
        named = self.registry.named(request.address)
        if len(named) != 1:
            raise InputError(f"There is no one island or filter agent called {request.address}.")
        member, paused = named[0], self.registry.paused
        if request.action == "resume":
            paused.pop(member.address, None)
        elif request.action == "pause":
            paused[member.address] = member.label
        else:
            paused.pop(member.address, None)
            member.stopping = True
            self._stop(member)
        if self.scheduler and request.action != "resume":
            self.scheduler.release(member.address)
        done = {"pause": "paused", "resume": "resumed", "stop": "stopped"}[request.action]
        self.out.append(Say(f"{member.label} was {done}."))

    def _stop(self, member: Registration) -> None:
        self.out.append(new_conversation(member.address, c.Stop(f"{member.label} was stopped on request.")))

    def _listing(self, member: Registration) -> c.Listing:
        tasks = [job.task for job in self.scheduler.deals.jobs_of(member.address)] if self.scheduler else []
        states: dict[c.AgentState, object] = {
            "stopping": member.stopping,
            "paused": member.address in self.registry.paused,
            "refused": self.scheduler and member.address in self.scheduler.barred,
            "loading": any(isinstance(task, c.Load) for task in tasks),
            "working": tasks,
            "idle": True,
        }
        return c.Listing(
            address=member.address,
            role=member.service.role,
            state=next(state for state, holds in states.items() if holds),
            offers=member.service.offers,
            behaviours=member.status.behaviours,
            error=member.error,
            islands=tuple(
                (t.search, i.index) for t in tasks if isinstance(t, c.SpanShare) for i in t.islands
            ),
            evaluations=member.status.evaluations,
            rate=round(member.rate, 1),
            label=member.label,
        )

    # Queries.

    def _grant(self, request: Acl, result: c.Content) -> None:
        self.out += [request.reply(c.Agree()), request.reply(result)]

    def _answer(self, query: c.Content, now: float) -> c.Content:
        match query:
            case c.Search():
                return c.Agents(self.listings(query.role, query.offer))
            case c.ListRuns():
                return c.Runs(tuple(run.listing() for run in self.queue.runs.values()))
            case c.Follow():
                return self.queue.news(query, self.waiting, now)
            case c.Fetch() if self._offered:
                return self._offered.fetch(query)
            case c.Rows() if self._offered and self.scheduler and query.run == self.scheduler.run:
                return self._offered.rows(query.search)
            case c.Fetch() | c.Rows():
                return c.Refuse("That run is not going on.", unknown=True)
        return c.NotUnderstood(f'The directory does not answer "{query.kind}".')

    # Runs.

    def _submission_refusal(self, submit: c.Submit) -> str | None:
        if not self.standing:
            return "This platform belongs to one run. Start one that takes others with: skerry serve"
        if submit.version != self.version:
            return f"You have Skerry {submit.version}, and the platform has {self.version}."
        return None

    def _advance(self, now: float, plan: bool = True) -> None:
        if scheduler := self.scheduler:
            if scheduler.error:
                self.fail(scheduler.error)
            elif scheduler.store.ledger.finished:
                self._end(self.queue.runs[scheduler.run], "complete")
            elif plan:
                scheduler.plan(now)
        if self.scheduler is None and (run := self.queue.next()):
            assert run.store
            assert run.blob
            run.state, self._manned = "running", now
            self.scheduler = Scheduler(
                run.id, run.store, run.blob, self.registry, self._numbers, self.out, self._pace
            )
            self._offered = Offered(run.store.ledger.problem, run.blob, run.store.packed)
            self.scheduler.queued = run.store.elapsed - run.age
            self._advance(now)

    def _end(self, run: Run, state: c.RunState, error: Exception | None = None) -> None:
        if self.scheduler and self.scheduler.run == run.id:
            self.scheduler.close()
            self.scheduler, self._offered, self.waiting = None, None, ""
            for member in self.registry.members.values():
                member.error = ""  # It was about that run.
        self.queue.end(run, state, error)

    def _watch_ring(self, now: float) -> None:
        if self.scheduler is None or self.scheduler.manned() or self.expected:
            self.waiting, self._manned = "", now
            return
        islands = [m.address for m in self.registry.members.values() if m.service.role == "island"]
        reason = next((self.scheduler.barred[a] for a in islands if a in self.scheduler.barred), "")
        # Where they are only too small, waiting for a larger one would hold up the queue for ever.
        too_small = (
            islands and self.scheduler.out_of_memory.issuperset(islands) and now > self._manned + LEASE
        )
        if reason and (too_small or not self.standing) and all(a in self.scheduler.barred for a in islands):
            self.fail(RuntimeError(f"No island agent can work on the run. {reason}"))
        elif now > self._manned + PATIENCE and not self.waiting:
            why = reason or ("Those that are there are paused." if islands else "There is none.")
            self.waiting = f"Waiting for an island agent. {why}"
            self.out.append(Say(self.waiting))
