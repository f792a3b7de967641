"""The judges of survival times. Each split has its own model, so rows are compared only within their split."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints, Split, kernel
from ..data.table import Table
from ..numerics.elementary import exp, log
from ..targets.survival import RiskSets, kaplan_meier
from .base import Judge, Metric

_LEAST_FOLLOWED = 0.01  # A row never stands for more than a hundred that were censored.
_MATCHING_STEPS = 6


class SurvivalJudge(Judge):
    """Ranks move in steps and reward luck, so the search score is the partial likelihood, less that of no features."""

    pools = False

    def __init__(self, table: Table, splits: Sequence[Split], metric: Metric):
        super().__init__(table, splits, metric)
        self._likelihoods = [(self.kind.likelihood(self.truth[s], self.weights[s]), s) for s in self.spans]
        self._guessing = self._parts(np.zeros(len(self.truth)))
        self._times = self.kind.times(table.target)
        self._training = [(table.target[train], table.row_weights(train)) for train, _ in splits]

    def score(self, outputs: Floats, loss: Floats) -> Floats:
        losses = np.sum([own.losses(outputs[:, 0, span]) for own, span in self._likelihoods], axis=0)
        return (losses - self._guessing.sum()) / len(self.truth)

    def score_parts(self, outputs: Floats) -> Floats:
        return self._parts(outputs[0, 0]) - self._guessing

    def _parts(self, risks: Floats) -> Floats:
        return np.concatenate([own.parts(risks[span]) for own, span in self._likelihoods])

    def _followed(self, split: int, times: Floats) -> Floats:
        """The chance of not being censored by then, from the split's training rows."""
        return np.maximum(kaplan_meier(*self._training[split], times, of_censoring=True), _LEAST_FOLLOWED)


class Harrell(SurvivalJudge):
    """Of the pairs in which one row is known to have outlived the other, the share whose risks say otherwise."""

    def __init__(self, table: Table, splits: Sequence[Split], metric: Metric):
        super().__init__(table, splits, metric)
        self._pairs = {
            span.start: _Pairs(self.truth[span], self.weights[span], self._stress(split, self.truth[span]))
            for split, span in enumerate(self.spans)
        }

    def parts(self, outputs: Floats) -> Floats:
        return np.concatenate([self._pairs[span.start].parts(outputs[0, 0, span]) for span in self.spans])

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        return self._pairs[span.start].misordered(outputs[:, 0])

    def _stress(self, split: int, truth: np.ndarray) -> Floats:
        """How much more the pairs of each row's event count."""
        return np.ones(len(truth))


class Uno(Harrell):
    """An event also stands for those that censoring hid, so the figure does not depend on how long rows are watched."""

    def _stress(self, split: int, truth: np.ndarray) -> Floats:
        return (truth["time"] <= self._times[-1]) / self._followed(split, truth["time"]) ** 2


class IntegratedBrier(SurvivalJudge):
    """Graf's: the squared error of the chances of surviving, averaged over time.

    A quick model gives only risks. They get the baseline under which their mean curve is that of the training rows.
    """

    def __init__(self, table: Table, splits: Sequence[Split], metric: Metric):
        super().__init__(table, splits, metric)
        times, widths = self._times, np.diff(self._times)
        shares = (
            (np.append(widths, 0) + np.append(0, widths)) / (2 * widths.sum()) if len(widths) else np.ones(1)
        )
        self._tests = {}
        for split, span in enumerate(self.spans):
            truth = self.truth[span]
            alive, ended = (
                truth["time"] > times[:, None],
                truth["event"] / self._followed(split, truth["time"]),
            )
            says = np.where(alive, 1 / self._followed(split, times)[:, None], ended) * shares[:, None]
            self._tests[span.start] = alive, says, kaplan_meier(*self._training[split], times)

    def parts(self, outputs: Floats) -> Floats:
        return np.concatenate([self._misses(outputs[0, :, span], span) for span in self.spans]) * self.weights

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        return self._mean(np.array([self._misses(own, span) for own in outputs]), span)

    def _misses(self, outputs: Floats, span: slice) -> Floats:
        alive, says, curve = self._tests[span.start]
        chances = outputs[1:] if len(outputs) > 1 else _matched(outputs[0], self.weights[span], curve)
        return ((chances - alive) ** 2 * says).sum(axis=0)


def _matched(outputs: Floats, weights: Floats, curve: Floats) -> Floats:
    """Times x rows. Newton's steps on the logarithm of the mean, which is convex in the baseline."""
    risks, shares, wanted = exp(outputs), weights / weights.sum(), log(np.maximum(curve, 1e-6))
    hazards = -wanted / (risks * shares).sum()
    for _ in range(_MATCHING_STEPS):
        chances = exp(-hazards[:, None] * risks) * shares
        mean = chances.sum(axis=1)
        hazards = hazards + (log(mean) - wanted) * mean / (chances * risks).sum(axis=1)
    return exp(-hazards[:, None] * risks)


class _Pairs:
    """Each event with every row that outlived it."""

    def __init__(self, truth: np.ndarray, weights: Floats, stress: Floats):
        self._sets = sets = RiskSets(truth)
        self._weights, self._says = weights[sets.order], (weights * stress)[sets.events]
        self._outliving = np.append(0, np.cumsum(self._weights))[sets.outliving]
        self._total = (self._says * self._outliving).sum() or np.nan

    def misordered(self, risks: Floats) -> Floats:
        return (self._wrong(risks) * self._says).sum(axis=1) / self._total

    def parts(self, risks: Floats) -> Floats:
        """The loss, and how far each row's own pairs pull it, as the earlier of the two and as the later."""
        sets, loss, says = self._sets, self.misordered(risks[None])[0], self._says[::-1]
        outlived = len(says) - np.searchsorted(sets.outliving, np.arange(len(risks))[::-1], "right")
        wrong = _higher(-risks[None], sets.events[::-1], says, sets.order[::-1], outlived)[0]
        pulls = np.empty(len(risks))
        pulls[sets.order] = (wrong - loss * np.append(0, np.cumsum(says))[outlived])[::-1] * self._weights
        pulls[sets.events] += (self._wrong(risks[None])[0] - loss * self._outliving) * self._says
        return loss + pulls * len(risks) / self._total

    def _wrong(self, risks: Floats) -> Floats:
        return _higher(risks, self._sets.order, self._weights, self._sets.events, self._sets.outliving)


def _higher(risks: Floats, others: Ints, weights: Floats, rows: Ints, counts: Ints) -> Floats:
    """Models x `rows`: the weight of those among the first `counts` of `others` whose risk is higher. A tie is half."""
    found, risks = np.empty((len(risks), len(rows))), np.array(risks, np.float64, order="C")
    # Copies, so that the kernel is compiled for one layout.
    given = others.copy(), weights.copy(), rows.copy(), counts.copy()
    room = np.empty(risks.shape[1] + 1), np.empty(risks.shape[1] + 1), np.empty(risks.shape[1], np.int64)
    _count_higher(risks, np.argsort(-risks, axis=1), *given, *room, found)
    return found


@kernel
def _count_higher(
    risks: Floats, orders: Ints, others: Ints, weights: Floats, rows: Ints, counts: Ints,
    tree: Floats, level: Floats, ranks: Ints, found: Floats,
) -> None:  # fmt: skip
    """`counts` ascend, so each of the others enters a Fenwick tree over the ranks once. `level` is each rank's own."""
    for s in range(len(risks)):
        rank = 0
        for place in range(len(ranks)):
            rank += place == 0 or risks[s, orders[s, place]] < risks[s, orders[s, place - 1]]
            ranks[orders[s, place]] = rank
            tree[place + 1] = level[place + 1] = 0
        entered = 0
        for r in range(len(rows)):
            while entered < counts[r]:
                at = ranks[others[entered]]
                level[at] += weights[entered]
                while at <= rank:
                    tree[at] += weights[entered]
                    at += at & -at
                entered += 1
            at, total = ranks[rows[r]] - 1, level[ranks[rows[r]]] / 2
            while at:
                total += tree[at]
                at -= at & -at
            found[s, r] = total
