"""The loss of all folds together: from weighted predictions, as a PooledLoss, or from the folds' own losses."""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from ..targets import kind_of
from .base import Truth


def error(truth: Ints, predictions: Floats, weight: Floats, positive: int) -> float:
    hits, rows, _ = _counts(truth, predictions, weight, positive)
    return float((rows - hits).sum() / rows.sum())


def balanced_error(truth: Ints, predictions: Floats, weight: Floats, positive: int) -> float:
    hits, rows, _ = _counts(truth, predictions, weight, positive)
    return float(1 - (hits[rows > 0] / rows[rows > 0]).mean())


def f1(truth: Ints, predictions: Floats, weight: Floats, positive: int) -> float:
    hits, _, mentions = _counts(truth, predictions, weight, positive)
    return float(1 - 2 * hits[positive] / (mentions[positive] or 1))


def macro_f1(truth: Ints, predictions: Floats, weight: Floats, positive: int) -> float:
    hits, _, mentions = _counts(truth, predictions, weight, positive)
    return float(1 - (2 * hits[mentions > 0] / mentions[mentions > 0]).mean())


def absolute_error(truth: Floats, predictions: Floats, weight: Floats, positive: int) -> float:
    return float(np.average(np.abs(predictions - truth), weights=weight))


def squared_error(truth: Floats, predictions: Floats, weight: Floats, positive: int) -> float:
    return float(np.average((predictions - truth) ** 2, weights=weight))


def root_squared_error(truth: Floats, predictions: Floats, weight: Floats, positive: int) -> float:
    return math.sqrt(squared_error(truth, predictions, weight, positive))


def unexplained(truth: Floats, predictions: Floats, weight: Floats, positive: int) -> float:
    return squared_error(truth, predictions, weight, positive) / (variance(truth, weight) or math.nan)


def mean_deviance(truth: np.ndarray, predictions: Floats, weight: Floats, positive: int) -> float:
    kind = kind_of(truth)
    return float(2 * kind.likelihood(truth, weight).losses(kind.outputs(predictions)[None])[0] / weight.sum())


def _counts(truth: Ints, predictions: Floats, weight: Floats, positive: int) -> tuple[np.ndarray, ...]:
    """For each class: its rows that were got right, its rows, and those plus the rows predicted to be of it."""
    predicted = predictions.astype(np.int64)
    classes = max(truth.max(), predicted.max(), positive) + 1
    rows = np.bincount(truth, weight, classes)
    hits = np.bincount(truth, weight * (predicted == truth), classes)
    return hits, rows, rows + np.bincount(predicted, weight, classes)


def variance(truth: Floats, weight: Floats) -> float:
    return float(np.average((truth - np.average(truth, weights=weight)) ** 2, weights=weight))


def mean_by_rows(losses: Floats, truths: Sequence[Truth]) -> float:
    return float(np.average(losses, weights=[weight.sum() for _, weight in truths]))


def root_mean_by_rows(losses: Floats, truths: Sequence[Truth]) -> float:
    return math.sqrt(mean_by_rows(losses**2, truths))


def unexplained_by_rows(losses: Floats, truths: Sequence[Truth]) -> float:
    whole = variance(*map(np.concatenate, zip(*truths, strict=True)))
    return mean_by_rows(losses * [variance(*truth) for truth in truths], truths) / whole
