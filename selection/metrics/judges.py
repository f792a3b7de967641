"""From a built-in learner's outputs to search scores and losses: one judge for each compiled metric."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints, Split
from ..data.table import Table
from . import kernels
from .base import Judge, Metric
from .pooled import variance

_LEAST_PROBABILITY = np.finfo(np.float64).eps  # Where scikit-learn clips log loss.


class AbsoluteError(Judge):
    def parts(self, outputs: Floats) -> Floats:
        return np.abs(outputs[0, 0] - self.truth) * self.weights

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        return self._mean(np.abs(outputs[:, 0] - self.truth[span]), span)


class SquaredError(Judge):
    def parts(self, outputs: Floats) -> Floats:
        return (outputs[0, 0] - self.truth) ** 2 * self.weights

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        return self._mean((outputs[:, 0] - self.truth[span]) ** 2, span)


class RootSquaredError(SquaredError):
    def parts(self, outputs: Floats) -> Floats:
        squares = super().parts(outputs)
        root = np.sqrt(squares.mean())
        return (squares / (root or 1) + root) / 2

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        return np.sqrt(super()._loss(outputs, span))


class Unexplained(SquaredError):
    def parts(self, outputs: Floats) -> Floats:
        return super().parts(outputs) / (variance(self.truth, self.weights) or np.nan)

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        return super()._loss(outputs, span) / (variance(self.truth[span], self.weights[span]) or np.nan)


class ClassJudge(Judge):
    """Counts of errors and ranks move in steps and reward luck, so the search score is Brier's."""

    def __init__(self, table: Table, splits: Sequence[Split], metric: Metric):
        super().__init__(table, splits, metric)
        self.truth = self.truth.astype(np.int32)
        self._classes = len(table.classes)
        self._weight = self._fixed(slice(None))
        self._share = (self._weight / self._weight.max()).astype(np.float32)
        self._tilt = np.empty(
            (self._classes, len(self.truth)) if metric.evens_classes else (0, 0), np.float32
        )
        for (train, _), span in zip(splits, self.spans, strict=True):
            if (tilt := metric.tilt(table, train)) is not None:
                self._tilt[:, span] = tilt[:, None]

    def settle(self, outputs: Floats, logarithmic: bool) -> None:
        if logarithmic or len(self._tilt):
            kernels.normalise(outputs, logarithmic, self._tilt)

    def predictions(self, outputs: Floats) -> Floats:
        return kernels.decide(outputs).astype(np.float64)

    def score(self, outputs: Floats, loss: Floats) -> Floats:
        return kernels.brier(outputs, self.truth, self._share)

    def score_parts(self, outputs: Floats) -> Floats:
        gaps = outputs[0].astype(np.float64) - (np.arange(self._classes)[:, None] == self.truth)
        return (gaps**2).sum(axis=0) / 2 * self._weight / self._weight.mean()

    def _fixed(self, span: slice) -> Ints:
        """What each row counts for, in fixed point."""
        return np.ceil(self.weights[span] * 2**30).astype(np.int64)


class Error(ClassJudge):
    def parts(self, outputs: Floats) -> Floats:
        return (kernels.decide(outputs)[0] != self.truth) * self._weight / self._weight.mean()

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        truth = self.truth[span]
        weight = self._weight if span == slice(None) else self._fixed(span)
        return kernels.errors(kernels.decide(outputs), truth, weight)


class BalancedError(Error):
    def _fixed(self, span: slice) -> Ints:
        truth, weights = self.truth[span], self.weights[span]
        return (2**44 * weights / np.bincount(truth, weights)[truth]).astype(np.int64)


class LogLoss(ClassJudge):
    def score(self, outputs: Floats, loss: Floats) -> Floats:
        return loss

    def score_parts(self, outputs: Floats) -> Floats:
        return self.parts(outputs)

    def parts(self, outputs: Floats) -> Floats:
        return self._surprise(outputs, self.truth)[0] * self.weights

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        return self._mean(self._surprise(outputs, self.truth[span]), span)

    @staticmethod
    def _surprise(outputs: Floats, truth: Ints) -> Floats:
        own = np.ascontiguousarray(outputs[:, truth, np.arange(len(truth))], dtype=np.float64)
        return -np.log(np.maximum(own, _LEAST_PROBABILITY))


class F1(ClassJudge):
    def _loss(self, outputs: Floats, span: slice) -> Floats:
        return kernels.f1(
            kernels.decide(outputs), self.truth[span], self.weights[span], self._classes, self.metric.positive
        )


class MacroF1(ClassJudge):
    def _loss(self, outputs: Floats, span: slice) -> Floats:
        return kernels.f1(kernels.decide(outputs), self.truth[span], self.weights[span], self._classes, -1)


class Misordered(ClassJudge):
    pools = False  # Each split has its own model, whose odds do not compare with another's.

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        positive = self.truth[span] == self.metric.positive
        if positive.all() or not positive.any():
            return np.full(len(outputs), np.nan)
        odds, weights = self._odds(outputs), self.weights[span]
        if self.weighted:
            below = [_share_below(own[~positive], own[positive], weights[positive]) for own in odds]
            return np.average(below, axis=1, weights=weights[~positive])
        ordered = np.hstack([np.sort(odds[:, positive], axis=1), np.sort(odds[:, positive == 0], axis=1)])
        return kernels.misordered(np.ascontiguousarray(ordered), int(positive.sum()))

    def parts(self, outputs: Floats) -> Floats:
        """DeLong's: how far each row's own share of misordered pairs pulls the loss."""
        odds, parts = self._odds(outputs)[0], np.full(len(self.truth), np.nan)
        for span in self.spans:
            positive, own, weights = self.truth[span] == self.metric.positive, odds[span], self.weights[span]
            for side, sign in ((positive, -1), (~positive, 1)) if 0 < positive.sum() < len(positive) else ():
                wrong = _share_below(sign * own[side], sign * own[~side], weights[~side])
                mean = np.average(wrong, weights=weights[side])
                parts[span][side] = mean + (wrong - mean) * weights[side] * len(side) / weights[side].sum()
        return parts

    def _odds(self, outputs: Floats) -> Floats:
        """Odds keep apart the rows whose probabilities both round to 1."""
        rest = np.delete(outputs, self.metric.positive, axis=1).sum(axis=1, dtype=np.float64)
        return outputs[:, self.metric.positive] / (rest + 1e-60)


def _share_below(ours: Floats, theirs: Floats, weights: Floats) -> Floats:
    """For each of ours, the weighted share of theirs that is lower. A tie counts half."""
    order = np.argsort(theirs, kind="stable")
    theirs, totals = theirs[order], np.concatenate([[0], np.cumsum(weights[order])])
    return (totals[theirs.searchsorted(ours)] + totals[theirs.searchsorted(ours, "right")]) / (2 * totals[-1])
