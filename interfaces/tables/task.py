"""What a user has said, outright or not, about the kind of the target."""

from typing import Any

from ...selection.errors import InputError
from ...selection.learners import AUTO, Learner, learner_named
from ...selection.metrics import metric_named
from ...selection.targets import AMOUNTS, CLASSES, COUNTS, NUMBERS, SURVIVAL, TOTALS
from ...selection.targets.base import Kind

TASKS = {"classification": CLASSES, "regression": NUMBERS, "counts": COUNTS, "survival": SURVIVAL}


def asked_kind(
    task: str | None, estimator: Any, metric: object, learner: Learner | None = None
) -> Kind | None:
    """None if neither the task, nor the user's estimator, nor the metric says."""
    if task is not None and (not isinstance(task, str) or task not in TASKS):
        raise InputError(
            f'task must be "classification", "regression", "counts" or "survival", not {task!r}.'
        )
    said, scored = TASKS[task] if task else kind_of_estimator(estimator), _kind_of_metric(metric)
    if scored in (COUNTS, TOTALS, AMOUNTS) and said in (None, NUMBERS, COUNTS):
        # A learner with no log scale can still be scored by a deviance.
        return scored if said is COUNTS or (learner or learner_named(AUTO)).predicts(scored) else NUMBERS
    return said or scored


def kind_of_estimator(estimator: Any) -> Kind | None:
    """Numbers for a regressor, classes for a classifier, and None for one that does not say."""
    try:
        kind = estimator.__sklearn_tags__().estimator_type
    except (AttributeError, TypeError):  # The second is of a class, given in place of an object.
        kind = getattr(estimator, "_estimator_type", None)
    return {"regressor": NUMBERS, "classifier": CLASSES}.get(kind or "")


def _kind_of_metric(metric: object) -> Kind | None:
    """A scorer of one of scikit-learn's deviances gets the kind whose power is nearest."""
    if isinstance(metric, str):
        return metric_named(metric).kind
    name = getattr(getattr(metric, "_score_func", None), "__name__", "")
    powers = {"mean_poisson_deviance": COUNTS.power, "mean_gamma_deviance": AMOUNTS.power}
    power = getattr(metric, "_kwargs", {}).get("power", 0) if "tweedie" in name else powers.get(name, 0)
    if power < COUNTS.power:
        return None
    return COUNTS if power == COUNTS.power else TOTALS if power < AMOUNTS.power else AMOUNTS
