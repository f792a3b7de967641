"""How far the outer folds agree on which features to keep."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from .base import Finished


class Stability(msgspec.Struct, frozen=True):
    index: float
    frequency: dict[str, float]  # Every feature, in the table's order.


def stability(run: Finished) -> Stability | None:
    return (
        agreement([outcome.chosen for outcome in run.folds], run.problem.table.names) if run.folds else None
    )


def agreement(subsets: Sequence[Sequence[int]], names: Sequence[str]) -> Stability:
    """Nogueira's index: 1 if the subsets are all the same, about 0 if they agree no more than chance."""
    counts = Counter(feature for subset in subsets for feature in subset)
    shares = [counts[feature] / len(subsets) for feature in range(len(names))]
    variance = sum(p * (1 - p) for p in shares) / len(names) * len(subsets) / (len(subsets) - 1)
    density = sum(shares) / len(names)
    index = 1 - variance / (density * (1 - density)) if variance else 1.0
    return Stability(index, dict(zip(names, shares, strict=True)))
