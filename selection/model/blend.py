"""The model of a subset, as plain data. It holds nothing of the table that it learned from but what its parts do."""

from dataclasses import dataclass

import numpy as np

from .. import memory
from ..arrays import Floats
from ..data.cells import Mending
from ..data.table import Table
from ..learners.base import Predictor
from ..learners.tuning import probabilities
from ..targets.base import Baseline


@dataclass(frozen=True)
class Fitted:
    """One learner's part."""

    learner: str
    weight: float
    mending: Mending | None
    predictor: Predictor
    # If it learned from a sample in which rare classes had more than their share, this puts the shares back.
    shift: Floats | None

    def outputs(self, values: Floats) -> Floats:
        outputs = self.predictor.outputs(self.mending.values(values) if self.mending else values)
        if self.shift is None:
            return outputs
        shifted = probabilities(outputs, self.predictor.logarithmic) * self.shift[:, None]
        return shifted / shifted.sum(axis=0)


@dataclass(frozen=True)
class Blend:
    schema: Table  # Its features and classes, with no rows.
    parts: tuple[Fitted, ...]  # Their weights add up to 1.
    # Under a balanced metric, a class is predicted by its probability times this. The probabilities stay as they are.
    tilt: Floats | None
    rows: int  # The fewest that a part learned from.
    baseline: Baseline | None = None  # For survival times.

    def outputs(self, values: Floats) -> Floats:
        """For rows that are coded like the schema: rows x the classes' probabilities, or else rows x 1."""
        outputs = np.zeros((max(len(self.schema.classes), 1), len(values)))
        step = max(1, memory.PASSING_CELLS // (values.shape[1] * len(outputs)))
        for start in range(0, len(values), step):
            for part in self.parts:
                outputs[:, start : start + step] += part.weight * part.outputs(values[start : start + step])
        return outputs.T

    def predictions(self, outputs: Floats) -> np.ndarray:
        """From `outputs` to each row's number, risk or rate, or the index of its class."""
        if not self.schema.kind.nominal:
            return self.schema.kind.predictions(outputs[:, 0])
        return (outputs if self.tilt is None else outputs * self.tilt).argmax(axis=1)

    def threshold(self, positive: int) -> float:
        """Of two classes: the probability above which that one is predicted."""
        return 0.5 if self.tilt is None else float(1 - self.tilt[positive] / self.tilt.sum())
