"""Work is dealt by measured speed, and by who has the memory for it. The answer stays the same."""

import errno
from collections import Counter, defaultdict
from functools import cache
from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulation import Replay, RunStore, World, answer
from skerry.agents.step_runner import StepRunner
from skerry.protocols.directory.ring import choose_hosts, epoch_time
from skerry.protocols.directory.speeds import Speeds
from skerry.protocols.wire import contents as c
from skerry.protocols.worker import Forget, Unpack
from skerry.selection.data.settings import Settings
from skerry.selection.records import Brief, Conclude, Evolve, Rank
from skerry.selection.run.definition import define_problem
from skerry.selection.run.epoch_span import Turn
from skerry.selection.run.serial import solve
from support import planted

SETTINGS = {
    "defaults": Settings(inner=2, evaluations=200),
    "no estimate": Settings(inner=2, evaluations=200, outer=0),
    "rings": Settings(learner="nb", evaluations=3000, outer=5),
    "one ring": Settings(learner="nb", evaluations=3000, outer=0),
    "one wide ring": Settings(learner="nb", evaluations=8000, outer=0, islands=16),
    "small": Settings(learner="nb", evaluations=600, outer=4),
}
# Seconds, in the proportions of a real run.
COSTS = {"rank/relieff": 0.5, "prepare": 0.15, "turn": 0.15, "conclude": 4, "appraise": 1, "": 0.1}
# Under `auto`, an epoch's cost depends on the island's learner, and on whether it eliminates or steps forward.
ISLANDS, EPOCHS = (0.3, 0.8, 1.4), {"1": 4, "2": 2}


def cost(key):
    return next(seconds for kind, seconds in COSTS.items() if key.partition("/")[2].startswith(kind))


def default_cost(key):
    if "/turn/" not in key:
        return cost(key)
    _, _, island, epoch = key.split("/")
    return cost(key) * ISLANDS[int(island)] * EPOCHS.get(epoch, 1)


@cache
def solved(name):
    problem = define_problem(planted(rows=60, features=20), SETTINGS[name])
    return Replay(problem), answer(solve(problem))


def seconds(name, slownesses, seeds=3):
    replay, undisturbed = solved(name)
    costs = cost if SETTINGS[name].learner else default_cost
    worlds = [replay.world(slownesses, costs, seed) for seed in range(seeds)]
    assert all(world.finish() == undisturbed for world in worlds)
    return mean(world.now for world in worlds)


@pytest.mark.parametrize("name", ["defaults", "rings", "one wide ring"])
def test_a_fourth_agent_at_a_quarter_of_the_speed_makes_a_run_no_slower(name):
    assert seconds(name, [1, 1, 1, 4]) <= seconds(name, [1, 1, 1])


@pytest.mark.parametrize(("name", "slowness"), [("no estimate", 4), ("one ring", 4), ("one ring", 50)])
def test_a_slow_agent_that_cannot_help_costs_only_the_moment_it_takes_to_time_it(name, slowness):
    # How four searches fall on three agents is partly luck, hence the many seeds.
    timing = 4 * COSTS["rank/relieff"]
    assert seconds(name, [1, 1, 1, slowness], seeds=10) <= seconds(name, [1, 1, 1], seeds=10) + timing


def test_many_slow_agents_are_not_idle_beside_one_quick_one():
    assert seconds("defaults", [1, 3, 3, 3], seeds=1) < 0.6 * seconds("defaults", [1], seeds=1)


@pytest.mark.parametrize(("agents", "gain"), [(2, 1.8), (4, 3.1), (11, 7)])
def test_more_agents_end_a_default_run_sooner(agents, gain):
    assert seconds("defaults", [1], seeds=1) >= gain * seconds("defaults", [1] * agents)


def test_while_there_are_enough_searches_each_stays_on_one_agent():
    world, hosts = solved("defaults")[0].world([1, 1], default_cost, seed=0), defaultdict(set)

    def watch(sender, message):
        if isinstance(message.content, c.Job) and isinstance(task := message.content.task, c.SpanShare):
            hosts[task.search].add(len(set(task.hosts)))
        return message

    world.tamper = watch
    world.finish()
    assert all(hosts[search] == {1} for search in range(1, 9))
    assert 2 in hosts[0]


def test_the_host_of_a_costly_learners_island_does_not_seem_slow():
    world, slowest = solved("no estimate")[0].world([1, 1, 1], default_cost, seed=0, noise=0), []
    world.until(lambda: world.store.ledger.under_way)
    speeds = world.core.scheduler._dealer._speeds
    world.until(lambda: slowest.append(max(speeds.slowness(world.hosts).values())) or world.run.ended)
    assert max(slowest) == 1


def test_equal_agents_do_hardly_any_task_twice():
    replay, _ = solved("defaults")
    world, dealt = replay.world([1, 1, 1, 1], default_cost, seed=0), Counter()

    def count(sender, message):
        if isinstance(message.content, c.Job) and (key := getattr(message.content.task, "key", None)):
            dealt[key] += 1
        return message

    world.tamper = count
    world.finish()
    assert sum(cost(key) * (times - 1) for key, times in dealt.items()) < 0.01 * sum(map(cost, dealt))


def test_preparing_a_search_does_not_make_the_host_of_fewer_islands_seem_slow():
    replay, _ = solved("one ring")
    world, prepared, hosts = World(replay.problem), set(), []

    def seconds(address, step):
        new = isinstance(step.action, Turn) and address not in prepared
        prepared.update([address] * new)
        return 5.0 if new else 0.001 + 0.2 * isinstance(step.action, Turn)

    def watch(sender, message):
        if isinstance(message.content, c.Job) and isinstance(message.content.task, c.SpanShare):
            hosts.append(set(message.content.task.hosts))
        return message

    world.cost, world.tamper = seconds, watch
    agents = {world.join(runner=replay) for _ in range(3)}
    world.finish()
    assert hosts[-1] == agents


def test_an_agent_leaves_the_ring_when_it_slows_down_and_is_back_when_it_recovers():
    replay, undisturbed = solved("one ring")
    world = replay.world([1, 1, 1, 1], lambda key: 5.0, seed=0)
    last = list(world.hosts)[-1]

    def hosts():
        deals = world.core.scheduler.deals.needed()
        return {host for deal, task in deals if isinstance(task, Evolve) for host in deal.hosts}

    world.until(lambda: world.store.ledger.under_way and last in hosts())
    world.slowness[last] = 4
    world.until(lambda: len(hosts()) == 3 and last not in hosts())
    world.slowness[last] = 1
    world.until(lambda: last in hosts())
    assert world.finish() == undisturbed


def test_a_task_that_is_simply_long_is_copied_once_and_delays_nothing_after_it():
    def costs(key):
        return 200 if key == "10/conclude" else default_cost(key)

    world, copies = solved("defaults")[0].world([1, 1, 1, 1], costs, seed=0, noise=0), []

    def count(sender, message):
        if isinstance(message.content, c.Job) and getattr(message.content.task, "key", "") == "10/conclude":
            copies.append(world.now)
        return message

    world.tamper = count
    world.finish()
    assert len(copies) == 2
    assert world.now < copies[0] + 200 + 15


@pytest.mark.parametrize("when", [5, 12, 20, 30, 55, 60])
@pytest.mark.parametrize("which", [0, 1])
def test_a_task_that_hangs_on_one_agent_is_done_by_another(which, when):
    replay, undisturbed = solved("defaults")
    world = replay.world([1, 1], default_cost, seed=0)
    world.pass_time(when)
    world.slowness[list(world.hosts)[which]] = 10**6
    assert world.finish() == undisturbed


def test_an_epoch_that_is_simply_long_is_waited_for_in_the_end():
    replay, undisturbed = solved("defaults")
    world = replay.world([1, 1], lambda key: 150 if key == "5/turn/1/4" else default_cost(key), seed=0)
    assert world.finish() == undisturbed


@given(st.lists(st.floats(1, 30), min_size=1, max_size=8), st.integers(1, 20), st.integers(0, 10))
def test_islands_are_dealt_so_that_moving_one_would_not_shorten_an_epoch(factors, islands, search):
    slowness = {f"agent-{n}": factor for n, factor in enumerate(factors)}
    brief = Brief(search=search, learner="nb", genes=(), orders={}, islands=islands, epochs=1, evaluations=1)
    hosts = choose_hosts(slowness, Evolve(brief=brief, islands=()), Counter(), ())
    assert len(hosts) == islands
    assert all(epoch_time(hosts, slowness) <= (hosts.count(a) + 1) * slowness[a] for a in slowness)


@given(st.permutations([(agent, kind) for agent in (1.0, 1.2, 4.0) for kind in (0.2, 1.0, 9.0)] * 3))
def test_speeds_are_found_from_timings_in_any_order_though_first_times_are_long(timings):
    speeds = Speeds()
    for agent, kind in timings:
        loading = 0 if speeds.has_done(str(agent), str(kind)) else 2
        speeds.measure(str(agent), str(kind), agent * (kind + loading), now=0)
    assert speeds.slowness(["1.0", "1.2", "4.0", "new"]) == pytest.approx(
        {"1.0": 1, "1.2": 1, "4.0": 4, "new": 1}
    )


def test_one_lucky_timing_does_not_make_all_the_others_slow():
    speeds, timings = Speeds(), {"lucky": 0.7, "a": 0.9, "b": 0.95, "c": 1.0, "d": 1.1, "e": 1.2, "slow": 4}
    for agent, took in timings.items():
        speeds.measure(agent, "rank", took, now=0)
    assert [agent for agent, slowness in speeds.slowness(timings).items() if slowness > 1] == ["slow"]


class Small(StepRunner):
    """Out of memory in the first so many steps of a kind."""

    def __init__(self, kind, times=10**6, error=None):
        super().__init__()
        self.kind, self.times, self.error = kind, times, error or MemoryError("Unable to allocate 9 GiB")
        self.loaded = False

    def do(self, step):
        if isinstance(step.action, self.kind) and (times := self.times):
            self.times = times - 1
            raise self.error
        self.loaded = not isinstance(step.action, Forget)
        return super().do(step)


@pytest.mark.parametrize("standing", [True, False])
@pytest.mark.parametrize(
    ("kind", "error"), [(Unpack, None), (Rank, None), (Turn, OSError(errno.ENOMEM, "No")), (Conclude, None)]
)
def test_others_finish_the_run_when_one_agent_is_out_of_memory(kind, error, standing):
    replay, undisturbed = solved("small")
    world, small = World(replay.problem, standing=standing), Small(kind, error=error)
    address = world.join(runner=small)
    world.join()
    world.until(lambda: address in world.core.scheduler.barred)
    world.pass_time(0.25)
    assert not small.loaded
    assert world.finish() == undisturbed
    assert any("left out of the run. It ran out of memory" in line for line in world.said)


def test_of_agents_that_run_out_of_memory_together_the_last_tries_again():
    replay, undisturbed = solved("small")
    world = World(replay.problem, standing=False)
    world.join(runner=Small(Turn, times=1)), world.join(runner=Small(Turn, times=1))
    assert world.finish() == undisturbed


@pytest.mark.parametrize("standing", [True, False])
def test_a_run_that_no_agent_has_the_memory_for_fails_and_the_next_goes_on(standing):
    replay, undisturbed = solved("small")
    world, runners = World(replay.problem, standing=standing), [Small(Turn), Small(Turn)]
    for runner in runners:
        world.join(runner=runner)
    world.until(lambda: world.run.ended, seconds=30)
    assert "ran out of memory. Unable to allocate 9 GiB" in str(world.run.error)
    for runner in runners:
        runner.times = 0
    world.run = world.queue("two", store := RunStore(replay.problem))
    world.until(lambda: world.run.ended)
    assert answer(store.ledger) == undisturbed
