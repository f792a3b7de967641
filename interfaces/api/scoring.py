"""Cross-validating many subsets at once."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from ...selection.arrays import Masks, Split
from ...selection.data.table import Table
from ...selection.errors import InputError
from ...selection.learners import LEARNERS, check_target
from ...selection.learners.scorer import scorer_of
from ...selection.metrics import ACCURACY, RMSE
from ..tables.dataframes import to_table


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
    table, entry = to_table(X, y), LEARNERS[learner]
    check_target(entry, table)
    masks = _checked_masks(masks, table.features)
    metric = ACCURACY if table.kind.nominal else RMSE
    columns = np.arange(table.features)
    scores = scorer_of(entry, table, columns, _splits(table, cv, groups), metric).errors(masks)
    return pd.DataFrame(scores, columns=["error", "tree_size"]).iloc[:, : 2 if entry.own_size else 1]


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
