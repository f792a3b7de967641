"""The measures of a subset's size, and the sizes that a front has a point for."""

import math
from dataclasses import dataclass

import numpy as np

from .arrays import Floats
from .learners import Learner
from .problem import Problem

EVERY_SIZE = 10  # Up to this many units, each size has its point.
_LEAST_GROWTH = 4 / 3  # Of the sizes beyond.
_FURTHER_SIZES = 10  # On a wide table they grow faster, so that there are only so many.
_FINEST_UNIT = 0.01  # Of the mean price. One feature that is nearly free would otherwise add dozens of sizes.


@dataclass(frozen=True, eq=False)
class Measure:
    """It prices a subset. Searches and the rule never ask which measure it is."""

    title: str
    prices: Floats  # Of each feature.
    most: float  # The size of all features or, where a model gives the size, one that it cannot pass.
    cap: float | None = None  # The user's, in this measure.
    of_model: bool = False  # Whether a subset's size is its model's own, and not the sum of its prices.

    def bounds(self, problem: Problem) -> Floats:
        """A front has a point for the best subset above each of these and within the next. The last is for `most`."""
        prices = np.array([self.prices[list(gene)].sum() for gene in problem.genes])
        base = 0.0 if self.of_model else float(self.prices[list(problem.forced)].sum())
        unit = max(self.prices.min(initial=np.inf, where=self.prices > 0), _FINEST_UNIT * prices.mean())
        units = (self.most - base) / unit if prices.any() else 0
        return np.array([*(base + unit * count for count in ladder(units, len(prices))), self.most])


def ladder(top: float, genes: int) -> list[float]:
    """0, 1, ... 10, then growing steps, and last just short of `top`."""
    if not top:
        return []
    growth, counts = max(_LEAST_GROWTH, (genes / EVERY_SIZE) ** (1 / _FURTHER_SIZES)), [0]
    while (step := counts[-1] + 1 if counts[-1] < EVERY_SIZE else round(counts[-1] * round(growth, 3))) < top:
        counts.append(step)
    crowded = counts[-1] > EVERY_SIZE and counts[-1] * math.sqrt(growth) > top
    return [*counts[: len(counts) - crowded], top * (1 - 1e-9)]


def measure_of(problem: Problem, learner: Learner) -> Measure:
    settings, features = problem.settings, problem.table.features
    offered = [*problem.forced, *(feature for gene in problem.genes for feature in gene)]
    if problem.priced:
        return Measure("cost", problem.costs, problem.cost_of(offered), settings.max_cost)
    if learner.own_size:
        return Measure(learner.own_size, np.ones(features), 2.0 * problem.table.rows, of_model=True)
    return Measure("number of features", np.ones(features), len(offered), settings.max_features)
