"""A platform with no sockets, threads or clock: the real decisions of every agent, on a network that we spoil."""

import heapq
import itertools
import random
from collections import Counter

from skerry.agents.step_runner import StepRunner
from skerry.protocols.core import End, Say
from skerry.protocols.directory.decisions import DirectoryCore
from skerry.protocols.directory.runs import Run
from skerry.protocols.wire import acl
from skerry.protocols.wire import contents as c
from skerry.protocols.wire.transfer import blob_of
from skerry.protocols.worker import Enrol, WorkerCore
from skerry.selection.analysis.result import result_of
from skerry.selection.records import Conclude
from skerry.selection.run import packing
from skerry.selection.run.epoch_span import Turn
from skerry.selection.run.ledger import Ledger

DIRECTORY = "directory@skerry/directory"
VERSION = "1"
TICK = 0.25


def answer(ledger):
    result = result_of(ledger)
    return result.status, result.selected, result.front, result.estimate, result.stability


class RunStore:
    """A run folder in memory."""

    elapsed = 0.0

    def __init__(self, problem, journal=()):
        self.ledger, self.journal = Ledger(problem), []
        for finding in journal:
            self.record(finding)

    def record(self, finding):
        if news := self.ledger.record(finding):
            self.journal.append(finding)
        return news

    def packed(self):
        return packing.pack(self.ledger.problem)


class World:
    def __init__(self, problem=None, seed=0, lost=0.0, doubled=0.0, delay=0.0, step=0.05, standing=True):
        self.rng, self.now = random.Random(seed), 0.0
        self.lost, self.doubled, self.delay, self.step, self.standing = lost, doubled, delay, step, standing
        self.hosts, self.runners, self.computing, self.frozen = {}, {}, set(), {}
        self.said, self.endings, self.kinds = [], {}, Counter()
        self.elsewhere = []  # Receiver and message, for addresses that are no agent's.
        self.effects, self.slowness = [], {}
        self.cost = lambda address, step: (
            self.step * 2 * self.rng.random()
        )  # Seconds, on an agent of slowness 1.
        self.tamper, self.runner = lambda sender, message: message, StepRunner
        self._events, self._order = [], itertools.count()
        self.store = problem and RunStore(problem)
        self.start_directory()
        self._at(0, self._tick)

    # What happens to it.

    def start_directory(self):
        first = self.rng.getrandbits(52)
        self.core = DirectoryCore(
            DIRECTORY, VERSION, lambda account: account == "agents@skerry", first, self.standing
        )
        if self.store:
            self.run = self.queue("one", self.store)

    def queue(self, name, store):
        run = Run(name, name, "receiving", blob_of(store.packed()))
        self.core.add(run, store, "", self.now)
        self._flush(DIRECTORY)
        return run

    def join(self, role="island", offers=(), version=VERSION, runner=None, slowness=1):
        address = f"agents@skerry/{role}-{self.rng.getrandbits(32):08x}"
        self.hosts[address] = WorkerCore(address, DIRECTORY, c.Register(role, offers, version))
        self.runners[address], self.slowness[address] = runner or self.runner(), slowness
        self.hosts[address].connected(self.now)
        self._flush(address)
        return address

    def kill(self, address, noticed=True):
        del self.hosts[address]
        if noticed:
            self.core.presence(address, False, self.now)
            self._flush(DIRECTORY)

    def freeze(self, address, seconds):
        self.frozen[address] = self.now + seconds

    def restart_server(self):
        for address in (DIRECTORY, *self.hosts):
            self._core(address).connected(self.now)
            self._flush(address)

    def restart_directory(self):
        """With the journal's last line torn. Messages from the old one are still on their way."""
        self.store = RunStore(self.store.ledger.problem, self.store.journal[:-1])
        self.start_directory()

    def ask(self, content, sender="agents@skerry/client", seconds=TICK):
        """What the directory answers."""
        conversation = f"asked-{next(self._order)}"
        self.send(sender, acl.opening(DIRECTORY, conversation, content))
        self.pass_time(seconds)
        return [m.content for to, m in self.elsewhere if (to, m.conversation) == (sender, conversation)]

    def pass_time(self, seconds):
        end = self.now + seconds
        self.until(lambda: self.now >= end, seconds + 1)

    def until(self, condition, seconds=1500):
        deadline = self.now + seconds
        while not condition():
            assert self.now < deadline, f"stalled: {self.said[-5:]}"
            self.now, _, address, action = heapq.heappop(self._events)
            if self.frozen.get(address, 0) > self.now:
                self._at(self.frozen[address] - self.now, action, address)
            elif address in (None, DIRECTORY, *self.hosts):
                action()
                if address:
                    self._flush(address)

    def finish(self):
        self.until(lambda: self.run.ended)
        assert self.run.error is None
        return answer(self.store.ledger)

    # How it works.

    def send(self, sender, message):
        if (message := self.tamper(sender, message)) is None:
            return
        self.kinds[message.content.kind] += 1
        receiver, heard = message.peer, acl.decode(sender, *acl.encode(message, self.now))

        def deliver():
            if self._core(receiver).admits(sender, self.now):
                self._core(receiver).hear(heard, self.now)

        if receiver != DIRECTORY and receiver not in self.runners:
            self.elsewhere.append((receiver, heard))
        elif self.rng.random() >= self.lost:
            for _ in range(1 + (self.rng.random() < self.doubled)):
                self._at(0.003 + self.delay * self.rng.random() ** 6, deliver, receiver)

    def _core(self, address):
        return self.core if address == DIRECTORY else self.hosts[address]

    def _at(self, delay, action, address=None):
        heapq.heappush(self._events, (self.now + delay, next(self._order), address, action))

    def _tick(self):
        self._at(TICK, self._tick)
        for address in (DIRECTORY, *self.hosts):
            if self.frozen.get(address, 0) <= self.now:
                core = self._core(address)
                core.tick(self.now)
                if address != DIRECTORY and core.registered and self.now % 1 == 0:
                    core.report((), self.now)
                self._flush(address)

    def _flush(self, address):
        for instruction in self._core(address).drain():
            match instruction:
                case acl.Acl():
                    self.send(address, instruction)
                case Enrol(request):
                    self.core.presence(address, True, self.now)
                    self.send(address, request)
                case Say(text):
                    self.said.append(text)
                case End(error) if address in self.hosts:
                    self.endings[address] = error
                    self.kill(address)
                case _:
                    self.effects.append(instruction)
        if address in self.hosts and address not in self.computing:
            self._compute(address)

    def _compute(self, address):
        host = self.hosts[address]
        if (step := host.next_step()) is None:
            return
        seconds = self.cost(address, step) * self.slowness[address]

        def done():
            self.computing.remove(address)
            try:
                made = self.runners[address].do(step)
            except Exception as error:
                host.fail(step, error)
            else:
                host.finish(step, made, seconds, self.now)

        self.computing.add(address)
        self._at(seconds, done, address)


def key_of(action):
    if isinstance(action, Turn):
        return f"{action.brief.search}/turn/{action.island.index}/{action.island.epoch}"
    return getattr(action, "key", "table")


class Replay:
    """A runner for any number of agents, whose steps are computed once and then only take their time."""

    def __init__(self, problem):
        self.problem = problem
        self._runner, self._made = StepRunner(problem), {}

    def do(self, step):
        if (key := key_of(step.action)) not in self._made:
            self._made[key] = self._runner.do(step)
        return self._made[key]

    def world(self, slownesses, cost, seed, noise=0.15):
        """`cost` gives the seconds of a step from its key. The noise of a step is the same on any agent.

        An agent also pays for "SEARCH/prepare" once for each learner that it needs in a search.
        """
        world, prepared, plan = World(self.problem, seed), set(), Ledger(self.problem).plan

        def preparing(address, action):
            if not isinstance(action, Turn | Conclude):
                return 0
            learners = [plan.learner_of(action.island.index)] if isinstance(action, Turn) else plan.learners
            new = {(address, action.brief.search, learner.name) for learner in learners} - prepared
            prepared.update(new)
            return len(new) * cost(f"{action.brief.search}/prepare")

        def seconds(address, step):
            key = key_of(step.action)
            luck = random.Random(f"{seed} {key}").lognormvariate(0, noise)
            return cost(key) * luck + preparing(address, step.action)

        world.cost = seconds
        for slowness in slownesses:
            world.join(runner=self, slowness=slowness)
        return world
