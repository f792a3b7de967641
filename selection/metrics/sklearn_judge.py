"""Any scikit-learn scorer as the judge of a built-in learner."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import get_scorer

from ..arrays import Floats, Split
from ..data.table import Table
from ..errors import InputError
from . import kernels
from .base import Judge, Metric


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


class SklearnJudge(Judge):
    pools = False

    def __init__(self, table: Table, splits: Sequence[Split], metric: Metric):
        super().__init__(table, splits, metric)
        self._scorer = metric.scorer or get_scorer(metric.name)
        self._regression = table.regression
        if table.regression:
            self._echo, self._columns = _EchoRegressor(), np.zeros(1, dtype=np.int64)
            return
        present = np.unique(table.target)
        labels = np.asarray(np.arange(len(table.classes)) if metric.labels is None else metric.labels)
        if metric.labels is None and len(present) == 2:
            labels = (labels == metric.positive).astype(np.int64)
        self._columns = present[np.argsort(labels[present])]
        self._echo = _EchoClassifier()
        self._echo.classes_ = labels[self._columns]
        self.truth = labels[self.truth]

    def settle(self, outputs: Floats, logarithmic: bool) -> None:
        if logarithmic:
            kernels.normalise(outputs, True, np.empty((0, 0), np.float32))

    def predictions(self, outputs: Floats) -> Floats:
        return outputs[:, 0] if self._regression else kernels.decide(outputs).astype(np.float64)

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        answers = outputs[:, self._columns].transpose(0, 2, 1).astype(np.float64)
        try:
            with warnings.catch_warnings(action="ignore", category=UndefinedMetricWarning):
                scores = [self._scorer(self._echo, answer, self.truth[span]) for answer in answers]
        except (ValueError, AttributeError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"The metric {self.metric.name} cannot score this target: {cause}") from error
        return np.array([self.metric.as_loss(score) for score in scores])
