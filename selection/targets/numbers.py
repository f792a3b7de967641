"""A number for each row, which is predicted on its own scale."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from .base import Kind, fifths, mid_ranks


class Numbers(Kind):
    name, noun, dtype, tamed = "numbers", "a number", np.dtype(np.float64), True
    binned = "the target was cut into up to five bins of equal count"

    def fault(self, target: np.ndarray, name: str, classes: Sequence[str]) -> str | None:
        if (target == target[0]).all():
            return f'The target "{name}" has a single value, {target[0]:g}, so there is nothing to predict.'
        return None

    def described(self, target: np.ndarray, classes: Sequence[str]) -> str:
        return f"regression, from {target.min():g} to {target.max():g}"

    def default_metric(self, target: np.ndarray, weights: Floats, classes: Sequence[str]) -> str:
        return "neg_root_mean_squared_error"

    def guess(self, target: np.ndarray, weights: Floats, classes: int) -> Floats:
        return np.array([np.average(target, weights=weights)])

    def surprises(self, target: np.ndarray, weights: Floats, everyone: np.ndarray, classes: int) -> Floats:
        return mid_ranks(target)[:, None]

    def bins(self, target: np.ndarray) -> Ints:
        return fifths(target)

    def rough_bins(self, target: np.ndarray) -> Ints:
        return np.searchsorted(np.quantile(target, [1 / 3, 2 / 3]), target)

    def evidence(self, outputs: Floats) -> Floats:
        return outputs - np.median(outputs)  # Only their order matters, which float32 could lose.


NUMBERS = Numbers()
