"""One kernel ridge fit: its width and penalty, its weights, and the slopes that say which dimensions it needs."""

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints
from ...numerics.panels import (
    blank,
    cross,
    gaussian,
    leave_one_out,
    product,
    solve_in_place,
    to_matrix,
    to_panels,
)

# The grid: a kernel falls to e^-(2^width) at the mean squared distance, and the penalty is 2^penalty.
_WIDTHS, _PENALTIES = range(-12, 7), range(-28, 9)
_FIRST = (0, -2)
_MOVES = ((-1, -1), (1, 1), (0, -2), (0, 2), (-1, 0), (1, 0), (-1, -3), (1, 3))
_WORTHWHILE = 0.998
_JITTER = 1e-7
_BLOCK = 1_024  # Rows whose kernel values are held at once.
_SLOPE_ROWS = 256


class Points:
    def __init__(self, values: Floats):
        self.values, self.count = values, len(values)
        self.panels = to_panels(values.T)
        self.lengths = (self.panels * self.panels).sum(axis=1).reshape(-1)

    def similarity(self, others: "Points", scale: float) -> Floats:
        """Panels of these points x the others. With themselves, only the upper tiles."""
        products = cross(self.panels, others.panels, self.count, others is self)
        return gaussian(products, self.lengths[: self.count], others.lengths, scale, others is self, products)


@dataclass(frozen=True)
class Tuning:
    scale: float
    penalty: float
    weights: Floats  # Of the rows that it was tuned on, as panels.
    misses: Floats  # Those rows x outputs: by how much the others fall short of each.


def tune(points: Points, targets: Floats, says: Floats, coarse: bool) -> Tuning:
    """Climb the grid by exact leave-one-out error, going on in a direction for as long as that helps.

    `says` are the rows' weights. A row that counts twice has half the penalty.
    """
    count, lengths = points.count, points.lengths
    products = cross(points.panels, points.panels, count, upper=True)
    sides, system = to_panels(targets, products.shape[1]), blank(products.shape[1], count)
    inverse = blank(products.shape[1], 1)
    unit = 1 / (2 * lengths.sum() / count or 1.0)
    tried: dict[tuple[int, int], tuple[float, Tuning]] = {}

    def error(width: int, penalty: int) -> float:
        if width not in _WIDTHS or penalty not in _PENALTIES:
            return math.inf
        if (width, penalty) not in tried:
            numbers, weights, misses = (
                np.array([unit * 2.0**width, 2.0]),
                np.empty_like(sides),
                np.empty(targets.shape),
            )
            leave_one_out(
                products, lengths, numbers, 2.0**penalty / says, sides, system, inverse, weights, misses
            )
            total = float((misses * misses * says[:, None]).sum())
            tried[width, penalty] = total, Tuning(numbers[0], 2.0**penalty, weights, misses)
        return tried[width, penalty][0]

    at, moved = _FIRST, True
    error(*at)
    while moved:
        moved = False
        for wider, heavier in _MOVES[:4] if coarse else _MOVES:
            while error(at[0] + wider, at[1] + heavier) < _WORTHWHILE * error(*at):
                at, moved = (at[0] + wider, at[1] + heavier), True
    return tried[at][1]


def evenly(count: int, most: int) -> Ints:
    return np.arange(min(count, most)) * count // min(count, most)


class Ridge:
    def __init__(
        self,
        values: Floats,
        targets: Floats,
        says: Floats,
        tuning_rows: int,
        exact_rows: int,
        centres: int,
        coarse: bool,
    ):
        """Past `exact_rows`, only so many rows are `centres`, after Nyström, and all rows fit their weights."""
        self._outputs, self.tuned_on = targets.shape[1], evenly(len(values), tuning_rows)
        self._centres = Points(values[self.tuned_on])
        self.tuning = tuning = tune(self._centres, targets[self.tuned_on], says[self.tuned_on], coarse)
        self._weights = tuning.weights
        if len(values) <= tuning_rows:
            return
        self._centres = own = Points(
            values if len(values) <= exact_rows else values[evenly(len(values), centres)]
        )
        system = own.similarity(own, tuning.scale)
        if own.count == len(values):
            self._weights = to_panels(targets, system.shape[1])
            solve_in_place(system, own.count, tuning.penalty / says, self._weights)
            return
        system *= tuning.penalty
        self._weights = blank(system.shape[1], self._outputs)
        for start in range(0, len(values), _BLOCK):
            block = Points(values[start : start + _BLOCK]).similarity(own, tuning.scale)
            roots = np.sqrt(says[start : start + _BLOCK, None])
            block[:, : len(roots)] *= roots
            system += cross(block, block, own.count, upper=True)
            self._weights += cross(
                block, to_panels(targets[start : start + _BLOCK] * roots, block.shape[1]), own.count
            )
        solve_in_place(system, own.count, _JITTER * (tuning.penalty + len(values) * 1e-4), self._weights)

    def predict(self, values: Floats) -> Floats:
        """Outputs x rows."""
        parts = []
        for start in range(0, len(values), _BLOCK):
            points = Points(values[start : start + _BLOCK])
            sums = cross(self._weights, self._centres.similarity(points, self.tuning.scale), self._outputs)
            parts.append(to_matrix(sums, self._outputs, points.count))
        return np.hstack(parts)

    def slopes(self, values: Floats, outputs: Ints) -> Floats:
        """For each dimension, the mean squared slope over some of these rows, of the output that each one names."""
        rows, centres = evenly(len(values), _SLOPE_ROWS), self._centres
        near = to_matrix(
            centres.similarity(Points(values[rows]), self.tuning.scale), centres.count, len(rows)
        )
        pulls = near * to_matrix(self._weights, centres.count, self._outputs)[:, outputs[rows]]
        slopes = product(pulls, centres.values) - pulls.sum(axis=0)[:, None] * values[rows]
        return (slopes * slopes).mean(axis=0) * self.tuning.scale**2
