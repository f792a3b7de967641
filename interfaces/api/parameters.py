"""From a selector's parameters and data to a problem."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from sklearn.utils import Bunch, check_consistent_length, check_random_state

from ...selection.data.settings import Settings
from ...selection.errors import InputError
from ...selection.learners import AUTO, Learner, learner_named
from ...selection.metrics import own_metric
from ...selection.metrics.base import Metric
from ...selection.problem import Problem
from ..estimators import UserEstimator, check_task
from ..estimators.fitting import Material
from ..importing import imported
from ..tables.costs import costs_of
from ..tables.dataframes import as_column, class_labels, feature_names, take, without_infinity
from ..tables.outcomes.partners import halves_of
from ..tables.preparation import Prepared, Roles, prepare
from ..tables.reading.targets import check_target
from ..tables.splitting import problem_with_splits
from ..tables.task import asked_kind
from ..text import counted


@dataclass(frozen=True)
class Request:
    problem: Problem
    prepared: Prepared
    estimator: UserEstimator | None
    names: tuple[str, ...]  # Of all the columns of X.
    labels: Any  # The classes as y spells them, in the table's order. None if it has none.


def request_of(
    selector: Bunch, X: Any, y: Any, groups: Any, weights: Any = None, exposure: Any = None
) -> Request:
    """`selector` holds the parameters."""
    y, beside = columns_beside(X, y, groups, weights, exposure)
    names, (learner, own) = feature_names(X), _learner(selector)
    roles = Roles(
        target=str(y.name),
        kind=asked_kind(selector.task, own, selector.scoring, learner),
        independent=bool(selector.independent_rows),
        own_splits=any(
            folds is not None and not isinstance(folds, Integral) for folds in (selector.cv, selector.outer)
        ),
        trust_extremes=bool(selector.trust_extremes),
        ignore=named(selector.ignore, X),
        restore=named(selector.restore, X),
        keep=named(selector.keep, X),
        together=[named(bundle, X) for bundle in selector.together or ()],
    )
    prepared = prepare(X, y, roles, learner, as_parameter, raw=own is not None, **beside)
    table, scoring = prepared.table, selector.scoring
    X = take(X, prepared.rows) if own is not None or roles.own_splits else X
    labels = class_labels(y.iloc[prepared.rows]) if table.kind.nominal else None
    asked = None if learner.name == AUTO else learner.name
    settings = _settings(
        selector,
        learner=asked,
        keep=prepared.keep,
        together=prepared.together,
        costs=_costs(selector.costs, X, prepared),
    )
    metric = None if scoring is None or isinstance(scoring, str) else _metric_of(scoring, labels)
    problem = problem_with_splits(prepared, settings, selector.cv, selector.outer, metric=metric, X=X)
    if own is None:
        return Request(problem, prepared, None, names, labels)
    check_task(learner.name, own, table)
    target, weights = table.kind.for_sklearn(table.target, table.weights)
    material = Material(own, without_infinity(X), prepared.columns, target, labels, weights)
    return Request(
        problem, prepared, UserEstimator(learner.name.removeprefix("estimator:"), material), names, labels
    )


def columns_beside(
    X: Any, y: Any, groups: Any, weights: Any, exposure: Any
) -> tuple[pd.Series, dict[str, Any]]:
    """The target, and the other columns as `prepare` takes them, once all are known to fit X."""
    y, events = halves_of(y)
    check_target(y)
    check_consistent_length(X, np.empty(len(y := as_column(y, "target"))), groups)

    def fitting(values: Any, name: str, plural: str) -> pd.Series | None:
        if values is not None and len(values := as_column(values, name)) != len(y):
            raise InputError(
                f"There are {len(y):,} rows and {len(values):,} {plural}. Give one for each row."
            )
        return values

    weights, exposure = (
        fitting(weights, "sample_weight", "weights"),
        fitting(exposure, "exposure", "exposures"),
    )
    return y, {"groups": groups, "weights": weights, "events": events, "exposure": exposure}


def _costs(given: Any, X: Any, prepared: Prepared) -> dict[str, float] | None:
    if given is None:
        return None
    if not hasattr(given, "items"):
        raise InputError(f'costs must map columns to numbers, as {{"mri": 400}} does, and not be {given!r}.')
    return costs_of(zip(named(list(given.keys()), X), dict(given.items()).values(), strict=True), prepared)


def as_parameter(name: str, value: str) -> str:
    return f"{name}={value}" if value == "True" else f'{name}="{value}"' if value else f"The parameter {name}"


def _learner(selector: Bunch) -> tuple[Learner, Any]:
    """The learner and, if it is the user's own and is to be fitted here, the estimator."""
    estimator = selector.estimator
    if isinstance(estimator, str):
        learner = learner_named(estimator)
        return learner, imported(estimator, "fit") if learner.imports and not selector.join else None
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise InputError(
            f"estimator must be a learner's name, or an object with a fit method, not {estimator!r}."
        )
    if selector.join:
        raise InputError(
            'An estimator cannot be sent to agents. Name it as "module:factory", here and with --learner where '
            "the agents are started."
        )
    return learner_named(f"estimator:{type(estimator).__name__}"), estimator


def named(columns: Any, X: Any) -> tuple[str, ...]:
    """Columns given by name or by position."""
    names, labels = feature_names(X), list(getattr(X, "columns", ()))

    def name(column: Any) -> str:
        if not isinstance(column, Integral):
            return str(column)
        if column in labels and not isinstance(column, bool):
            place = labels.index(column)
            if int(column) not in range(-len(names), len(names)) or names[int(column)] == names[place]:
                return names[place]
            raise InputError(
                f"{column} could mean the column with that label, or the one at that position. "
                f'Write "{names[place]}" for the first, or "{names[int(column)]}" for the second.'
            )
        if isinstance(column, bool) or not -len(names) <= int(column) < len(names):
            raise InputError(f"X has {counted(len(names), 'column')}, and none at position {column}.")
        return names[int(column)]

    return () if columns is None else tuple(map(name, [columns] if np.isscalar(columns) else columns))


def _settings(selector: Bunch, **known: Any) -> Settings:
    seed = selector.random_state
    if not isinstance(seed, Integral):
        seed = 0 if seed is None else check_random_state(seed).randint(2**31)
    plain = (
        "search",
        "evaluations",
        "islands",
        "tolerance",
        "max_features",
        "max_cost",
        "time_limit",
        "filters",
        "trust_extremes",
    )
    given = {name: getattr(selector, name) for name in plain} | {"seed": seed}
    given["metric"] = selector.scoring if isinstance(selector.scoring, str) else None
    try:
        given = {name: v.item() if isinstance(v, np.generic) else v for name, v in given.items()}
        return msgspec.convert(given | known, Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"A parameter has the wrong type: {str(error).replace('$.', '')}.") from None


def _metric_of(scorer: Any, labels: Any) -> Metric:
    """A scorer that negates a loss is reported as that loss, and any other as one minus its score."""
    if not callable(scorer):
        raise InputError(f"scoring must be one metric's name, or a scorer, not {scorer!r}.")
    if getattr(scorer, "__module__", "").startswith("sklearn.metrics._") and hasattr(scorer, "__name__"):
        raise InputError(
            f"scoring takes a scorer, and {scorer.__name__} is a metric. Wrap it in make_scorer."
        )
    name = getattr(getattr(scorer, "_score_func", scorer), "__name__", "score").replace("<lambda>", "score")
    return replace(
        own_metric(f"neg_{name}" if getattr(scorer, "_sign", 1) < 0 else name),
        scorer=scorer,
        labels=labels,
    )
