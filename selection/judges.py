"""From a built-in learner's outputs to search scores and losses."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from . import loss_kernels as kernels
from .arrays import Floats, Ints, Split
from .metrics import Metric
from .table import Table

_LEAST_PROBABILITY = np.finfo(np.float64).eps  # Where scikit-learn clips log loss.


class Judge:
    """Knows the truth about the splits' test rows, end to end. Outputs are subsets x outputs x those rows."""

    def __init__(self, table: Table, splits: Sequence[Split], metric: Metric):
        self.metric = metric
        self.truth = table.target[np.concatenate([test for _, test in splits])]
        ends = np.cumsum([0, *(len(test) for _, test in splits)])
        self.spans = [slice(start, end) for start, end in pairwise(ends)]

    def settle(self, outputs: Floats, logarithmic: bool) -> None:
        """Put a model's outputs, in place, in the form that the other methods take."""

    def predictions(self, outputs: Floats) -> Floats:
        return outputs[:, 0]

    def loss(self, outputs: Floats, span: slice | None = None) -> Floats:
        """The metric on one split, or on them all. NaN where it is undefined."""
        if span is not None:
            return self._loss(np.ascontiguousarray(outputs[:, :, span]), span)
        if self.metric.compiled and self.metric.name != "roc_auc":
            return self._loss(outputs, slice(None))
        each = np.array([self.loss(outputs, span) for span in self.spans])
        defined = np.isfinite(each)
        with np.errstate(invalid="ignore"):
            return sum(np.where(defined, each, 0)) / defined.sum(axis=0)

    def score(self, outputs: Floats, loss: Floats) -> Floats:
        """The search score, given the loss."""
        return loss

    def parts(self, outputs: Floats) -> Floats | None:
        """Each row's share in the search score of a single subset, if rows have shares."""
        return None

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        raise NotImplementedError


class RegressionJudge(Judge):
    def parts(self, outputs: Floats) -> Floats:
        miss = outputs[0, 0] - self.truth
        return np.abs(miss) if self.metric.name == "neg_mean_absolute_error" else miss**2

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        truth = self.truth[span]
        miss = outputs[:, 0] - truth
        if self.metric.name == "neg_mean_absolute_error":
            return np.abs(miss).mean(axis=1)
        squared = (miss**2).mean(axis=1)
        if self.metric.name == "r2":
            return squared / (truth.var() or np.nan)
        return squared if self.metric.name == "neg_mean_squared_error" else np.sqrt(squared)


class ClassJudge(Judge):
    """Error rates move in steps and reward luck, so the search score that stands for them is Brier's."""

    def __init__(self, table: Table, splits: Sequence[Split], metric: Metric):
        super().__init__(table, splits, metric)
        self.truth = self.truth.astype(np.int32)
        self._classes = len(table.classes)
        self._balanced = metric.name == "balanced_accuracy"
        self._smoothed = metric.compiled and metric.name in ("accuracy", "balanced_accuracy")
        self._tilt = np.empty((0, 0), np.float32)
        if self._balanced:
            # Balanced error treats the classes as equally common, so the predictions must too.
            self._tilt = np.empty((self._classes, len(self.truth)), np.float32)
            for (train, _), span in zip(splits, self.spans, strict=True):
                counts = np.bincount(table.target[train], minlength=self._classes)
                self._tilt[:, span] = ((counts > 0) / (counts + 1))[:, None]
        self._weight = self._weights(slice(None))
        self._share = (self._weight / self._weight.max()).astype(np.float32)

    def settle(self, outputs: Floats, logarithmic: bool) -> None:
        if logarithmic or self._balanced:
            kernels.normalise(outputs, logarithmic, self._tilt)

    def predictions(self, outputs: Floats) -> Floats:
        return kernels.decide(outputs).astype(np.float64)

    def score(self, outputs: Floats, loss: Floats) -> Floats:
        return kernels.brier(outputs, self.truth, self._share) if self._smoothed else loss

    def parts(self, outputs: Floats) -> Floats | None:
        if self._smoothed:
            gaps = outputs[0].astype(np.float64) - (np.arange(self._classes)[:, None] == self.truth)
            return (gaps**2).sum(axis=0) / 2 * self._weight / self._weight.mean()
        return self._surprise(outputs, self.truth)[0] if self.metric.name == "neg_log_loss" else None

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        truth, name = self.truth[span], self.metric.name
        if self._smoothed:
            weight = self._weight if span == slice(None) else self._weights(span)
            return kernels.errors(kernels.decide(outputs), truth, weight)
        if name == "neg_log_loss":
            return self._surprise(outputs, truth).mean(axis=1)
        if name == "roc_auc":
            return self._misordered(outputs, truth == self.metric.positive)
        positive = self.metric.positive if name == "f1" else -1
        return kernels.f1(kernels.decide(outputs), truth, self._classes, positive)

    def _weights(self, span: slice) -> Ints:
        truth = self.truth[span]
        return 2**44 // np.bincount(truth)[truth] if self._balanced else np.ones(len(truth), np.int64)

    @staticmethod
    def _surprise(outputs: Floats, truth: Ints) -> Floats:
        own = np.ascontiguousarray(outputs[:, truth, np.arange(len(truth))], dtype=np.float64)
        return -np.log(np.maximum(own, _LEAST_PROBABILITY))

    def _misordered(self, outputs: Floats, positive: Ints) -> Floats:
        if positive.all() or not positive.any():
            return np.full(len(outputs), np.nan)
        # Odds keep apart the rows whose probabilities both round to 1.
        rest = np.delete(outputs, self.metric.positive, axis=1).sum(axis=1, dtype=np.float64)
        odds = outputs[:, self.metric.positive] / (rest + 1e-60)
        ordered = np.hstack([np.sort(odds[:, positive], axis=1), np.sort(odds[:, positive == 0], axis=1)])
        return kernels.misordered(np.ascontiguousarray(ordered), int(positive.sum()))


def judge_for(table: Table, splits: Sequence[Split], metric: Metric) -> Judge:
    if not metric.compiled:
        from .sklearn_judge import SklearnJudge  # Only these metrics pay for importing scikit-learn.

        return SklearnJudge(table, splits, metric)
    return (RegressionJudge if table.regression else ClassJudge)(table, splits, metric)
