"""The model to take away: a learner fitted on a subset, as the outer folds tested it."""

from collections.abc import Sequence

import numpy as np

from ... import memory
from ...arrays import Floats
from ...data.folds import sample
from ...data.table import Table
from ...learners import Learner
from ...learners.predictors import in_pieces
from ...metrics.base import Metric
from ...metrics.kernels import normalise
from ...randomness import stream


class FinalModel:
    def __init__(self, table: Table, features: Sequence[int], learner: Learner, metric: Metric, seed: int):
        most = min(learner.training_rows, max(200, memory.CELLS // len(features)))
        training = table.take(
            sample(table, np.arange(table.rows), most, stream(seed, "training", 0)), np.array(features)
        )
        self.schema = training.take(np.arange(0))  # Its features, with no rows.
        self._predictor = learner.fit(learner.taming(training, np.arange(training.rows)))
        self._tilt = None if table.regression else metric.tilt(training, np.arange(training.rows))

    def outputs(self, values: Floats) -> Floats:
        """For rows that are coded like the schema: rows x the classes' probabilities, or rows x 1 for a number."""
        width = values.shape[1] * max(len(self.schema.classes), 1)
        return in_pieces(lambda rows: self._outputs(values[rows]).T, np.arange(len(values)), width).T

    def _outputs(self, values: Floats) -> Floats:
        outputs = np.ascontiguousarray(self._predictor.outputs(values))
        if self.schema.regression:
            return outputs.T
        tilt = (
            np.empty((0, 0), np.float32)
            if self._tilt is None
            else np.repeat(self._tilt[:, None], len(values), axis=1)
        )
        normalise(outputs[None], self._predictor.logarithmic, tilt)
        return outputs.T / outputs.sum(axis=0, dtype=np.float64)[:, None]
