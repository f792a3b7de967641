"""What a kind of target states about itself. Other code asks the kind, and never compares its name.

A `target` is an array with one entry for each row, and `weights` have a mean of 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..numerics.elementary import exp


class Likelihood:
    """The loss of some rows, given a model's outputs for them: the logarithms of their rates, means or hazards."""

    relative = False  # Whether only the differences between rows' outputs matter.
    start: float  # The output of a model of no features.
    dispersion: (
        float  # The variance of a row's slope over its curvature. A loss over this is a log likelihood.
    )

    def losses(self, outputs: Floats) -> Floats:
        """From models x rows to each model's loss, summed over the rows."""
        raise NotImplementedError

    def parts(self, outputs: Floats) -> Floats:
        """Each row's share in one model's loss."""
        raise NotImplementedError

    def gradients(self, outputs: Floats) -> tuple[Floats, Floats]:
        """For each row: how fast the loss falls as its output rises, and the expected curvature, which is above 0."""
        raise NotImplementedError


@dataclass(frozen=True)
class Baseline:
    """The cumulative hazard of a row whose output is 0, from each of some ascending times on."""

    times: Floats
    hazards: Floats

    def survival(self, outputs: Floats, times: Floats) -> Floats:
        """Rows x times: the chance of no event up to then. After the last of its own times, it stays as it is."""
        hazards = np.append(0, self.hazards)[np.searchsorted(self.times, times, "right")]
        return exp(-exp(outputs)[:, None] * hazards)


class Kind:
    name: str
    noun: str  # As in "the target is a number".
    dtype: np.dtype  # Of its array. With fields, a row's target is a pair.
    partner = ""  # What the column is called that completes the pair.
    nominal = False  # Whether a model has an output for each class.
    by_likelihood = False  # Whether a model's output is a logarithm, and is learned by `likelihood`.
    tamed = False  # Whether a value far beyond the rest is wild, and is drawn in.
    over_time = False  # Whether a model also gives chances over time.
    binned = ""  # How `bins` makes classes of it, in words.

    def __reduce__(self) -> str | tuple[Any, ...]:
        """There is one of each, in any process."""
        return self.name.upper()

    def fault(self, target: np.ndarray, name: str, classes: Sequence[str]) -> str | None:
        """Why nothing can be learned from it, if that is so."""
        raise NotImplementedError

    def described(self, target: np.ndarray, classes: Sequence[str]) -> str:
        raise NotImplementedError

    def default_metric(self, target: np.ndarray, weights: Floats, classes: Sequence[str]) -> str:
        raise NotImplementedError

    def strata(self, target: np.ndarray) -> Ints:
        """Folds and samples take their share of each."""
        return np.zeros(len(target), dtype=np.int64)

    def guess(self, target: np.ndarray, weights: Floats, classes: int) -> Floats:
        """The outputs of a model of no features."""
        return np.array([self.likelihood(target, weights).start])

    def likelihood(self, target: np.ndarray, weights: Floats) -> Likelihood:
        raise NotImplementedError

    def surprises(self, target: np.ndarray, weights: Floats, everyone: np.ndarray, classes: int) -> Floats:
        """Rows x outputs: what each output goes with, if there is signal. The rows are some of `everyone`."""
        return self._at_guess(target, weights)[0][:, None]

    def variances(self, target: np.ndarray, weights: Floats) -> Floats | None:
        """Of the rows' surprises, with a mean of 1, if they differ: a row that was watched for longer says more."""
        if not self.by_likelihood:
            return None
        curves = self._at_guess(target, weights)[1]
        return curves / curves.mean()

    def bins(self, target: np.ndarray) -> Ints:
        """Classes from 0 up, for what can only count."""
        raise NotImplementedError

    def rough_bins(self, target: np.ndarray) -> Ints:
        """The same, for a test on the few rows that lack a value."""
        return self.bins(target)

    def plain(self, target: np.ndarray) -> np.ndarray:
        """One class or number for each row, as a reader of the table would see it."""
        return target

    def for_sklearn(self, target: np.ndarray, weights: Floats | None) -> tuple[np.ndarray, Floats | None]:
        """`y` and `sample_weight`."""
        return target, weights

    def predictions(self, outputs: Floats) -> Floats:
        """From a model's lone output to what users are given."""
        return outputs

    def outputs(self, predictions: Floats) -> Floats:
        return predictions

    def baseline(self, target: np.ndarray, weights: Floats, outputs: Floats) -> Baseline:
        """From the outputs of a model's training rows, what it needs to give chances over time."""
        raise NotImplementedError

    def times(self, target: np.ndarray) -> Floats:
        """Those at which such chances are tested. In a test, they follow the model's own output."""
        raise NotImplementedError

    def evidence(self, outputs: Floats) -> Floats:
        """What an outer fold keeps of its rows x outputs. It travels as float32."""
        return outputs

    def packed(self, target: np.ndarray) -> bytes:
        return target.astype(self.dtype if self.dtype.names else "<f8").tobytes()

    def unpacked(self, data: bytes, classes: int) -> np.ndarray:
        """Raises ValueError if a row has no target of this kind."""
        numbers = np.frombuffer(data, "<f8")
        if not np.isfinite(numbers).all():
            raise ValueError("a row has no target")
        if bool(classes) != self.nominal or (classes and ((numbers < 0) | (numbers >= classes)).any()):
            raise ValueError("an index is out of range")
        return (np.frombuffer(data, self.dtype) if self.dtype.names else numbers).astype(self.dtype)

    def paired(self, values: Floats, partners: Floats) -> np.ndarray:
        target = np.empty(len(values), self.dtype)
        for field, column in zip(self.dtype.names or (), (values, partners), strict=True):
            target[field] = column
        return target

    def _at_guess(self, target: np.ndarray, weights: Floats) -> tuple[Floats, Floats]:
        """Each row's slope and curvature under a model of no features, without its own weight."""
        likelihood = self.likelihood(target, weights)
        slopes, curves = likelihood.gradients(np.full(len(target), likelihood.start))
        return slopes / weights, curves / weights


def mid_ranks(values: Floats) -> Floats:
    """Scaled to lie about zero between -1/2 and 1/2."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[place] / len(values) - 0.5


def fifths(values: Floats) -> Ints:
    """Up to five bins of equal count, and at least two if the values differ."""
    cuts = np.unique(np.quantile(values, [0.2, 0.4, 0.6, 0.8], method="lower"))
    cuts = cuts[cuts < values.max()]
    return np.searchsorted(cuts if len(cuts) else np.unique(values)[-2:-1], values)
