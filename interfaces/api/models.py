"""What a fitted selector predicts with."""

import warnings
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import metrics

from ...selection.analysis.result import Result
from ...selection.arrays import Floats, Ints
from ...selection.errors import InputError
from ...selection.learners import learner_named
from ...selection.metrics.base import ONE_SIDED, Metric
from ..estimators.fitting import Material, columns_of, fitted
from ..estimators.later_rows import like_training
from ..tables.dataframes import take
from ..tables.schema import schema_of
from ..tables.schema.rows import rows_of
from .parameters import Request


class Models:
    """The learner on any subset of the front. Each is fitted when it is first asked for, from a copy of its columns.

    The tables to predict have that subset's columns alone.
    """

    def __init__(self, request: Request, result: Result):
        table, place = request.problem.table, {name: f for f, name in enumerate(request.problem.table.names)}
        self._points = [np.array([place[name] for name in point.features]) for point in result.front]
        self._features = np.unique(np.concatenate(self._points))
        self._result, self.labels = result, request.labels
        self._schema = schema_of(
            table,
            request.prepared.conventions,
            self._features.tolist(),
            extremes=result.settings.trust_extremes,
        )
        self._fitted: tuple[int, Any] | None = None
        self._material: Material | None = None
        if request.estimator:
            material = request.estimator.material
            X = columns_of(material.X, material.places[self._features]).copy()
            self._material = replace(material, X=X, places=np.arange(len(self._features)))
        else:
            self._table = deepcopy(
                table.narrowed(self._features)
            )  # A large table shares the user's own arrays.

    def predict(self, point: int, X: Any) -> np.ndarray:
        if self._material:
            return self._model(point).predict(self._input(point, X))
        predictions = self._model(point).predictions(self._outputs(point, X))
        return predictions if self.labels is None else self.labels[predictions]

    def probabilities(self, point: int, X: Any, classes: np.ndarray) -> Floats:
        """Rows x `classes`."""
        if self._material:
            model = self._model(point)
            known, outputs = model.classes_, model.predict_proba(self._input(point, X))
        else:
            known, outputs = self.labels, self._outputs(point, X)
        shares = outputs[:, list(map(list(known).index, classes))]
        return shares / shares.sum(
            axis=1, keepdims=True
        )  # A class that was declared but has no row is left out.

    def _outputs(self, point: int, X: Any) -> Floats:
        return self._model(point).outputs(self._input(point, X))

    def _input(self, point: int, X: Any) -> Any:
        """Later rows as the model takes them. What could not be used is told in warnings."""
        places = self._places(point)
        schema = self._schema.only(places.tolist())
        if self._material:
            X, notes = like_training(X, columns_of(take(self._material.X, np.arange(0)), places), schema)
        else:
            X, notes = rows_of(X, schema)
        for note in notes:
            warnings.warn(note, stacklevel=4)
        return X

    def _places(self, point: int) -> Ints:
        return np.searchsorted(self._features, self._points[point])

    def _model(self, point: int) -> Any:
        if self._fitted is None or self._fitted[0] != point:
            self._fitted = point, self._fit(point)
        return self._fitted[1]

    def _fit(self, point: int) -> Any:
        from ...selection.analysis.final_model import final_model

        if self._material:
            return fitted(self._material, self._places(point))
        if (learner := learner_named(self._result.learner)).imports:
            raise InputError(
                f"{learner.name} ran on a platform's agents, not here. Fit it on what transform gives."
            )
        return final_model(self._table, self._places(point).tolist(), self._result, point)


def scorer_for(metric: Metric, labels: Any) -> Any:
    if metric.scorer is not None:
        return metric.scorer
    if metric.name in ONE_SIDED and labels is not None and metric.two_classes:
        ranks = metric.name == "average_precision"
        return metrics.make_scorer(
            getattr(metrics, f"{metric.name}_score"),
            response_method=("decision_function", "predict_proba") if ranks else "predict",
            pos_label=labels[metric.positive],
        )
    return metrics.get_scorer(metric.name)
