"""The answer never depends on who computed it, or on what happened to their messages."""

from functools import cache
from typing import ClassVar

import msgspec
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from simulation import DIRECTORY, RunStore, World, answer
from skerry.agents.step_runner import StepRunner
from skerry.protocols.wire import contents as c
from skerry.protocols.wire.acl import opening
from skerry.protocols.worker import Forget, Unpack
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve
from support import planted

SETTINGS = {
    "islands": Settings(learner="nb", evaluations=600, outer=2),
    "five islands": Settings(learner="nb", evaluations=600, outer=0, islands=5),
    "three learners": Settings(evaluations=100, inner=2, outer=2),
    "ends early": Settings(learner="nb", search="fss", outer=2),
}


@cache
def solved(name):
    problem = define_problem(planted(rows=60, features=20, shift=1.2), SETTINGS[name])
    return problem, answer(solve(problem))


class Remembering(StepRunner):
    """Computes a step once for all worlds. A step that differs in any byte, such as a migrant's, is another."""

    made: ClassVar = {}

    def __init__(self, name):
        super().__init__()
        self.name = name

    def do(self, step):
        if isinstance(step.action, Unpack | Forget):
            return super().do(step)
        if (key := (self.name, msgspec.json.encode(step.action))) not in self.made:
            self.made[key] = super().do(step)
        return self.made[key]


def strike(world, fault):
    victim = world.rng.choice(sorted(world.hosts)) if world.hosts else None
    match fault:
        case "island joins":
            world.join()
        case "slow island joins":
            world.join(slowness=6)
        case "filter joins":
            world.join("filter", (world.rng.choice(["info-gain", "relieff"]),))
        case "server restarts":
            world.restart_server()
        case "directory restarts":
            world.restart_directory()
        case "killed" | "vanishes" if victim:
            world.kill(victim, noticed=fault == "killed")
        case "freezes" if victim:
            world.freeze(victim, world.rng.uniform(1, 20))
        case "pause" | "resume" | "stop" if victim:
            world.ask(c.Control(fault, victim))


FAULTS = [
    *("island joins", "slow island joins", "filter joins", "killed", "vanishes", "freezes"),
    *("server restarts", "directory restarts", "pause", "resume", "stop"),
]


# Shrinking a stalled run takes minutes, and its seed says no more for being small.
@settings(max_examples=100, phases=[Phase.generate])
@given(
    name=st.sampled_from(list(SETTINGS)),
    seed=st.integers(0, 2**32),
    agents=st.integers(1, 6),
    lost=st.sampled_from([0, 0.05, 0.3]),
    doubled=st.sampled_from([0, 0.3]),
    delay=st.sampled_from([0, 0.5, 15]),
    step=st.sampled_from([0.02, 0.4]),
    faults=st.lists(st.tuples(st.integers(1, 30), st.sampled_from(FAULTS)), max_size=8),
)
def test_any_order_of_events_gives_the_one_answer(name, seed, agents, lost, doubled, delay, step, faults):
    problem, undisturbed = solved(name)
    world = World(problem, seed, lost, doubled, delay, step)
    world.runner = lambda: Remembering(name)
    for _ in range(agents):
        world.join()
    # Faults are spaced by messages, so that they fall inside the run however long that takes.
    for messages, fault in faults:
        due = world.kinds.total() + messages
        deadline = world.now + 30
        world.until(lambda: world.kinds.total() >= due or world.now > deadline)  # noqa: B023
        strike(world, fault)
    world.pass_time(20)
    world.join()
    assert world.finish() == undisturbed


@pytest.mark.parametrize("step", [0.05, 0.6])
def test_with_no_fault_no_job_is_asked_twice_and_migrants_go_from_agent_to_agent(step):
    problem, undisturbed = solved("islands")
    world, routes = World(problem, step=step), set()

    def watch(sender, message):
        if isinstance(message.content, c.Migration):
            routes.add((sender, message.peer))
        return message

    world.tamper = watch
    first, second = world.join(), world.join()
    assert world.finish() == undisturbed
    assert routes == {(first, second), (second, first)}
    assert world.kinds["job"] == world.kinds["finished"] + world.kinds["recall"]


@pytest.mark.parametrize("kind", ["migrant", "job", "finished", "chunk", "fetch", "registered"])
def test_a_lost_message_is_asked_for_again(kind):
    problem, undisturbed = solved("islands")
    world, seen = World(problem), []

    def lose_the_first_few(sender, message):
        seen.append(message.content.kind)
        return None if seen[-1] == kind and seen.count(kind) <= 3 else message

    world.tamper = lose_the_first_few
    world.join(), world.join()
    assert world.finish() == undisturbed
    assert seen.count(kind) > 3
    assert not any("silent" in line for line in world.said)


def test_a_finished_host_can_still_be_asked_for_a_migrant_after_a_late_recall():
    problem, undisturbed = solved("islands")
    world, lost = World(problem), set()

    def spoil(sender, message):
        content = message.content
        if isinstance(content, c.Finished) and isinstance(content.result, c.Evolved):
            deal = int(message.conversation.removeprefix("deal-"))
            world.send(DIRECTORY, opening(sender, message.conversation, c.Recall(deal)))
        elif isinstance(content, c.Migration) and sender == first and content not in lost:
            lost.add(content)
            return None
        return message

    world.tamper = spoil
    first, _ = world.join(), world.join()
    assert world.finish() == undisturbed


def test_a_joiner_gets_islands_without_waiting_for_a_slow_leg():
    world = World(solved("five islands")[0], step=60)
    world.join()
    world.until(lambda: any(listing.islands for listing in world.core.listings()))
    world.step = 0.1
    joiner = world.join()
    world.until(lambda: {a.address: a.islands for a in world.core.listings()}.get(joiner), seconds=2)


def test_a_task_that_outlasts_the_lease_is_not_taken_away():
    problem, undisturbed = solved("islands")
    world = World(problem, step=8)
    world.join(), world.join()
    dealt = {}

    def watch(sender, message):
        if isinstance(message.content, c.Job):
            dealt[message.content.deal] = message.content.task
        elif isinstance(message.content, c.Recall) and not world.run.ended:
            assert isinstance(dealt[message.content.deal], c.SpanShare)
        return message

    world.tamper = watch
    assert world.finish() == undisturbed
    assert not any("silent" in line for line in world.said)


def test_no_conversation_id_is_used_twice_and_every_recall_is_answered():
    problem, undisturbed = solved("islands")
    world, opened, recalls, answered = World(problem), {}, set(), set()

    def watch(sender, message):
        content = message.content
        if isinstance(content, c.Recall):
            recalls.add((message.peer, message.conversation, message.reply_with))
        elif isinstance(content, c.Done):
            answered.add((sender, message.conversation, message.in_reply_to))
        elif isinstance(content, c.Job):
            assert opened.setdefault(message.conversation, content.deal) == content.deal
        elif message.reply_with or isinstance(content, c.Status | c.Unload):
            assert message.conversation not in opened
            opened[message.conversation] = content.kind
        return message

    world.tamper = watch
    first, _ = world.join(), world.join()
    world.until(lambda: world.store.ledger.under_way)
    world.ask(c.Control("pause", first)), world.ask(c.Control("resume", first))
    world.restart_directory()
    assert world.finish() == undisturbed
    again = world.queue("two", RunStore(problem))
    world.until(lambda: again.ended)
    for address in list(world.hosts):
        world.ask(c.Control("stop", address))
    assert {"register", "status", "fetch", "unload", "stop"} <= set(opened.values())
    assert recalls
    assert recalls <= answered
    assert all(reply_with != conversation for _, conversation, reply_with in recalls)


def test_sixteen_agents_all_get_work():
    problem = define_problem(planted(rows=60, features=20), Settings(learner="nb", evaluations=600, outer=5))
    world = World(problem)
    for _ in range(16):
        world.join()
    assert world.finish() == answer(solve(problem))
    assert all(host.evaluations for host in world.hosts.values())
