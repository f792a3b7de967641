"""How far the outer folds agree on which features to keep."""

import math
from collections import Counter
from collections.abc import Sequence

import msgspec
import numpy as np

from .base import Finished


class Stability(msgspec.Struct, frozen=True):
    index: float
    frequency: dict[str, float]  # Every feature, in the table's order.
    shared: float = (
        0.0  # The share of their training rows that two folds have in common, which the index allows for.
    )


def stability(run: Finished) -> Stability | None:
    """Forced features do not count towards the index."""
    if not run.choices:
        return None
    table, trainings = run.problem.table, [train for train, _ in run.problem.outer]
    times, sizes = np.bincount(np.concatenate(trainings)), sum(map(len, trainings))
    shared = round(float((times * (times - 1)).sum()) / (sizes * (len(trainings) - 1)), 6)
    counts = Counter(feature for member in run.choices for feature in member.features)
    shares = [counts[feature] / len(run.choices) for feature in range(table.features)]
    free = np.delete(shares, run.problem.forced).tolist()
    return Stability(
        agreement(free, len(run.choices), shared), dict(zip(table.names, shares, strict=True)), shared
    )


def agreement(shares: Sequence[float], folds: int, shared: float) -> float:
    """Nogueira's index: 1 if all folds chose alike, and 0 if they agree no more than by chance.

    Folds that share rows share their luck. So chance is the agreement of folds that keep the features with the
    highest normal scores, where two folds' scores correlate as their rows overlap. Owen's function gives it.
    """
    from scipy.special import ndtri, owens_t

    variance = sum(p * (1 - p) for p in shares) / len(shares) * folds / (folds - 1)
    if not variance:
        return 1.0
    by_chance = 2 * owens_t(ndtri(sum(shares) / len(shares)), math.sqrt((1 - shared) / (1 + shared)))
    return round(max(0.0, 1 - variance / (float(by_chance) or variance)), 6)
