"""Features as the dimensions of a space, for the learners that need one."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, kernel

MOST_LEVELS = 32  # A nominal feature's rarer values share the all-zero code.
FURTHEST = 1e6  # Standard deviations; it keeps a wild test value from overflowing.
GAP = 2.0  # How far apart two nominal values lie, in standard deviations of a number.
NUMBER, MISSING = -2, -1  # Levels that are no category.


@dataclass(frozen=True)
class Encoding:
    """Each dimension is (x - centre) * scale. For a number, x is its value, and a missing one gives 0.

    For a nominal feature, x is 1 where the row has that dimension's level. Being missing is a level too.
    """

    owner: Ints  # The feature behind each dimension.
    levels: Ints
    centres: Floats
    scales: Floats

    @classmethod
    def learn(cls, values: Floats, arity: Ints) -> "Encoding":
        """Every dimension is centred, and numbers have a standard deviation of 1."""
        numeric = np.flatnonzero(arity == 0)
        centres, scales = moments(values)
        parts = [(numeric, np.full(len(numeric), NUMBER), centres[numeric], scales[numeric])]
        for feature in np.flatnonzero(arity):
            counts = np.bincount(np.fmax(values[:, feature], MISSING).astype(np.int64) + 1)
            levels = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, seen := np.count_nonzero(counts))]
            # Of two values, the second indicator would only repeat the first.
            levels, scale = (levels[1:], GAP) if seen <= 2 else (levels, GAP / math.sqrt(2))
            shares = counts[levels] / len(values)
            parts.append((np.full(len(levels), feature), levels - 1, shares, np.full(len(levels), scale)))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def apply(self, values: Floats) -> Floats:
        """Rows x dimensions."""
        encoded = np.empty((len(values), len(self.owner)))
        _encode(
            np.require(values, np.float64, ["C", "W"]),
            self.owner,
            self.levels,
            self.centres,
            self.scales,
            encoded,
        )
        return encoded


def moments(values: Floats) -> tuple[Floats, Floats]:
    """Each feature's mean, and the reciprocal of its standard deviation, or 0 if it is constant."""
    work = np.zeros((5, values.shape[1]))
    work[0], work[1] = np.inf, -np.inf
    _moments(np.require(values, np.float64, ["C", "W"]), *work)
    return work[3], work[4]


@kernel
def _moments(
    values: Floats, unit: Floats, high: Floats, known: Floats, mean: Floats, squares: Floats
) -> None:
    """Sums are taken from each feature's highest value and in units of its range, so that no square overflows."""
    features = values.shape[1]
    for r in range(len(values)):
        for f in range(features):
            value = values[r, f]
            unit[f] = value if value < unit[f] else unit[f]
            high[f] = value if value > high[f] else high[f]
    for f in range(features):
        unit[f] = 1 / (high[f] - unit[f]) if 1e-300 < high[f] - unit[f] < np.inf else 0.0
    for r in range(len(values)):
        for f in range(features):
            value = (values[r, f] - high[f]) * unit[f]
            present = value == value
            known[f] += present
            mean[f] += value if present else 0.0
            squares[f] += value * value if present else 0.0
    for f in range(features):
        mean[f] /= max(known[f], 1.0)
        variance = squares[f] / max(known[f], 1.0) - mean[f] * mean[f]
        squares[f] = unit[f] / np.sqrt(variance) if variance > 0 else 0.0
        mean[f] = high[f] + mean[f] / unit[f] if variance > 0 else 0.0


@kernel
def _encode(
    values: Floats, owner: Ints, levels: Ints, centres: Floats, scales: Floats, encoded: Floats
) -> None:
    for r in range(len(values)):
        for d in range(len(owner)):
            x = values[r, np.uint64(owner[d])]
            if levels[d] != NUMBER:
                x = 1.0 if (x if x == x else MISSING) == levels[d] else 0.0
            x = (x - centres[d]) * scales[d]
            encoded[r, d] = min(max(x, -FURTHEST), FURTHEST) if x == x else 0.0
