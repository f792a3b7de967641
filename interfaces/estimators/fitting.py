"""What a worker does: fit a user's estimator on some columns, and say what it predicts."""

import copy
import inspect
import random
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ...selection.arrays import Floats, Ints, Split
from ...selection.errors import InputError
from ...selection.metrics.base import Metric
from ..tables.dataframes import take


@dataclass(frozen=True)
class Material:
    """All that a worker is given once."""

    estimator: Any
    X: Any  # The user's own DataFrame, array or sparse matrix.
    places: Ints  # The column of X behind each feature of the table.
    target: Any  # As scikit-learn takes it, but for classes as their indices.
    labels: Any  # The classes as the user spells them, or None if there are none.
    weights: Floats | None = None


@dataclass(frozen=True)
class Request:
    features: Ints
    splits: Sequence[Split]
    metric: Metric
    evidence: bool  # Whether to spend time on probabilities or margins.
    times: Floats | None = None  # At which the chances of surviving are wanted.


@dataclass(frozen=True)
class Answer:
    """About the splits' test rows, end to end."""

    predictions: Floats  # Class indices, or values.
    evidence: Floats | None  # Rows x classes, or x the risk and the chances of surviving.
    probabilities: bool  # Whether the evidence is such.
    scores: Floats | None  # For each split, if the metric is the user's own scorer.


@dataclass(frozen=True)
class Failure:
    cause: str


def answer(material: Material, request: Request) -> Answer:
    X = columns_of(material.X, material.places[request.features])
    labels = material.labels
    y = material.target if labels is None else labels[material.target]
    scorer = request.metric.scorer
    predictions, evidence, scores = [], [], []
    for train, test in request.splits:
        # So that a fit cannot depend on what the worker did before.
        random.seed(0)
        np.random.seed(0)
        model, unseen = _fit(material, take(X, train), y[train], train), take(X, test)
        own = np.asarray(predicted(model, unseen)).reshape(len(test))
        predictions.append(own.astype(float) if labels is None else _indices(own, labels))
        if request.times is not None:
            # Only some metrics need the curves, and only some estimators have them.
            with nullcontext() if request.metric.needs_probabilities else suppress(InputError):
                evidence.append(np.column_stack([own, survival_by(model, unseen, request.times)]))
        if request.evidence and labels is not None:
            evidence.append(_evidence(model, unseen, labels, predictions[-1]))
        if scorer is not None:
            from ...selection.metrics.sklearn_judge import scored

            # With one class there is no recall and no order.
            defined = labels is None or len(np.unique(material.target[test])) > 1
            weights = None if material.weights is None else material.weights[test]
            scores.append(scored(scorer, model, unseen, y[test], weights) if defined else np.nan)
    probabilities = hasattr(model, "predict_proba")
    if request.metric.needs_probabilities and labels is not None and not probabilities:
        raise ValueError(f"{request.metric.loss_name} needs predict_proba, which the estimator lacks")
    if not all(np.isfinite(part).all() for part in predictions) or any(
        np.isnan(part).any() for part in evidence
    ):
        raise ValueError("the estimator's predictions are not finite")
    return Answer(
        np.concatenate(predictions),
        np.concatenate(evidence) if evidence else None,
        probabilities,
        None if scorer is None else np.array(scores),
    )


def fitted(material: Material, features: Ints) -> Any:
    """The estimator itself, fitted on all rows, in this process."""
    y = material.target if material.labels is None else material.labels[material.target]
    return _fit(material, columns_of(material.X, material.places[features]), y, np.arange(len(y)))


def predicted(model: Any, X: Any) -> Any:
    """Some of scikit-survival's models predict a time. Turned round, that is a risk like the others'."""
    return model.predict(X) if getattr(model, "_predict_risk_score", True) else -model.predict(X)


def survival_by(model: Any, X: Any, times: Floats) -> Floats:
    """Rows x times, from the step functions of one of scikit-survival's models."""
    try:
        curves = model.predict_survival_function(X)
    except (AttributeError, ValueError) as error:
        raise InputError(f"The estimator gives no chances of surviving: {error}") from error
    return np.array(
        [np.append(1, curve(curve.x))[np.searchsorted(curve.x, times, "right")] for curve in curves]
    )


def columns_of(X: Any, places: Ints) -> Any:
    return take(X, columns=places).tocsr() if sparse.issparse(X) else take(X, columns=places)


def weight_parameter(estimator: Any) -> str:
    """The name under which its `fit` takes weights, or none. Those of a pipeline go to its last step."""
    if steps := getattr(estimator, "steps", None):
        inner = weight_parameter(steps[-1][1])
        return inner and f"{steps[-1][0]}__{inner}"
    parameters = inspect.signature(estimator.fit).parameters.values()
    takes = any(p.name == "sample_weight" or p.kind == p.VAR_KEYWORD for p in parameters)
    return "sample_weight" if takes else ""


def _fit(material: Material, X: Any, y: Any, rows: Ints) -> Any:
    from sklearn import config_context

    model = _seeded(material.estimator)
    if material.weights is None:
        model.fit(X, y)
        return model
    with config_context(enable_metadata_routing=False):
        model.fit(X, y, **{weight_parameter(model): material.weights[rows]})
    return model


def _seeded(estimator: Any) -> Any:
    """A fresh copy."""
    from sklearn.base import clone

    if not hasattr(estimator, "get_params"):
        return copy.deepcopy(estimator)
    model = clone(estimator)
    unset = [
        key for key, value in model.get_params().items() if key.endswith("random_state") and value is None
    ]
    return model.set_params(**dict.fromkeys(unset, 0)) if unset else model


def _indices(predicted: np.ndarray, labels: np.ndarray) -> Floats:
    place = {label: index for index, label in enumerate(labels.tolist())}
    try:
        return np.array([place[label] for label in predicted.tolist()], dtype=float)
    except KeyError as error:
        raise ValueError(f"the estimator predicted {error}, which is not a class of the target") from None


def _evidence(model: Any, X: Any, labels: np.ndarray, predictions: Floats) -> Floats:
    """Probabilities, or else margins, or else a mark at the predicted class."""
    method = getattr(model, "predict_proba", None) or getattr(model, "decision_function", None)
    if method is not None and hasattr(model, "classes_"):
        known = _indices(np.asarray(model.classes_), labels).astype(np.int64)
        values = np.asarray(method(X), dtype=float)
        values = np.column_stack([-values, values]) if values.ndim == 1 else values
        if values.shape[1] == len(known):
            evidence = np.full((len(values), len(labels)), min(values.min(), 0.0))
            evidence[:, known] = values
            return evidence
    return (predictions[:, None] == np.arange(len(labels))).astype(float)
