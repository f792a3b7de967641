"""A count or an amount for each row, with the exposure over which it came about. Its rate is predicted.

The three kinds differ in the power of the mean that the variance follows: Poisson's, Tweedie's and the Gamma's.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.elementary import exp, log
from ..randomness import stream
from .base import Kind, Likelihood, fifths

POISSON, TWEEDIE, GAMMA = 1.0, 1.5, 2.0
_MOST_DRAWN = 1e9  # Counts beyond it are amounts in all but name.


class Deviance(Likelihood):
    """Half the deviance of the rows' rates, each counted by its exposure."""

    def __init__(self, rates: Floats, exposures: Floats, weights: Floats, power: float):
        self._rates, self._weights, self._says, self._power = rates, weights, weights * exposures, power

    @cached_property
    def start(self) -> float:  # type: ignore[override]
        """Rows that are all 0 get half a count among them."""
        return float(log(((self._rates * self._says).sum() or 0.5) / self._says.sum()))

    @cached_property
    def dispersion(self) -> float:  # type: ignore[override]
        slopes, curves = self.gradients(np.full(len(self._rates), self.start))
        return float((slopes * slopes / self._weights).sum() / curves.sum()) or 1.0

    def losses(self, outputs: Floats) -> Floats:
        return self.parts(outputs).sum(axis=1)

    def parts(self, outputs: Floats) -> Floats:
        rates, means = self._rates, exp(outputs)
        if self._power == POISSON:
            return (rates * (self._logs - outputs) - rates + means) * self._says
        if self._power == GAMMA:
            return (outputs - self._logs + rates / means - 1) * self._says
        roots = np.sqrt(means)
        return 2 * (np.sqrt(rates) - roots) ** 2 / roots * self._says

    def gradients(self, outputs: Floats) -> tuple[Floats, Floats]:
        means = exp(outputs)
        curves = self._says * {POISSON: np.positive, TWEEDIE: np.sqrt, GAMMA: np.sign}[self._power](means)
        return (self._rates / means - 1) * curves, curves

    @cached_property
    def _logs(self) -> Floats:
        return log(self._rates)


class Rates(Kind):
    partner, by_likelihood = "exposure", True
    binned = "the target was brought to one exposure, and cut into up to five bins"

    def __init__(self, name: str, noun: str, power: float, metric: str):
        self.name, self.noun, self.power, self._metric = name, noun, power, metric
        self.dtype = np.dtype([(name, "<f8"), ("exposure", "<f8")])

    def fault(self, target: np.ndarray, name: str, classes: Sequence[str]) -> str | None:
        values = target[self.name]
        if values.min() < 0:
            return f'"{name}" goes down to {values.min():g}, and {self.noun} cannot be negative.'
        if target["exposure"].min() <= 0:
            return f'The exposure of "{name}" must be above 0 in every row.'
        if not values.any():
            return f'"{name}" is 0 in every row, so there is nothing to predict.'
        if self.power == GAMMA and not values.all():
            return (
                f'Gamma deviance needs amounts above 0, and "{name}" is 0 in {np.count_nonzero(values == 0):,} of '
                "its rows. Leave those out, or use neg_mean_tweedie_deviance."
            )
        if not np.ptp(rates := self.plain(target)):
            return f'The target "{name}" has a single rate, {rates[0]:g}, so there is nothing to predict.'
        return None

    def described(self, target: np.ndarray, classes: Sequence[str]) -> str:
        values, exposure = target[self.name], target["exposure"]
        unit = "a row" if (exposure == 1).all() else "for a unit of exposure"
        return (
            f"{'counts' if self.power == POISSON else 'amounts'} from {values.min():g} to {values.max():g}, "
            f"on average {values.sum() / exposure.sum():.3g} {unit}"
        )

    def default_metric(self, target: np.ndarray, weights: Floats, classes: Sequence[str]) -> str:
        return self._metric

    def strata(self, target: np.ndarray) -> Ints:
        return (target[self.name] > 0).astype(np.int64)

    def likelihood(self, target: np.ndarray, weights: Floats) -> Likelihood:
        return Deviance(self.plain(target), target["exposure"], weights, self.power)

    def bins(self, target: np.ndarray) -> Ints:
        """Each row is brought to the mean exposure, so that a feature which only tells the exposure says nothing.

        A longer one keeps each count, or its amount, by chance. A shorter one is topped up at the rate of all rows.
        """
        values, rng = target[self.name], stream(0, "exposures")
        shares = target["exposure"] / target["exposure"].mean()
        if not np.ptp(shares) or not values.any():
            return fifths(values)
        kept, lacking = np.minimum(1 / shares, 1), np.maximum(1 - shares, 0)
        if self.power == POISSON and not (values % 1).any() and values.max() < _MOST_DRAWN:
            return fifths(rng.binomial(values.astype(np.int64), kept) + rng.poisson(lacking * values.mean()))
        if values.all():
            return fifths(self.plain(target))
        added = rng.choice(values[values > 0], len(values)) * (
            rng.random(len(values)) < lacking * np.mean(values > 0)
        )
        return fifths(values * (rng.random(len(values)) < kept) + added)

    def plain(self, target: np.ndarray) -> np.ndarray:
        return target[self.name] / target["exposure"]

    def for_sklearn(self, target: np.ndarray, weights: Floats | None) -> tuple[np.ndarray, Floats | None]:
        if (target["exposure"] == 1).all():
            return self.plain(target), weights
        return self.plain(target), target["exposure"] * (1 if weights is None else weights)

    def predictions(self, outputs: Floats) -> Floats:
        return exp(outputs)

    def outputs(self, predictions: Floats) -> Floats:
        return log(predictions)


COUNTS = Rates("counts", "a count", POISSON, "neg_mean_poisson_deviance")
TOTALS = Rates(
    "totals", "an amount", TWEEDIE, "neg_mean_tweedie_deviance"
)  # Often 0, as a year's claims are.
AMOUNTS = Rates("amounts", "an amount", GAMMA, "neg_mean_gamma_deviance")
