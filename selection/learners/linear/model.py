"""The linear learner. Subsets are compared in closed form, and a front's models have their penalty tuned."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ... import memory
from ...arrays import Floats, Masks, Split
from ...data.table import Table
from ...numerics.panels import product
from ..base import NEVER, Tuning
from ..encoding import Encoding
from ..tuning import WORTHWHILE, Validation, climbed
from .likelihood import Logistic
from .scatter import Scatter

PENALTIES = tuple(3 * 10.0**power for power in range(-4, 4))
_USUAL_PENALTY = 3.0


@dataclass(frozen=True)
class LinearFit:
    encoding: Encoding
    slopes: Floats  # Dimensions x outputs.
    intercepts: Floats
    logarithmic: bool

    def outputs(self, values: Floats) -> Floats:
        outputs = product(self.slopes, self.encoding.apply(values).T) + self.intercepts[:, None]
        return outputs.astype(np.float32) if self.logarithmic else outputs


def fit(table: Table, tuning: Tuning) -> LinearFit:
    if not table.kind.nominal:
        scatter = Scatter(table, table.values[:0], memory.CELLS)
        return LinearFit(
            scatter.encoding, *scatter.coefficients(np.ones(table.features, bool), *tuning), False
        )
    encoding, classes = Encoding.learn(table.values, table.arity), len(table.classes)
    logistic = Logistic(encoding.apply(table.values), table.target, classes, table.row_weights()[None])
    logistic.settle(tuning[0])
    coefficients = _of_all_classes(logistic.coefficients.T).T
    intercepts = np.where(np.bincount(table.target, minlength=classes) > 0, coefficients[-1], NEVER)
    return LinearFit(encoding, coefficients[:-1], intercepts, True)


class Linear:
    def __init__(self, table: Table, splits: Sequence[Split]):
        self.logarithmic, self._table, self._splits = table.kind.nominal, table, splits
        self._type: type = np.float32 if table.kind.nominal else np.float64
        most = memory.CELLS // len(splits)
        self._folds = [Scatter(table.take(train), table.values[test], most) for train, test in splits]

    def predict(self, masks: Masks) -> tuple[Floats, Floats]:
        outputs: Floats = np.concatenate(
            [fold.predict(masks) for fold in self._folds], axis=2, dtype=self._type
        )
        return outputs, np.count_nonzero(masks, axis=1).astype(np.float64)

    def weigh(self, mask: Masks) -> tuple[Floats, Floats]:
        fits = [(fold, *fold.coefficients(mask)) for fold in self._folds]
        outputs: Floats = np.hstack(
            [fold.outputs(slopes, ends, mask) for fold, slopes, ends in fits], dtype=self._type
        )
        return outputs, np.array([fold.importances(slopes, mask) for fold, slopes, _ in fits])

    def tune(self, mask: Masks, start: Tuning) -> tuple[Floats, Tuning]:
        under = cache(self._logistic(mask) if self.logarithmic else self._ridge(mask))

        def error(penalty: float) -> float:
            return self._validation.error(under(penalty), self.logarithmic)

        penalty = climbed(error, PENALTIES, start[0] if start else _USUAL_PENALTY)
        # A difference of nearly equal features shows only under a very light one, with no slope leading there.
        if not self.logarithmic and error(PENALTIES[0]) < WORTHWHILE * error(penalty):
            penalty = climbed(error, PENALTIES, PENALTIES[0])
        return under(penalty), (penalty,)

    @cached_property
    def _validation(self) -> Validation:
        return Validation(self._table, self._splits)

    def _ridge(self, mask: Masks) -> Callable[[float], Floats]:
        return lambda penalty: np.hstack(
            [f.outputs(*f.coefficients(mask, penalty), mask) for f in self._folds]
        )

    def _logistic(self, mask: Masks) -> Callable[[float], Floats]:
        table, values = self._table, self._table.values[:, mask]
        says: np.ndarray = np.array(
            [np.bincount(train, table.row_weights(train), table.rows) for train, _ in self._splits]
        )
        encoded = Encoding.learn(values, table.arity[mask]).apply(values)
        logistic = Logistic(encoded, table.target, len(table.classes), says)

        def under(penalty: float) -> Floats:
            logistic.settle(penalty)
            tested = [odds[:, test] for odds, (_, test) in zip(logistic.odds, self._splits, strict=True)]
            return _of_all_classes(np.hstack(tested, dtype=np.float32))

        return under


def _of_all_classes(lines: Floats) -> Floats:
    """A lone line is the second class's, against 0 for the first."""
    return np.vstack([np.zeros_like(lines), lines]) if len(lines) == 1 else lines
