"""Any scikit-learn scorer as the judge of a built-in learner."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from ..arrays import Floats, Split
from ..data.table import Table
from ..errors import InputError
from ..quiet import quietly
from . import kernels
from .base import ONE_SIDED, Judge, Metric


class _EchoRegressor(RegressorMixin, BaseEstimator):
    """Scorers want an estimator and its input. Here the input is already the answer."""

    def predict(self, outputs: Floats) -> Floats:
        return outputs[:, 0]


class _EchoClassifier(ClassifierMixin, BaseEstimator):
    classes_: np.ndarray

    def predict(self, outputs: Floats) -> np.ndarray:
        return self.classes_[outputs.argmax(axis=1)]

    def predict_proba(self, outputs: Floats) -> Floats:
        floored = outputs + 1e-300
        return floored / floored.sum(axis=1, keepdims=True)


class _EchoLabels(ClassifierMixin, BaseEstimator):
    classes_ = np.arange(2)

    def predict(self, labels: np.ndarray) -> np.ndarray:
        return labels


def pooled_loss(
    metric: Metric, truth: np.ndarray, predictions: Floats, weight: Floats, positive: int
) -> float:
    """A PooledLoss, for a metric of scikit-learn's."""
    given = weight if (weight % 1).any() else None
    if given is None:  # Not every metric takes weights, but all take copies.
        truth, predictions = (np.repeat(values, weight.astype(np.int64)) for values in (truth, predictions))
    if truth.dtype.kind == "f":
        return _applied(metric, get_scorer(metric.name), _EchoRegressor(), predictions[:, None], truth, given)
    if metric.name in ONE_SIDED:
        truth, predictions = truth == positive, predictions == positive
    return _applied(
        metric,
        get_scorer(metric.name),
        _EchoLabels(),
        predictions.astype(np.int64),
        truth.astype(np.int64),
        given,
    )


def scored(scorer: Any, model: Any, X: Any, truth: np.ndarray, weights: Floats | None) -> float:
    """Weights go straight to the scorer, whether or not the user routes metadata."""
    if weights is None:
        return float(scorer(model, X, truth))
    with config_context(enable_metadata_routing=False):
        return float(scorer(model, X, truth, sample_weight=weights))


def _applied(
    metric: Metric, scorer: Any, echo: Any, answer: np.ndarray, truth: np.ndarray, weights: Floats | None
) -> float:
    try:
        with quietly():
            return metric.as_loss(scored(scorer, echo, answer, truth, weights))
    except (ValueError, AttributeError, TypeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"The metric {metric.name} cannot score this target: {cause}") from error


class SklearnJudge(Judge):
    def __init__(self, table: Table, splits: Sequence[Split], metric: Metric):
        super().__init__(table, splits, metric)
        self.pools = metric.pooled is not None
        self._scorer = metric.scorer or get_scorer(metric.name)
        if not self.kind.nominal:
            return
        present = np.unique(table.target)
        labels = np.asarray(np.arange(len(table.classes)) if metric.labels is None else metric.labels)
        if metric.labels is None and len(present) <= 2:
            labels = (labels == metric.positive).astype(np.int64)
        elif metric.name in ONE_SIDED and metric.scorer is None:
            raise InputError(f"The metric {metric.name} needs two classes. Try {metric.name}_macro.")
        self._labels, self._present = labels, present[np.argsort(labels[present])]

    def settle(self, outputs: Floats, logarithmic: bool) -> None:
        if logarithmic:
            kernels.normalise(outputs, True, np.empty((0, 0), np.float32))

    def predictions(self, outputs: Floats) -> Floats:
        return (
            kernels.decide(outputs).astype(np.float64) if self.kind.nominal else super().predictions(outputs)
        )

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        metric, truth = self.metric, self.truth[span]
        weights = self.weights[span] if self.weighted else None
        if metric.pooled:
            return np.array(
                [
                    metric.pooled(truth, p, self.weights[span], metric.positive)
                    for p in self.predictions(outputs)
                ]
            )
        if not self.kind.nominal:
            truth, weights = self.kind.for_sklearn(truth, weights)
            return np.array(
                [
                    _applied(metric, self._scorer, _EchoRegressor(), answer[:, None], truth, weights)
                    for answer in self.predictions(outputs)
                ]
            )
        held = self._present[np.isin(self._present, truth)]
        # With one class there is no recall and no order. A fold that lacks a rare class is ordered on the others.
        if len(held) < 2 or (
            len(held) < len(self._present) and metric.needs_probabilities and not metric.needs_order
        ):
            return np.full(len(outputs), np.nan)
        columns, echo = held if metric.needs_order else self._present, _EchoClassifier()
        echo.classes_ = self._labels[columns]
        answers = outputs[:, columns].transpose(0, 2, 1).astype(np.float64)
        return np.array(
            [_applied(metric, self._scorer, echo, answer, self._labels[truth], weights) for answer in answers]
        )
