"""Runs on the simulation whose steps are computed once, and then only take their time."""

import random

from simulation import World
from skerry.agents.step_runner import StepRunner
from skerry.selection.records import Conclude
from skerry.selection.run.epoch_span import Turn
from skerry.selection.run.ledger import Ledger


def key_of(action):
    if isinstance(action, Turn):
        return f"{action.brief.search}/turn/{action.island.index}/{action.island.epoch}"
    return getattr(action, "key", "table")


class Replay:
    """A runner for any number of agents."""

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
