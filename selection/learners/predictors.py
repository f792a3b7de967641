"""A learner's model for rows that come later, and such a model as the one that an outer fold tests."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .. import memory
from ..arrays import Floats, Ints, Masks, Split
from ..data.table import Table
from .base import Model, Predictor


class Refitted:
    """The Predictor of a learner that learns so quickly that it can do so again for each batch of rows."""

    def __init__(self, model: type[Model], table: Table):
        self._model, self._table, first = model, table, np.arange(min(table.rows, 10))
        self.logarithmic = model(table.take(first), [(first, first)]).logarithmic

    def outputs(self, values: Floats) -> Floats:
        table, rows = self._table, self._table.rows + len(values)
        both = replace(
            table,
            values=np.vstack([table.values, values]),
            target=np.resize(table.target, rows),
            groups=None,
            weights=None if table.weights is None else np.resize(table.weights, rows),
        )
        model = self._model(both, [(np.arange(table.rows), np.arange(table.rows, rows))])
        return model.predict(np.ones((1, table.features), bool))[0][0]


def in_pieces(outputs: Callable[[Ints], Floats], rows: Ints, cells_a_row: int) -> Floats:
    """Outputs x rows, from as many of them at a time as may be held."""
    step = max(1, memory.PASSING_CELLS // cells_a_row)
    return np.hstack([outputs(rows[start : start + step]) for start in range(0, len(rows), step)])


class Deployed:
    """The Model that fits a Predictor for each subset and split. It reads them from the whole table."""

    logarithmic = False

    def __init__(
        self, fit: Callable[[Table], Predictor], table: Table, columns: Ints, splits: Sequence[Split]
    ):
        self._fit, self._table, self._columns, self._splits = fit, table, columns, splits

    def predict(self, masks: Masks) -> tuple[Floats, Floats]:
        outputs = [
            np.hstack([self._outputs(self._columns[mask], *split) for split in self._splits])
            for mask in masks
        ]
        return np.array(outputs), np.count_nonzero(masks, axis=1).astype(np.float64)

    def _outputs(self, columns: Ints, train: Ints, test: Ints) -> Floats:
        from ..metrics.kernels import normalise

        table = self._table
        predictor = self._fit(table.take(train, columns))
        width = len(columns) * max(len(table.classes), 1)
        outputs = in_pieces(lambda rows: predictor.outputs(table.take(rows, columns).values), test, width)
        if predictor.logarithmic:
            normalise(outputs[None], True, np.empty((0, 0), np.float32))
        return outputs
