"""The linear learner on a log scale: Cox's model, and Poisson, Tweedie and Gamma regression, with a ridge penalty.

Subsets are compared in closed form, on the quadratic approximation of the loss about the fit on all features, after
Lawless and Singhal (1978). A front's models are fitted in full.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ... import memory
from ...arrays import Floats, Masks, Split, kernel
from ...data.table import Table
from ...numerics.panels import product, solve
from ...targets.base import Likelihood
from ..base import Tuning
from ..encoding import Encoding
from ..tuning import climbed
from ..working import linearised
from .model import Linear, LinearFit
from .scatter import Scatter

# A penalty is for each dimension. So its reciprocal is the variance that is expected of the output, whatever the size.
PENALTIES = (0.001, 0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)
USUAL_PENALTY = 3.0
_MOST_STEPS, _MOST_HALVINGS = 100, 10
_SETTLED = 0.003  # The gain in log likelihood under which a step is the last.
_LONGEST_STEP = 3.0  # In any row's output.
_MOST_PRECONDITIONED = 600  # Dimensions.


class Penalised:
    """The best coefficients under a ridge penalty, by conjugate gradients. The intercept is the last."""

    def __init__(self, encoded: Floats, likelihood: Likelihood):
        self._down = np.ascontiguousarray(np.hstack([encoded, np.ones((len(encoded), 1))]))
        self._across, self._likelihood = np.ascontiguousarray(self._down.T), likelihood
        self.coefficients = np.append(np.zeros(encoded.shape[1]), likelihood.start)
        self.outputs = np.full(len(encoded), likelihood.start)
        # A rough Hessian only shapes the steps, and not where they end.
        scaled = self._down * np.sqrt(likelihood.gradients(self.outputs)[1])[:, None]
        small = scaled.shape[1] <= min(_MOST_PRECONDITIONED, len(scaled))
        self._hessian = product(scaled, scaled) if small else (scaled * scaled).sum(axis=0)

    def settle(self, penalty: float, settled: float = _SETTLED) -> "Penalised":
        """Go on from the present coefficients to the best ones under that penalty."""
        likelihood, width = self._likelihood, len(self.coefficients)
        ridge = np.append(np.full(width - 1, penalty * (width - 1) * likelihood.dispersion), 0)
        whole = self._hessian.ndim == 2
        shaping = np.array(
            solve(self._hessian, ridge, np.eye(width)) if whole else 1 / (self._hessian + ridge), order="C"
        )

        def loss(outputs: Floats, coefficients: Floats) -> float:
            return likelihood.losses(outputs[None])[0] + (ridge * coefficients * coefficients).sum() / 2

        direction: Floats
        before: Floats
        direction, before, last, least = (
            np.zeros(width),
            np.zeros(width),
            1.0,
            loss(self.outputs, self.coefficients),
        )
        for _ in range(_MOST_STEPS):
            slopes, curves = likelihood.gradients(self.outputs)
            pull = _combined(self._down, slopes) - ridge * self.coefficients
            shaped = _combined(shaping, pull) if whole else shaping * pull
            if not (length := (pull * shaped).sum()) > 0:
                break
            direction = shaped + max(0.0, (length - (pull * before).sum()) / last) * direction
            before, last, moves = shaped, length, _combined(self._across, direction)
            rise = (pull * direction).sum()
            step = rise / ((curves * moves * moves).sum() + (ridge * direction * direction).sum())
            gain, most = step * rise, _LONGEST_STEP / (np.abs(moves).max() + 1e-300)
            step = min(max(step, -most), most)
            for _ in range(_MOST_HALVINGS):
                outputs, coefficients = self.outputs + step * moves, self.coefficients + step * direction
                if (tried := loss(outputs, coefficients)) <= least:
                    self.outputs, self.coefficients, least = outputs, coefficients, tried
                    break
                step /= 2
            if gain < settled * likelihood.dispersion:
                break
        return self

    def applied(self, encoded: Floats) -> Floats:
        return (
            _combined(np.ascontiguousarray(encoded.T), self.coefficients[:-1].copy()) + self.coefficients[-1]
        )


def fit(table: Table, tuning: Tuning) -> LinearFit:
    encoding = Encoding.learn(table.values, table.arity)
    coefficients = Penalised(encoding.apply(table.values), table.likelihood()).settle(tuning[0]).coefficients
    return LinearFit(encoding, coefficients[:-1, None], coefficients[-1:], False)


class LogLinear(Linear):
    def __init__(self, table: Table, splits: Sequence[Split]):
        self.logarithmic, self._table, self._splits, self._type = False, table, splits, np.float64
        self._folds, self._rows = [], []
        for train, test in splits:
            part = table.take(train)
            encoding, likelihood = Encoding.learn(part.values, part.arity), part.likelihood()
            encoded = encoding.apply(part.values)
            working = linearised(
                part, likelihood, Penalised(encoded, likelihood).settle(USUAL_PENALTY).outputs
            )
            assert working.weights is not None
            share = USUAL_PENALTY / working.weights.sum()
            self._folds.append(Scatter(working, table.values[test], memory.CELLS // len(splits), share))
            self._rows.append((encoding.owner, encoded, encoding.apply(table.values[test]), likelihood))

    def tune(self, mask: Masks, start: Tuning) -> tuple[Floats, Tuning]:
        fits = [
            (Penalised(training[:, mask[owner]], likelihood), testing[:, mask[owner]])
            for owner, training, testing, likelihood in self._rows
        ]

        @cache
        def under(penalty: float) -> Floats:
            return np.hstack([own.settle(penalty).applied(testing) for own, testing in fits])[None]

        first = start[0] if start else USUAL_PENALTY
        penalty = climbed(lambda penalty: self._validation.error(under(penalty)), PENALTIES, first, 1.0)
        return under(penalty), (penalty,)


def _combined(lines: Floats, factors: Floats) -> Floats:
    """factors @ lines."""
    total = np.zeros(lines.shape[1])
    _add_lines(lines, factors, total)
    return total


@kernel
def _add_lines(lines: Floats, factors: Floats, total: Floats) -> None:
    for line in range(len(lines)):
        factor = factors[line]
        for at in range(len(total)):
            total[at] += factor * lines[line, at]
