"""How long each row was followed, and whether the event came then. A model's output is the log of a relative hazard."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.elementary import exp, log
from ..randomness import stream
from .base import Baseline, Kind, Likelihood

_FEWEST_EVENTS = 2
_TESTED_SHARES = (
    np.arange(2, 19) / 20
)  # Of the events, which have come by the times at which chances are tested.
_BINNED_SHARES = (0.3, 0.6, 0.9)
_LEAST_CURVE = 1e-9  # That of a row which left before any event.


class RiskSets:
    """The rows from the last to leave to the first, so that those at risk at any time are the first so many.

    At one time, censored rows come before events: they are known to have outlived them.
    """

    def __init__(self, target: np.ndarray):
        self.order = np.lexsort((target["event"], -target["time"]))
        self.places = np.flatnonzero(target["event"][self.order])  # Of the events, in that order.
        self.events = self.order[self.places]
        _, first, self.tie, self.sizes = np.unique(
            -target["time"][self.events], return_index=True, return_inverse=True, return_counts=True
        )
        # For each event: the rows that outlived it, and those with the events that tie with it.
        self.outliving = self.places[first][self.tie]
        self.at_risk = self.outliving + self.sizes[self.tie]


class PartialLikelihood(Likelihood):
    """Cox's, with Efron's rule for ties: tied events leave the rows at risk in equal steps."""

    relative, start, dispersion = True, 0.0, 1.0

    def __init__(self, target: np.ndarray, weights: Floats):
        self._sets = sets = RiskSets(target)
        self._weights, self._events = weights, weights * target["event"]
        self._gone = (sets.places - sets.outliving) / sets.sizes[sets.tie]
        self._says = (np.bincount(sets.tie, weights[sets.events]) / sets.sizes)[sets.tie]

    def losses(self, outputs: Floats) -> Floats:
        logs = log(self._totals(exp(outputs) * self._weights))
        return (logs * self._says).sum(axis=1) - (outputs * self._events).sum(axis=1)

    def parts(self, outputs: Floats) -> Floats:
        """A row also has a part in the events that it outlived. The slopes add up to 0, and pass that part to it."""
        parts = -outputs * self._events - self.gradients(outputs)[0]
        parts[self._sets.events] += log(self._totals(exp(outputs[None]) * self._weights))[0] * self._says
        return parts

    def gradients(self, outputs: Floats) -> tuple[Floats, Floats]:
        """The slopes are martingale residuals: a row's events, less those that were expected of it."""
        sets, risks, cells = self._sets, exp(outputs) * self._weights, len(outputs) + 1
        hazards = self._says / self._totals(risks[None])[0]
        steps = np.bincount(sets.at_risk, hazards * (1 - self._gone), cells)
        steps = steps + np.bincount(sets.outliving, hazards * self._gone, cells)
        expected = np.empty(len(outputs))
        expected[sets.order[::-1]] = np.cumsum(steps[:0:-1])
        expected *= risks
        return self._events - expected, np.maximum(expected, _LEAST_CURVE * self._weights)

    def _totals(self, risks: Floats) -> Floats:
        """Models x events: the summed risk of the rows that each event is compared with."""
        sums = np.zeros((len(risks), risks.shape[1] + 1))
        np.cumsum(risks.take(self._sets.order, axis=1), axis=1, out=sums[:, 1:])
        whole, rest = sums.take(self._sets.at_risk, axis=1), sums.take(self._sets.outliving, axis=1)
        return whole * (1 - self._gone) + rest * self._gone


class Survival(Kind):
    name, noun, partner = "survival", "a survival time", "event"
    by_likelihood = over_time = True
    dtype = np.dtype([("time", "<f8"), ("event", "<f8")])
    binned = "the times were cut into up to four bins, and a censored row was given a later one at random"

    def fault(self, target: np.ndarray, name: str, classes: Sequence[str]) -> str | None:
        if target["time"].min() < 0:
            return f'"{name}" goes down to {target["time"].min():g}, and {self.noun} cannot be negative.'
        if not np.isin(target["event"], (0, 1)).all():
            return f'An event of "{name}" is neither 0 nor 1.'
        if (events := target["event"].sum()) < _FEWEST_EVENTS:
            found = "Only one row has the event" if events else "No row has the event: all are censored"
            return f'{found}, so nothing can be learned about "{name}".'
        if not RiskSets(target).outliving.any():
            return f'No row outlived an event in "{name}", so there is nothing to predict.'
        return None

    def described(self, target: np.ndarray, classes: Sequence[str]) -> str:
        events, times = int(target["event"].sum()), target["time"]
        return (
            f"survival times from {times.min():g} to {times.max():g}, with {events:,} events and "
            f"{len(target) - events:,} censored"
        )

    def default_metric(self, target: np.ndarray, weights: Floats, classes: Sequence[str]) -> str:
        return "concordance_index"

    def strata(self, target: np.ndarray) -> Ints:
        return target["event"].astype(np.int64)

    def likelihood(self, target: np.ndarray, weights: Floats) -> Likelihood:
        return PartialLikelihood(target, weights)

    def bins(self, target: np.ndarray) -> Ints:
        """A censored row's bin is drawn from the curve of all rows, so a feature that only tells who is censored says
        nothing."""
        times, events = target["time"], target["event"] > 0
        if not events.any():
            return np.zeros(len(target), np.int64)
        cuts = np.unique(np.quantile(times[events], _BINNED_SHARES, method="lower"))
        at_cuts, own = (kaplan_meier(target, np.ones(len(target)), when) for when in (cuts, times))
        drawn = np.searchsorted(-at_cuts, -own * stream(0, "censored").random(len(target)))
        return np.where(events, np.searchsorted(cuts, times), drawn)

    def plain(self, target: np.ndarray) -> np.ndarray:
        return target["time"].copy()

    def for_sklearn(self, target: np.ndarray, weights: Floats | None) -> tuple[np.ndarray, Floats | None]:
        y = np.empty(len(target), [("event", bool), ("time", float)])
        y["event"], y["time"] = target["event"], target["time"]
        return y, weights

    def baseline(self, target: np.ndarray, weights: Floats, outputs: Floats) -> Baseline:
        """Breslow's."""
        times, events, _, at_risk = _life_table(target, weights, exp(outputs))
        return Baseline(times[events > 0], np.cumsum(events / at_risk)[events > 0])

    def times(self, target: np.ndarray) -> Floats:
        """From a tenth of the events to nine tenths."""
        ended = target["time"][target["event"] > 0]
        if not len(ended):
            return target["time"][:1].copy()
        times = np.unique(np.quantile(ended, _TESTED_SHARES, method="lower"))
        return times[(times < target["time"].max()) | (times == times[0])]

    def evidence(self, outputs: Floats) -> Floats:
        """The risk and, if the model gives it, the chance of surviving to the middle one of the `times`."""
        return outputs[:, [0, 1 + (outputs.shape[1] - 1) // 2]] if outputs.shape[1] > 1 else outputs


def kaplan_meier(target: np.ndarray, weights: Floats, when: Floats, of_censoring: bool = False) -> Floats:
    """The chance of no event up to each of some times or, `of_censoring`, that of still being followed."""
    times, events, censored, at_risk = _life_table(target, weights, np.ones(len(target)))
    leaving, among = (censored, at_risk - events) if of_censoring else (events, at_risk)
    curve = np.cumprod(np.clip(1 - leaving / np.maximum(among, 1e-300), 0, 1))
    return np.append(1, curve)[np.searchsorted(times, when, "right")]


def _life_table(target: np.ndarray, weights: Floats, risks: Floats) -> tuple[np.ndarray, ...]:
    """The distinct times and, at each: the events, the censored rows, and the summed risk of those still there."""
    times, place = np.unique(target["time"], return_inverse=True)
    events, censored = (np.bincount(place, weights * (target["event"] == side)) for side in (1, 0))
    return times, events, censored, np.cumsum(np.bincount(place, weights * risks)[::-1])[::-1]


SURVIVAL = Survival()
