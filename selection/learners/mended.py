"""Any learner on mended cells, as if the columns that mark gaps were parts of their features."""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np

from ..arrays import Floats, Masks, Split
from ..data.cells import Mending
from ..data.table import Table
from .base import Model, Predictor, Weigher


class MendedModel:
    def __init__(
        self, model: type[Model], extremes: bool, counts_features: bool, table: Table, splits: Sequence[Split]
    ):
        mending = Mending.learn(table, np.unique(np.concatenate([train for train, _ in splits])), extremes)
        self._model, self._owner = model(mending.table(table), splits), mending.owner
        self._counts_features, self.logarithmic = counts_features, self._model.logarithmic

    def predict(self, masks: Masks) -> tuple[Floats, Floats]:
        if len(self._owner) == masks.shape[1]:
            return self._model.predict(masks)
        outputs, sizes = self._model.predict(np.ascontiguousarray(masks[:, self._owner]))
        return outputs, np.count_nonzero(masks, axis=1).astype(np.float64) if self._counts_features else sizes


class MendedWeigher(MendedModel):
    def weigh(self, mask: Masks, split: int) -> tuple[Floats, np.ndarray]:
        outputs, importances = cast(Weigher, self._model).weigh(mask[self._owner], split)
        return outputs, np.bincount(self._owner, importances)


class MendedPredictor:
    def __init__(self, fit: Callable[[Table], Predictor], extremes: bool, table: Table):
        self._mending = Mending.learn(table, np.arange(table.rows), extremes)
        self._predictor = fit(self._mending.table(table))
        self.logarithmic = self._predictor.logarithmic

    def outputs(self, values: Floats) -> Floats:
        return self._predictor.outputs(self._mending.values(values))
