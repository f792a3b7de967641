"""What a fitted selector predicts with."""

import warnings
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import metrics

from ...selection.analysis.result import Result
from ...selection.arrays import Floats, Ints
from ...selection.data.table import Table
from ...selection.errors import InputError
from ...selection.learners import learner_named
from ...selection.metrics.base import ONE_SIDED, Metric
from ..estimators.fitting import Material, columns_of, fitted, predicted, survival_by
from ..estimators.later_rows import like_training
from ..export.card import Card, card_of, check_exportable, rows_warning
from ..tables.dataframes import take
from ..tables.outcomes.times import asked_times
from ..tables.schema import schema_of
from ..tables.schema.rows import rows_of
from ..text import cause_of
from .parameters import Request


class Models:
    """The learner on any subset of the front. Each is fitted when it is first asked for, from a copy of its columns.

    A pickle has all of them, and not that copy. The tables to predict have one subset's columns alone.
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
        # The classes that have rows, in the order of their labels.
        self.order = (
            [] if self.labels is None else sorted(np.unique(table.target), key=self.labels.__getitem__)
        )
        self._fitted: dict[int, Any] = {}  # A model, or why there is none.
        self._cards: dict[int, Card] = {}
        self._material: Material | None = None
        self._table: Table | None = None
        if request.estimator:
            material = request.estimator.material
            X = columns_of(material.X, material.places[self._features]).copy()
            self._material = replace(material, X=X, places=np.arange(len(self._features)))
        elif not learner_named(result.learner).imports:
            # A large table shares the user's own arrays.
            self._table = deepcopy(table.narrowed(self._features))

    def __getstate__(self) -> dict[str, Any]:
        for point in range(len(self._points)):
            try:
                self._model(point)
            except Exception as error:  # One point must not cost the others.
                self._fitted.setdefault(point, f"The learner failed on these columns: {cause_of(error)}")
            if self._table:
                self._card(point)
        if self._material:
            X = take(self._material.X, np.arange(0))
            return self.__dict__ | {"_material": replace(self._material, X=X, target=None, weights=None)}
        if warning := rows_warning(self._cards[0].blend if self._cards else (), "This pickle"):
            warnings.warn(warning, stacklevel=2)
        return self.__dict__ | {"_table": None}

    def __deepcopy__(self, memo: dict[int, Any]) -> "Models":
        """A copy stays in this process, so it need fit nothing."""
        twin = object.__new__(Models)
        twin.__dict__ = deepcopy(self.__dict__, memo)
        return twin

    def export(self, point: int, path: Path) -> None:
        check_exportable(self._result.learner)
        from ..export.writing import write_model

        write_model(self._model(point), card := self._card(point), path)
        if warning := rows_warning(card.blend, str(path)):
            warnings.warn(warning, stacklevel=3)

    def predict(self, point: int, X: Any) -> np.ndarray:
        if self._material:
            return predicted(self._model(point), self._input(point, X))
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

    def survival(self, point: int, X: Any, times: Any) -> Floats:
        """Rows x times."""
        times, notes = asked_times(times, self._result.data.target, self._result.data.longest)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        if self._material:
            return survival_by(self._model(point), self._input(point, X), times)
        return self._model(point).baseline.survival(self._outputs(point, X)[:, 0], times)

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

    def _card(self, point: int) -> Card:
        if point not in self._cards:
            assert self._table
            schema = self._schema.only(self._places(point).tolist())
            labels = () if self.labels is None else self.labels[self.order]
            self._cards[point] = card_of(self._table, schema, self._result, point, self.order, labels)
        return self._cards[point]

    def _model(self, point: int) -> Any:
        if point not in self._fitted:
            self._fitted[point] = self._fit(point)
        if isinstance(model := self._fitted[point], str):
            raise InputError(model)
        return model

    def _fit(self, point: int) -> Any:
        from ...selection.analysis.final_model import final_model

        if self._material:
            return fitted(self._material, self._places(point))
        if not self._table:
            return f"{self._result.learner} ran on a platform's agents, not here. Fit it on what transform gives."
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
