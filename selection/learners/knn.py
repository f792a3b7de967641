"""Nearest neighbours for many subsets: a squared distance is a sum over features.

Each fold is scaled and laid out once. Its squared differences are not stored: computing one from the fastest
cache takes less time than fetching it from a table of rows x rows x features.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Masks, Split, kernel
from ..data.table import Table
from ..numerics.vectors import SINGLES, add_square, aligned, fill, load, padded, spread, store, where_less
from .base import Tuning
from .encoding import moments

NEIGHBOURS = 10
# Standardised values are rounded to whole steps, so that equal distances tie exactly.
STEPS = 128
FURTHEST = 16  # Standard deviations. The square of the widest gap is then still exact in float32.
# Two different nominal values are as far apart as two standardised numbers are on average.
MISMATCH = 2 * STEPS**2
RIM = 1 / 16  # The vote of the furthest neighbour, where that of a row at no distance is 1 + RIM.
_AT_ONCE = 4  # Training rows.


@dataclass(frozen=True)
class NeighboursFit:
    """The one model that is made of its training rows."""

    nominal: Masks
    centres: Floats
    scales: Floats
    training: Floats  # Groups of _AT_ONCE rows x features x _AT_ONCE, class by class.
    ends: Ints  # Where each class's training rows end.
    worth: Floats  # For regression, each training row's target, less the mean.
    prior: Floats  # The shares of the classes, or the mean.
    kept: float  # What the votes count for. A trace of the prior settles ties, and no class is called impossible.
    logarithmic = False

    def outputs(self, values: Floats) -> Floats:
        return self.votes(self.laid_out(values), len(values), np.ones((1, len(self.nominal)), bool))[0]

    def laid_out(self, values: Floats) -> Floats:
        """Groups of SINGLES rows x features x SINGLES."""
        return _grouped(_coded(values, self.nominal, self.centres, self.scales), SINGLES)

    def votes(self, testing: Floats, rows: int, masks: Masks) -> Floats:
        votes = np.empty((len(masks), len(self.ends) + 1, len(testing) * SINGLES), np.float32)
        _vote(self.training, testing, self.ends, self.worth, self.nominal, masks, votes)
        return votes[:, :-1, :rows] / votes[:, -1:, :rows] * np.float32(self.kept) + self.prior


def fit(table: Table, tuning: Tuning = ()) -> NeighboursFit:
    if not table.kind.nominal:
        ends, mean, kept = np.array([table.rows]), table.target.mean(), 1.0
        worth, prior = table.target - mean, np.array([[mean]])
    else:
        table, kept = table.take(np.argsort(table.target, kind="stable")), 0.99
        counts = np.bincount(table.target, minlength=len(table.classes))
        ends, worth = np.cumsum(counts), np.ones(table.rows)
        prior = (0.01 * counts / table.rows).astype(np.float32)[:, None]
    coding = table.arity > 0, *moments(table.values)
    training = _grouped(_coded(table.values, *coding), _AT_ONCE)
    return NeighboursFit(*coding, training, ends, worth.astype(np.float32), prior, kept)


class Neighbours:
    """The nearest ten vote, and so does every row that ties with the tenth. Nearer rows weigh more."""

    logarithmic = False

    def __init__(self, table: Table, splits: Sequence[Split]):
        fits = ((fit(table.take(train)), test) for train, test in splits)
        self._folds = [(own, own.laid_out(table.values[test]), len(test)) for own, test in fits]

    def predict(self, masks: Masks) -> tuple[Floats, Floats]:
        parts = [own.votes(testing, rows, masks) for own, testing, rows in self._folds]
        return np.concatenate(parts, axis=2), np.count_nonzero(masks, axis=1).astype(np.float64)


@np.errstate(over="ignore", invalid="ignore")
def _coded(values: Floats, nominal: Masks, centres: Floats, scales: Floats) -> Floats:
    """A missing nominal value is a value of its own; a missing number is the mean."""
    steps = np.rint(np.clip(np.nan_to_num((values - centres) * scales), -FURTHEST, FURTHEST) * STEPS)
    return np.where(nominal, np.nan_to_num(values, nan=-1), steps)


def _grouped(values: Floats, size: int) -> Floats:
    rows, features = values.shape
    whole = np.zeros((padded(rows, size), features), np.float32)
    whole[:rows] = values
    groups = aligned((len(whole) // size, features, size), np.float32)
    groups[:] = whole.reshape(-1, size, features).transpose(0, 2, 1)
    return groups


@kernel
def _vote(
    training: Floats, testing: Floats, ends: Ints, worth: Floats, nominal: Masks, masks: Masks, votes: Floats
) -> None:
    """Fill `votes`: subsets x (each class's weighted votes, then their total weight) x padded test rows.

    Each lane is a test row, so that even keeping the nearest distances in order needs no branch.
    """
    features, rows, width = len(nominal), len(worth), votes.shape[2]
    zero, one, far = fill(np.float32(0)), fill(np.float32(1)), fill(np.float32(np.inf))
    mismatch = fill(np.float32(MISMATCH))
    picks = np.empty(features, np.int64)
    raw = np.empty((len(training) * _AT_ONCE + NEIGHBOURS + 1) * SINGLES, np.float32)
    # The nearest distances so far, then the distance to every training row.
    work = raw[-np.int64(raw.ctypes.data) % 64 // 4 :]
    for s in range(len(masks)):
        numeric = count = 0
        for kind in (False, True):
            numeric = count
            for f in range(features):
                if masks[s, f] and nominal[f] == kind:
                    picks[count] = f
                    count += 1
        for block in range(len(testing)):
            for k in range(NEIGHBOURS):
                store(work, k * SINGLES, far)
            for group in range(len(training)):
                a = b = c = d = zero
                for p in range(numeric):
                    own = load(testing, (block * features + picks[p]) * SINGLES)
                    at = (group * features + picks[p]) * _AT_ONCE
                    e, g = own - spread(training, at), own - spread(training, at + 1)
                    h, i = own - spread(training, at + 2), own - spread(training, at + 3)
                    a, b, c, d = add_square(a, e), add_square(b, g), add_square(c, h), add_square(d, i)
                for p in range(numeric, count):
                    own = load(testing, (block * features + picks[p]) * SINGLES)
                    at = (group * features + picks[p]) * _AT_ONCE
                    e, g = own - spread(training, at), own - spread(training, at + 1)
                    h, i = own - spread(training, at + 2), own - spread(training, at + 3)
                    a = where_less(zero, e * e, a + mismatch, a)
                    b = where_less(zero, g * g, b + mismatch, b)
                    c = where_less(zero, h * h, c + mismatch, c)
                    d = where_less(zero, i * i, d + mismatch, d)
                row = group * _AT_ONCE
                if row + _AT_ONCE > rows:
                    b = b if row + 1 < rows else far
                    c = c if row + 2 < rows else far
                    d = far
                at = (NEIGHBOURS + row) * SINGLES
                store(work, at, a)
                store(work, at + SINGLES, b)
                store(work, at + 2 * SINGLES, c)
                store(work, at + 3 * SINGLES, d)
                for k in range(NEIGHBOURS):
                    held = load(work, k * SINGLES)
                    held, a = where_less(held, a, held, a), where_less(a, held, held, a)
                    held, b = where_less(held, b, held, b), where_less(b, held, held, b)
                    held, c = where_less(held, c, held, c), where_less(c, held, held, c)
                    held, d = where_less(held, d, held, d), where_less(d, held, held, d)
                    store(work, k * SINGLES, held)
            radius = load(work, (min(NEIGHBOURS, rows) - 1) * SINGLES)
            ceiling = radius + radius * fill(np.float32(RIM)) + one
            total = zero
            for label in range(len(ends)):
                tally = zero
                for row in range(ends[label - 1] if label else 0, ends[label]):
                    distance = load(work, (NEIGHBOURS + row) * SINGLES)
                    weight = where_less(radius, distance, zero, ceiling - distance)
                    tally, total = tally + weight * spread(worth, row), total + weight
                store(votes, (s * (len(ends) + 1) + label) * width + block * SINGLES, tally)
            store(votes, (s * (len(ends) + 1) + len(ends)) * width + block * SINGLES, total)
