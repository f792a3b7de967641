"""What learners are tuned by, and blended by: the squared error of their outputs on the splits' test rows or, for
a target that has one, its likelihood there."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Floats, Split
from ..data.table import Table

WORTHWHILE = 0.998  # A step must bring the error to this share of the last.


class Validation:
    def __init__(self, table: Table, splits: Sequence[Split]):
        rows = np.concatenate([test for _, test in splits])
        self.weights, target = table.row_weights(rows), table.target[rows]
        # Outputs x rows, as a perfect model would give them.
        self.truth = (
            1.0 * (target == np.arange(len(table.classes))[:, None]) if table.kind.nominal else target[None]
        )
        ends = np.cumsum([len(test) for _, test in splits])
        self._likelihoods = [
            (table.likelihood(test), slice(end - len(test), end))
            for (_, test), end in zip(splits, ends, strict=True)
            if table.kind.by_likelihood
        ]

    def error(self, outputs: Floats, logarithmic: bool = False) -> float:
        return float(self.errors((probabilities(outputs, True) if logarithmic else outputs)[None])[0])

    def errors(self, outputs: Floats) -> Floats:
        """Of each of several models' probabilities or numbers."""
        if self._likelihoods:
            return np.sum([own.losses(outputs[:, 0, span]) for own, span in self._likelihoods], axis=0)
        misses = outputs - self.truth
        misses *= misses
        return (misses.sum(axis=1) * self.weights).sum(axis=1)

    def misses(self, outputs: Sequence[Floats]) -> tuple[list[Floats], Floats]:
        """Those of several models, and the rows' weights. A likelihood is taken as a parabola about their mean."""
        if not self._likelihoods:
            return [own - self.truth for own in outputs], self.weights
        middle = np.mean(outputs, axis=0)
        misses, weights = np.array(outputs) - middle, np.empty(middle.shape[1])
        for likelihood, span in self._likelihoods:
            slopes, weights[span] = likelihood.gradients(middle[0, span])
            own, curves = misses[:, :, span], weights[span]
            if likelihood.relative:
                own -= (own * curves).sum(axis=2, keepdims=True) / curves.sum()
            own -= slopes / curves
        return list(misses), weights


def climbed(
    error: Callable[[float], float], values: Sequence[float], start: float, worthwhile: float = WORTHWHILE
) -> float:
    """From `start`, the value that is reached by going up or else down for as long as each step is worthwhile."""
    at, least = values.index(start), error(start)
    for step in (1, -1):
        while 0 <= at + step < len(values) and (tried := error(values[at + step])) < worthwhile * least:
            at, least = at + step, tried
        if values[at] != start:
            break
    return values[at]


def probabilities(outputs: Floats, logarithmic: bool) -> Floats:
    """Of classes x rows, as a model gives them."""
    from ..metrics.kernels import normalise

    outputs = np.array(outputs, np.float32, order="C")
    normalise(outputs[None], logarithmic, np.empty((0, 0), np.float32))
    return outputs
