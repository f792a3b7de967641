"""The Predictor of a learner that has no trainer."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats
from ..data.table import Table
from .base import Model


@dataclass(frozen=True)
class Refitted:
    """It keeps the training rows, and learns from them again for each batch of later ones."""

    model: type[Model]
    table: Table

    @cached_property
    def logarithmic(self) -> bool:
        first = np.arange(min(self.table.rows, 10))
        return self.model(self.table.take(first), [(first, first)]).logarithmic

    def outputs(self, values: Floats) -> Floats:
        table, rows = self.table, self.table.rows + len(values)
        both = replace(table.take(np.arange(rows) % table.rows), values=np.vstack([table.values, values]))
        model = self.model(both, [(np.arange(table.rows), np.arange(table.rows, rows))])
        return model.predict(np.ones((1, table.features), bool))[0][0]
