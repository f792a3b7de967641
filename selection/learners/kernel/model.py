"""Kernel ridge as a learner: scaled features in, and for classes, calibrated probabilities out."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints, Masks, Split, kernel
from ...data.table import Table
from ...metrics.kernels import brier
from ..base import SplitBySplit
from ..encoding import encode
from .ridge import Ridge, evenly

FURTHEST = 8.0
_MOST_SHUFFLED, _SHUFFLED_ROWS = 16, 128
_GOLDEN = (
    0.6180339887  # Its multiples, less their whole parts, put rows in an order that has no pattern of theirs.
)
# The ways from outputs to probabilities: a stretch, the softness of the bend at 0, and a power.
_LINKS = np.array(list(itertools.product((0.7, 1, 1.3, 1.8, 3), (0.04, 0.2), (1, 2, 4))), float)


@dataclass(frozen=True)
class Effort:
    tuning_rows: int
    exact_rows: int
    centres: int
    coarse: bool


# For the model that is tested and handed over.
THOROUGH = Effort(640, exact_rows=2_500, centres=1_536, coarse=False)


class Machine:
    """A fit of some training rows, which are already encoded. `says` are their weights."""

    def __init__(self, values: Floats, target: Ints, says: Floats, classes: int, effort: Effort):
        # Rows are sampled by taking every so many, which is stratified in this order.
        order = np.argsort(target, kind="stable")
        self._values, target, says, self._classes = values[order], target[order], says[order], classes
        if classes:
            self._prior = np.bincount(target, says, classes) / len(target)
            self._present = np.flatnonzero(self._prior)
            live = self._present[-1:] if len(self._present) <= 2 else self._present
            self._mean, targets = self._prior[live], target[:, None] == live
            self._own = np.minimum(np.searchsorted(live, target), len(live) - 1)
        else:
            self._mean, targets = np.array([(target * says).mean()]), target[:, None]
            self._own = np.zeros(len(target), np.int64)
        self._ridge = Ridge(
            self._values,
            targets - self._mean,
            says,
            effort.tuning_rows,
            effort.exact_rows,
            effort.centres,
            effort.coarse,
        )
        if classes:
            tuned = self._ridge.tuned_on
            self._link = self._calibrate(
                target[tuned], says[tuned], (targets - self._mean)[tuned] - self._ridge.tuning.misses
            )

    def outputs(self, values: Floats) -> Floats:
        sums = self._ridge.predict(values)
        if not self._classes:
            return sums + self._mean
        shares = np.zeros((self._classes, len(values)), np.float32)
        shares[self._present] = _shares(self._departures(sums), self._prior[self._present], self._link)[0]
        return shares

    def importances(self, owner: Ints, features: int) -> np.ndarray:
        """`owner` gives each dimension's feature.

        Among many features the kernel is wide, and slopes tell at little cost. Among few it may be so narrow that
        the fit is flat at each value of a nominal feature, so each feature is shuffled in turn instead.
        """
        present = np.unique(owner)
        if not 0 < len(present) <= _MOST_SHUFFLED:
            return np.bincount(
                owner, self._ridge.slopes(self._values, self._own) * self._values.var(axis=0), features
            )
        rows = self._values[evenly(len(self._values), _SHUFFLED_ROWS)]
        others = rows[np.argsort(np.arange(len(rows)) * _GOLDEN % 1)]
        altered = np.where(owner == np.append(present, -1)[:, None, None], others, rows)
        sums = self._ridge.predict(altered.reshape(-1, len(owner))).reshape(-1, len(present) + 1, len(rows))
        return np.bincount(present, ((sums[:, :-1] - sums[:, -1:]) ** 2).mean(axis=(0, 2)), features)

    def _departures(self, sums: Floats) -> Floats:
        """Present classes x rows: how far each is from its share of the training rows."""
        return np.vstack([-sums, sums]) if len(self._present) == 2 else sums

    def _calibrate(self, truth: Ints, says: Floats, left_out: Floats) -> Floats:
        """The link under which the rows that were left out have the best Brier score."""
        shares = _shares(self._departures(left_out.T), self._prior[self._present], _LINKS)
        scores = brier(
            shares,
            np.searchsorted(self._present, truth).astype(np.int32),
            (says / says.max()).astype(np.float32),
        )
        # Where no row was got wrong, there is no end to how sure it would otherwise be.
        return _LINKS[[np.argmin(scores + _LINKS[:, 0] * _LINKS[:, 2] / (50 * len(truth)))]]


def _shares(departures: Floats, prior: Floats, links: Floats) -> Floats:
    """Links x classes x rows. Least squares gives probabilities that are shrunk, and that stray below 0."""
    shares = np.empty((len(links), *departures.shape), np.float32)
    _link(np.ascontiguousarray(departures), prior, links, shares, np.empty(departures.shape[1], np.float32))
    return shares


@kernel
def _link(departures: Floats, prior: Floats, links: Floats, shares: Floats, total: Floats) -> None:
    for link in range(len(links)):
        stretch, softness, power = links[link, 0], links[link, 1], links[link, 2]
        for r in range(len(total)):
            total[r] = 0
        for c in range(len(prior)):
            line, own = shares[link, c], departures[c]
            for r in range(len(total)):
                share = prior[c] + stretch * own[r]
                share += np.sqrt(share * share + softness * softness)
                share *= share if power > 1 else 1.0
                line[r] = share * (share if power > 2 else 1.0)
                total[r] += line[r]
        for c in range(len(prior)):
            line = shares[link, c]
            for r in range(len(total)):
                line[r] /= total[r]


class Kernel(SplitBySplit):
    logarithmic = False

    def __init__(self, table: Table, splits: Sequence[Split]):
        self._splits, self._classes = len(splits), len(table.classes)
        self._folds = [
            (
                *_scaled(table.values[train], table.values[test], table.arity),
                table.target[train],
                table.row_weights(train),
            )
            for train, test in splits
        ]

    def weigh(self, mask: Masks, split: int) -> tuple[Floats, Floats]:
        machine, testing, owner = self._fit(mask, split)
        return machine.outputs(testing), machine.importances(owner, len(mask))

    def _outputs(self, mask: Masks, split: int) -> Floats:
        machine, testing, _ = self._fit(mask, split)
        return machine.outputs(testing)

    def _fit(self, mask: Masks, split: int) -> tuple[Machine, Floats, Ints]:
        training, testing, owner, target, says = self._folds[split]
        used = mask[owner]
        effort = Effort(min(max(len(target) // 6, 160), 320), exact_rows=1_000, centres=448, coarse=True)
        return Machine(training[:, used], target, says, self._classes, effort), testing[:, used], owner[used]


class KernelPredictor:
    logarithmic = False

    def __init__(self, table: Table):
        self._table = table
        training, _, _ = _scaled(table.values, table.values[:0], table.arity)
        self._machine = Machine(training, table.target, table.row_weights(), len(table.classes), THOROUGH)

    def outputs(self, values: Floats) -> Floats:
        return self._machine.outputs(_scaled(self._table.values, values, self._table.arity)[1])


def _scaled(training: Floats, testing: Floats, arity: Ints) -> tuple[Floats, Floats, Ints]:
    """Far values are drawn in, to their square root, or a rare one would set its row apart from all others."""
    *sides, owner = encode(training, testing, arity)
    first, second = (np.clip(z / np.sqrt(np.sqrt(1 + z * z / 4)), -FURTHEST, FURTHEST) for z in sides)
    return first, second, owner
