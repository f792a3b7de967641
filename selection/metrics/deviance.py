"""The judge of counts and amounts. A model's outputs are the logarithms of rates."""

from collections.abc import Sequence

from ..arrays import Floats, Split
from ..data.table import Table
from .base import Judge, Metric


class MeanDeviance(Judge):
    def __init__(self, table: Table, splits: Sequence[Split], metric: Metric):
        super().__init__(table, splits, metric)
        self._whole = self.kind.likelihood(self.truth, self.weights)

    def parts(self, outputs: Floats) -> Floats:
        return 2 * self._whole.parts(outputs[0, 0])

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        weights = self.weights[span]
        likelihood = self._whole if span == slice(None) else self.kind.likelihood(self.truth[span], weights)
        return 2 * likelihood.losses(outputs[:, 0]) / weights.sum()
