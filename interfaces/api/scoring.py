"""Scores of many subsets at once, and of a selector whose target is a pair."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing

from ...selection.arrays import Masks, Split
from ...selection.data.table import Table
from ...selection.errors import InputError
from ...selection.learners import AUTO, LEARNERS, check_target, learner_named
from ...selection.learners.scorer import scorer_of
from ...selection.metrics import ACCURACY, RMSE
from ...selection.metrics.base import Metric
from ...selection.metrics.sklearn_judge import scored
from ...selection.model.training import guess
from ..tables.dataframes import to_table
from ..tables.outcomes.kinds import kind_for
from ..tables.outcomes.partners import events_in, exposures_in, halves_of, paired
from ..tables.weights import rows_with_weight, with_weights
from .parameters import columns_beside


def score_subsets(
    X: Any, y: Any, masks: Any, learner: str = "nb", cv: Any = 5, groups: Any = None
) -> pd.DataFrame:
    """The cross-validated error of each row of `masks`, which are booleans, subsets x features.

    `cv` and `groups` are as in scikit-learn. The result has `error`, pooled over all test rows (RMSE for a
    numeric target) and, for `c45`, `tree_size`, averaged over the splits.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> score_subsets(X, y, [[True, False, False, False], [False, False, True, True]]).error.round(2).tolist()
    [0.27, 0.04]
    """
    if learner not in LEARNERS:
        raise InputError(f'score_subsets has no learner "{learner}". Choose from {", ".join(LEARNERS)}.')
    if halves_of(y)[1] is not None:
        raise InputError("score_subsets takes classes or numbers, and not survival times.")
    table, entry = to_table(X, y), LEARNERS[learner]
    check_target(entry, table)
    masks = _checked_masks(masks, table.features)
    metric = ACCURACY if table.kind.nominal else RMSE
    columns = np.arange(table.features)
    scores = scorer_of(entry, table, columns, _splits(table, cv, groups), metric).errors(masks)
    return pd.DataFrame(scores, columns=["error", "tree_size"]).iloc[:, : 2 if entry.own_size else 1]


def paired_score(selector: Any, metric: Metric, X: Any, y: Any, weights: Any, exposure: Any) -> float:
    """The selector is fitted. Censoring is estimated from these rows, where the metric needs that."""
    y, beside = columns_beside(X, y, None, weights, exposure)
    events, exposure, weights, data = (
        beside["events"],
        beside["exposure"],
        beside["weights"],
        selector.result_.data,
    )
    kind = kind_for(y, data.target_kind, learner_named(AUTO), events is not None, exposure is not None)
    if kind is not data.target_kind or (data.partner and events is None and exposure is None):
        raise InputError("score takes an exposure, or events, if and only if fit was given them.")
    rows = np.arange(len(y)) if weights is None else rows_with_weight(weights, np.arange(len(y)))[0]
    partner = None if exposure is None else exposures_in(exposure, rows)
    if events is not None:
        partner = events_in(
            events, rows, "True" if events.dtype == bool else data.event, "Make it True for an event."
        )
    rows = partner.rows if partner else rows
    table = paired(to_table(np.empty((len(rows), 0)), y.iloc[rows], regression=True), kind, partner, rows)
    table = table if weights is None else with_weights(table, weights.iloc[rows])
    if metric.scorer is not None:
        return scored(
            metric.scorer, selector, _safe_indexing(X, rows), *kind.for_sklearn(table.target, table.weights)
        )
    outputs, own = kind.outputs(selector.predict(X))[None], np.arange(table.rows)
    if metric.needs_probabilities:
        outputs = np.vstack([outputs, selector.predict_survival(X, kind.times(table.target)).T])
    judge = metric.judge(table, [(own, own)])
    loss = float(judge.loss(outputs[None, :, rows])[0])
    if metric.pooled and not selector.scoring:
        return 1 - loss / float(judge.loss(np.tile(guess(table, own), (1, 1, table.rows)))[0])
    return -loss if metric.name.startswith("neg_") else 1 - loss


def _checked_masks(masks: Any, features: int) -> Masks:
    array = np.atleast_2d(np.asarray(masks))
    if array.ndim != 2 or array.shape[1] != features:
        raise InputError(f"masks must be subsets x {features} features, and its shape is {array.shape}.")
    if array.dtype != bool and not np.isin(array, (0, 1)).all():
        raise InputError("masks must hold booleans, not the numbers or names of features.")
    return array.astype(bool, copy=False)


def _splits(table: Table, cv: Any, groups: Any) -> list[Split]:
    if groups is not None and isinstance(cv, Integral):
        raise InputError(
            "A plain number of folds would ignore the groups. Give a splitter such as GroupKFold."
        )
    rows = np.arange(table.rows)
    splitter = check_cv(cv, table.target, classifier=table.kind.nominal)
    try:
        splits = [
            (rows[train], rows[test]) for train, test in splitter.split(rows[:, None], table.target, groups)
        ]
    except IndexError as error:
        raise InputError(f"cv does not fit the table's {table.rows} rows: {error}") from error
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise InputError("cv must give at least one split, and each needs training rows and test rows.")
    return splits
