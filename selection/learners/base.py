"""What a learner must provide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Floats, Ints, Masks, Split
from ..data.table import Table
from ..metrics.base import Metric

NEVER = -1e30  # The log odds of a class with no training rows.
Tuning = tuple[float, ...]


class Model(Protocol):
    """A built-in learner, made from a dense table and splits of its rows, with all shared work done.

    Several threads call it at once. A subset's outputs never depend on its batch or on a cache.
    """

    # Whether `predict` gives logarithms of unnormalised probabilities, not probabilities.
    logarithmic: bool

    def __init__(self, table: Table, splits: Sequence[Split]): ...

    def predict(self, masks: Masks) -> tuple[Floats, Floats]:
        """Outputs and sizes for a C-ordered batch of subsets, which may include the empty one.

        Outputs are C-ordered, subsets x declared classes x the splits' test rows end to end, as float32; for
        any other target, subsets x 1 x test rows as float64. A size is the number of features or, for a tree, its
        nodes averaged over the splits.
        """


class Weigher(Model, Protocol):
    """A model that can tell how much it needs each feature."""

    def weigh(self, mask: Masks) -> tuple[Floats, Floats]:
        """One subset's outputs, and splits x features of importances, each from its split's training rows.

        A feature that a fit did not use has 0, and one that misled it may have less.
        """


class Tuner(Model, Protocol):
    """A model whose learner has settings that are worth choosing for each subset of a front."""

    def tune(self, mask: Masks, start: Tuning) -> tuple[Floats, Tuning]:
        """A subset's outputs under the settings that do best on the splits, and those settings.

        They are sought from `start`, which are those of a like subset, or empty.
        """


class Predictor(Protocol):
    """A fitted model of all the features of a dense table, as plain data."""

    @property
    def logarithmic(self) -> bool: ...

    def outputs(self, values: Floats) -> Floats:
        """Outputs x rows, as a Model gives them."""


class SplitBySplit:
    """A Weigher whose subsets share no work but each split's preparation."""

    _splits: int

    def predict(self, masks: Masks) -> tuple[Floats, Floats]:
        outputs = [np.hstack([self._outputs(mask, split) for split in range(self._splits)]) for mask in masks]
        return np.array(outputs), np.count_nonzero(masks, axis=1).astype(np.float64)

    def weigh(self, mask: Masks) -> tuple[Floats, Floats]:
        outputs, importances = zip(*(self._weigh(mask, split) for split in range(self._splits)), strict=True)
        return np.hstack(outputs), np.array(importances)

    def _weigh(self, mask: Masks, split: int) -> tuple[Floats, Floats]:
        raise NotImplementedError

    def _outputs(self, mask: Masks, split: int) -> Floats:
        return self._weigh(mask, split)[0]


@dataclass(frozen=True)
class Forecast:
    """What one subset says about the splits' test rows, end to end."""

    predictions: Floats  # The class index or value of each row.
    evidence: Floats  # Rows x classes, higher for a likelier class; rows x 1 for any other target.
    losses: Floats  # The metric on each split.
    parts: Floats  # The search score of each test row or, where it has none, of each split.


class Scorer(Protocol):
    """Scores subsets of some columns on fixed splits. Several threads call it at once."""

    def score(self, masks: Masks) -> Floats:
        """Subsets x 3, float64: search score, the metric as a loss, size. Both are FAILED after a failure."""

    def forecast(self, mask: Masks) -> Forecast: ...


# Given the whole table, the columns that masks refer to, splits of the whole table's rows, and the metric.
# A user's estimator enters a run as one of these.
ScorerFactory = Callable[[Table, Ints, Sequence[Split], Metric], Scorer]
