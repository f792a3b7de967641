"""What a model says of some rows, whoever ran it."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .blend import Blend


class Predicted(NamedTuple):
    values: np.ndarray  # Each row's number, or the index of its class.
    probabilities: Floats | None = None  # Rows x classes.


def predicted_by(model: Blend, values: Floats) -> Predicted:
    outputs = model.outputs(values)
    return Predicted(model.predictions(outputs), outputs if model.schema.classes else None)
