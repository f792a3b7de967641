"""A class for each row, as its index among the table's classes."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from .base import Kind

DOMINANT = 0.8  # Where one class has more of the rows than this, guessing it is hard to beat.
_MOST_SHOWN = 5


class Classes(Kind):
    name, noun, dtype, nominal = "classes", "a class", np.dtype(np.int64), True

    def fault(self, target: np.ndarray, name: str, classes: Sequence[str]) -> str | None:
        if (target == target[0]).all():
            return f'The target "{name}" has a single class, "{classes[target[0]]}", so there is nothing to predict.'
        if np.bincount(target).max() < 2:
            return f'Every row has its own class of "{name}". Is that the right target?'
        return None

    def described(self, target: np.ndarray, classes: Sequence[str]) -> str:
        counts = np.bincount(target)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        shown = ", ".join(f'"{_short(classes[c])}" {counts[c]:,}' for c in order[:_MOST_SHOWN])
        return f"{len(order):,} classes ({shown}{'...' if len(order) > _MOST_SHOWN else ''})"

    def default_metric(self, target: np.ndarray, weights: Floats, classes: Sequence[str]) -> str:
        uneven = np.bincount(target, weights).max() > DOMINANT * len(target)
        numbered = all(name.isdecimal() for name in classes)
        # Evened out, a count's rare values would be predicted many times too often.
        if not uneven or (numbered and looks_like_a_count(np.array(classes, float)[target])):
            return "accuracy"
        return "balanced_accuracy"

    def strata(self, target: np.ndarray) -> Ints:
        return target

    def guess(self, target: np.ndarray, weights: Floats, classes: int) -> Floats:
        return np.bincount(target, weights, classes) / len(target)

    def surprises(self, target: np.ndarray, weights: Floats, everyone: np.ndarray, classes: int) -> Floats:
        # Between weighing rows alike, which hides a rare class, and classes alike, which lets one row decide.
        say = 1 / np.sqrt(np.maximum(np.bincount(everyone, minlength=classes), 1))
        return (target[:, None] == np.arange(classes)) * say

    def bins(self, target: np.ndarray) -> Ints:
        return target


def looks_like_a_count(values: Floats) -> bool:
    """0, 1, 2 and so on, ever rarer but for what chance does to the last few."""
    found, rows = np.unique(values, return_counts=True)
    if len(found) < 3 or (found % 1).any() or found[:3].tolist() != [0, 1, 2]:
        return False
    rises = np.diff(rows) / np.sqrt(rows[1:] + rows[:-1])  # In standard errors.
    return bool(rises[0] < -2 and rises[1] < 0 and (rises < 2).all())


def _short(label: str) -> str:
    return label if len(label) <= 50 else f"{label[:47]}..."


CLASSES = Classes()
