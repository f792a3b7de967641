"""From a selector's parameters and data to a problem, by the steps that the command line takes."""

from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length, check_random_state

from .estimators import UserEstimator, check_task, task_of_estimator
from .estimators.fitting import Material
from .frames import as_column, as_features, class_labels, feature_names, finite, task_of_metric, to_table
from .importing import imported
from .quoting import counted, find_name, quoted
from .reading.cells import interpret_text
from .selection.errors import InputError
from .selection.learners import AUTO, is_estimator
from .selection.metrics import Metric
from .selection.problem import Problem
from .selection.settings import Settings
from .splitting import pose_split
from .vetting import CONSTANT, vet

if TYPE_CHECKING:
    from .selector import IslandSelector


@dataclass(frozen=True)
class Posed:
    problem: Problem
    estimator: UserEstimator | None
    names: tuple[str, ...]  # Of all the columns of X.
    notes: list[str]
    cautions: list[str]  # The notes that deserve a warning.


def pose_selector(selector: "IslandSelector", X: Any, y: Any, groups: Any) -> Posed:
    check_consistent_length(X, np.empty(len(y := as_column(y, "target"))), groups)
    names, (learner, own) = feature_names(X), _learner(selector)
    keep, ignored, restored = (_named(c, names) for c in (selector.keep, selector.ignore, selector.restore))
    together = tuple(_named(bundle, names) for bundle in selector.together or ())
    spared = {*keep, *restored, *(name for bundle in together for name in bundle)}
    if both := sorted(spared.intersection(ignored)):
        raise InputError(f"{quoted(both[0])} is both ignored and asked for.")
    cautions = []
    if y.isna().any():
        cautions.append(f"Dropped {counted(y.isna().sum(), 'row')} with no value of {quoted(y.name)}.")
        rows = np.flatnonzero(y.notna())
        X, y = X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows], y.iloc[rows]
        groups = None if groups is None else as_column(groups, "groups").iloc[rows]
    used = np.flatnonzero(~np.isin(names, ignored))
    features = _without(as_features(_numeric_if_possible(X)), used)
    features, remarks, complaints = interpret_text(features)
    if complaints and own is None:
        raise InputError(next(iter(complaints.values())))
    used_names = [names[column] for column in used]
    features, infinite = finite(features, used_names)
    table = to_table(features, y, groups, regression=_regression(selector, own), names=used_names)
    vetted = vet(table, spared | set(complaints), own_estimator=own is not None)
    cautions += [*(remarks if own is None else complaints.values()), *infinite, *vetted.cautions]
    labels = None if table.regression else class_labels(y)
    scoring = selector.scoring
    settings = _settings(selector, learner=None if learner == AUTO else learner, keep=keep, together=together)
    metric = None if scoring is None or isinstance(scoring, str) else _own_metric(scoring, labels)
    problem = pose_split(vetted.table, settings, selector.cv, selector.outer, metric=metric, X=X)
    estimator = None
    if own is not None:
        check_task(learner, own, table)
        material = Material(own, X, used[vetted.columns], table.target, labels)
        estimator = UserEstimator(learner.removeprefix("estimator:"), material)
    loud = vetted.aside_notes if set(vetted.aside.values()) - {CONSTANT} else []
    return Posed(problem, estimator, names, [*vetted.aside_notes, *cautions], [*loud, *cautions])


def _learner(selector: "IslandSelector") -> tuple[str, Any]:
    """The learner's name and, if it is the user's own and is to be fitted here, the estimator."""
    estimator = selector.estimator
    if isinstance(estimator, str):
        return estimator, imported(estimator, "fit") if is_estimator(
            estimator
        ) and not selector.join else None
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise InputError(
            f"estimator must be a learner's name, or an object with a fit method, not {estimator!r}."
        )
    if selector.join:
        raise InputError(
            'An estimator cannot be sent to agents. Name it as "module:factory", here and with --learner where '
            "the agents are started."
        )
    return f"estimator:{type(estimator).__name__}", estimator


def _named(columns: Any, names: tuple[str, ...]) -> tuple[str, ...]:
    """Columns given by name or by position."""

    def name(column: Any) -> str:
        if not isinstance(column, Integral):
            return find_name(str(column), names)
        if isinstance(column, bool) or not -len(names) <= int(column) < len(names):
            raise InputError(f"X has {counted(len(names), 'column')}, and none at position {column}.")
        return names[int(column)]

    return () if columns is None else tuple(map(name, [columns] if np.isscalar(columns) else columns))


def _numeric_if_possible(X: Any) -> Any:
    """An array of objects may hold numbers, or words too. Anything else in it raises TypeError."""
    if isinstance(X, np.ndarray) and X.dtype == object:
        try:
            return X.astype(float)
        except ValueError:
            return X
    return X


def _without(X: Any, used: np.ndarray) -> Any:
    if len(used) == X.shape[1]:
        return X
    return X.iloc[:, used] if isinstance(X, pd.DataFrame) else X[:, used]


def _regression(selector: "IslandSelector", own: Any) -> bool | None:
    if selector.task not in (None, "classification", "regression"):
        raise InputError(f'task must be "classification" or "regression", not {selector.task!r}.')
    hints = (
        selector.task == "regression" if selector.task else None,
        task_of_estimator(own),
        task_of_metric(selector.scoring),
    )
    return next((hint for hint in hints if hint is not None), None)


def _settings(selector: "IslandSelector", **known: Any) -> Settings:
    seed = selector.random_state
    if not isinstance(seed, Integral):
        seed = 0 if seed is None else check_random_state(seed).randint(2**31)
    plain = ("search", "evaluations", "islands", "max_features", "time_limit", "filters")
    given = {name: getattr(selector, name) for name in plain} | {"seed": seed}
    given["metric"] = selector.scoring if isinstance(selector.scoring, str) else None
    try:
        given = {name: v.item() if isinstance(v, np.generic) else v for name, v in given.items()}
        return msgspec.convert(given | known, Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"A parameter has the wrong type: {str(error).replace('$.', '')}.") from None


def _own_metric(scorer: Any, labels: Any) -> Metric:
    """A scorer that negates a loss is reported as that loss, and any other as one minus its score."""
    if not callable(scorer):
        raise InputError(f"scoring must be one metric's name, or a scorer, not {scorer!r}.")
    if getattr(scorer, "__module__", "").startswith("sklearn.metrics._") and hasattr(scorer, "__name__"):
        raise InputError(
            f"scoring takes a scorer, and {scorer.__name__} is a metric. Wrap it in make_scorer."
        )
    name = getattr(getattr(scorer, "_score_func", scorer), "__name__", "score").replace("<lambda>", "score")
    return Metric(f"neg_{name}" if getattr(scorer, "_sign", 1) < 0 else name, scorer=scorer, labels=labels)
