"""What a user has said, outright or not, about whether the target holds classes or a quantity."""

from typing import Any

from ...selection.errors import InputError
from ...selection.metrics import metric_named


def asked_regression(task: str | None, estimator: Any, metric: object) -> bool | None:
    """None if neither the task, nor the user's estimator, nor the metric's name says."""
    if task not in (None, "classification", "regression"):
        raise InputError(f'task must be "classification" or "regression", not {task!r}.')
    hints = (
        task == "regression" if task else None,
        task_of_estimator(estimator),
        not kind.nominal if isinstance(metric, str) and (kind := metric_named(metric).kind) else None,
    )
    return next((hint for hint in hints if hint is not None), None)


def task_of_estimator(estimator: Any) -> bool | None:
    """True for a regressor, False for a classifier, and None for one that does not say."""
    try:
        kind = estimator.__sklearn_tags__().estimator_type
    except (AttributeError, TypeError):  # The second is of a class, given in place of an object.
        kind = getattr(estimator, "_estimator_type", None)
    return {"regressor": True, "classifier": False}.get(kind or "")
