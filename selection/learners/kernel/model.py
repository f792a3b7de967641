"""Kernel ridge as a learner: scaled features in, and for classes, calibrated probabilities out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ...arrays import Floats, Ints, Masks, Split
from ...data.table import Table
from ...numerics.panels import product
from ..base import SplitBySplit, Tuning
from ..encoding import Encoding
from ..tuning import WORTHWHILE, Validation, climbed
from .links import LINKS, shares_of
from .ridge import slopes_of, sums_of, weights_of

FURTHEST = 8.0  # Standard deviations.
# A tuning is a narrowness, a penalty and a link. At a narrowness of 1 the kernel is 1/2 at the mean squared distance.
USUAL = (1.0, 0.125, 1.3, 0.04, 1.0)
NARROWNESSES = tuple(3.0**power for power in range(-5, 6))
PENALTIES = tuple(8.0**power for power in range(-10, 3))
# Centres for comparing subsets, and for tuning. The model that is handed over has more, by its dimensions.
FEW_CENTRES, MORE_CENTRES = 64, 96
CENTRES_A_DIMENSION, MOST_CENTRES = 32, 512
_MOST_CELLS = (
    2**18
)  # In those centres. Among very many dimensions the kernel is nearly linear, and needs few.
_POOLED = 3  # Rows of which a centre of that model is the mean, so that it gives away none of them.
_SLOPE_ROWS = 256
_SURENESS = (
    0.04  # In rows, the price of a steeper link. Where no row is got wrong, nothing else would bound it.
)


@dataclass(frozen=True)
class KernelFit:
    encoding: Encoding
    centres: Floats  # Centres x dimensions.
    scale: float
    weights: Floats  # Centres x outputs.
    prior: Floats  # The shares of the classes, or the mean.
    link: Floats  # Empty for a number.
    logarithmic = False

    def outputs(self, values: Floats) -> Floats:
        rows, used = drawn_in(self.encoding.apply(values)), np.arange(self.centres.shape[1])
        return _linked(sums_of(rows, self.centres, used, self.scale, self.weights), self.prior, self.link)


def fit(table: Table, tuning: Tuning) -> KernelFit:
    narrowness, penalty, *link = tuning
    rows = _Training(table)
    used = np.arange(len(rows.variances))
    centres = _pooled(
        rows.values,
        max(
            min(CENTRES_A_DIMENSION * len(used), MOST_CENTRES, _MOST_CELLS // (len(used) or 1)), MORE_CENTRES
        ),
    )
    scale, weights = rows.fit(centres, used, narrowness, [penalty])
    return KernelFit(rows.encoding, centres, scale, weights, rows.prior, np.array(link))


class Kernel(SplitBySplit):
    logarithmic = False

    def __init__(self, table: Table, splits: Sequence[Split]):
        self._splits, self._validation = len(splits), Validation(table, splits)
        self._link = np.array(USUAL[2:] * table.kind.nominal)
        self._folds = [_Fold(table.take(train), table.values[test]) for train, test in splits]

    def tune(self, mask: Masks, start: Tuning) -> tuple[Floats, Tuning]:
        (narrowness, penalty, *_), last, folds = start or USUAL, np.inf, self._folds
        while penalty < last:  # Smooth relations among collinear features want a penalty many steps lighter.
            last, (narrowness, penalty, sums) = penalty, self._around(mask, narrowness, penalty)
        pairs = list(
            zip(np.split(sums, np.cumsum([len(f.testing) for f in folds[:-1]]), axis=1), folds, strict=True)
        )
        if not len(self._link):
            return np.hstack([own + fold.prior for own, fold in pairs]), (narrowness, penalty)
        shares = np.concatenate([shares_of(own, fold.prior, LINKS) for own, fold in pairs], axis=2)
        errors = self._validation.errors(shares) + _SURENESS * LINKS[:, 0] * LINKS[:, 2]
        return shares[errors.argmin()], (narrowness, penalty, *LINKS[errors.argmin()].tolist())

    def _around(self, mask: Masks, narrowness: float, penalty: float) -> tuple[float, float, Floats]:
        """The best narrowness, each being tried with that penalty and the two beside it; its penalty; and its sums."""
        at = PENALTIES.index(penalty)
        penalties = PENALTIES[max(at - 1, 0) : at + 2]

        @cache
        def tried(narrowness: float) -> tuple[float, float, Floats]:
            sums = np.hstack(
                [fold.sums(mask, fold.more_centres, narrowness, penalties)[0] for fold in self._folds]
            )
            each = sums.reshape(len(penalties), -1, sums.shape[1])
            errors = ((each - self._wanted) ** 2 * self._validation.weights).sum(axis=(1, 2))
            best = min(
                range(len(errors)), key=lambda n: errors[n] / (WORTHWHILE if penalties[n] < penalty else 1)
            )
            return float(errors[best]), penalties[best], each[best]

        narrowness = climbed(lambda narrowness: tried(narrowness)[0], NARROWNESSES, narrowness)
        return narrowness, *tried(narrowness)[1:]

    @cached_property
    def _wanted(self) -> Floats:
        """What the sums of the test rows should be."""
        priors = np.hstack(
            [np.repeat(fold.prior[:, None], len(fold.testing), axis=1) for fold in self._folds]
        )
        return (self._validation.truth - priors)[-self._folds[0].targets.shape[1] :]

    def _outputs(self, mask: Masks, split: int) -> Floats:
        fold = self._folds[split]
        return _linked(fold.sums(mask, fold.few_centres, USUAL[0], USUAL[1:2])[0], fold.prior, self._link)

    def _weigh(self, mask: Masks, split: int) -> tuple[Floats, np.ndarray]:
        fold = self._folds[split]
        sums, used, scale, weights = fold.sums(mask, fold.few_centres, USUAL[0], USUAL[1:2])
        rows = evenly(len(fold.values), _SLOPE_ROWS)
        slopes = slopes_of(
            fold.values[rows], fold.targets[rows].argmax(axis=1), fold.few_centres, used, scale, weights
        )
        importances = np.bincount(fold.encoding.owner[used], slopes * fold.variances[used], len(mask))
        return _linked(sums, fold.prior, self._link), importances


class _Training:
    """Some rows, encoded, in the order of their targets. So every n-th of them is a stratified sample."""

    def __init__(self, table: Table):
        table = table.take(np.argsort(table.target, kind="stable"))
        self.encoding, says = Encoding.learn(table.values, table.arity), table.row_weights()
        self.values = drawn_in(self.encoding.apply(table.values))
        self.variances, self._roots = self.values.var(axis=0), np.sqrt(says)
        if not table.kind.nominal:
            self.prior = np.array([(table.target * says).mean()])
            self.targets = table.target[:, None] - self.prior
        else:
            self.prior = np.bincount(table.target, says, len(table.classes)) / table.rows
            live = np.arange(int(len(self.prior) == 2), len(self.prior))
            self.targets = (table.target[:, None] == live) - self.prior[live]

    def fit(
        self, centres: Floats, used: Ints, narrowness: float, penalties: Sequence[float]
    ) -> tuple[float, Floats]:
        """The kernel's scale, and the weights."""
        scale = narrowness / (2 * float(self.variances[used].sum()) or 1.0)
        return scale, weights_of(
            self.values, self.targets, self._roots, centres, used, scale, np.array(penalties)
        )


class _Fold(_Training):
    def __init__(self, table: Table, unseen: Floats):
        super().__init__(table)
        self.testing = drawn_in(self.encoding.apply(unseen))
        self.few_centres, self.more_centres = (
            self.values[evenly(table.rows, n)] for n in (FEW_CENTRES, MORE_CENTRES)
        )

    def sums(
        self, mask: Masks, centres: Floats, narrowness: float, penalties: Sequence[float]
    ) -> tuple[Floats, Ints, float, Floats]:
        """Those of the test rows; and the subset's dimensions, the scale and the weights."""
        used = mask[self.encoding.owner].nonzero()[0].copy()
        scale, weights = self.fit(centres, used, narrowness, penalties)
        return sums_of(self.testing, centres, used, scale, weights), used, scale, weights


def evenly(count: int, most: int) -> Ints:
    return np.arange(min(count, most)) * count // min(count, most)


def drawn_in(encoded: Floats) -> Floats:
    """Far values go to their square root, or a rare one would set its row apart from all others."""
    return np.clip(encoded / np.sqrt(np.sqrt(1 + encoded * encoded / 4)), -FURTHEST, FURTHEST)


def _linked(sums: Floats, prior: Floats, link: Floats) -> Floats:
    return shares_of(sums, prior, link[None])[0] if len(link) else sums + prior


def _pooled(values: Floats, count: int) -> Floats:
    """Each centre is the mean of a row and its nearest neighbours, among four times as many rows as centres."""
    others = values[evenly(len(values), 4 * count)]
    seeds, distances = others[evenly(len(others), count)], (others * others).sum(axis=1)
    distances = distances - 2 * product(seeds.T, others.T)
    nearest = np.empty((min(_POOLED, len(others)), len(seeds)), np.int64)
    for places in nearest:
        places[:] = distances.argmin(axis=1)
        distances[np.arange(len(seeds)), places] = np.inf
    return others[nearest].mean(axis=0)
