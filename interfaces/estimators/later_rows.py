"""Later rows for a user's estimator, in the types that it was trained on."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...selection.arrays import Floats
from ..tables.dataframes import without_infinity
from ..tables.schema import Column, Schema
from ..tables.schema.rows import rows_of
from .fitting import columns_of


def like_training(X: Any, training: Any, schema: Schema) -> tuple[Any, list[str]]:
    """X and `training` have the schema's features. Returns X, and notes on the values that could not be used.

    A column of text is the estimator's own to read, and stays as it is.
    """
    if sparse.issparse(X) and not isinstance(training, pd.DataFrame):
        return without_infinity(columns_of(X, np.arange(X.shape[1]))), []
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X.toarray() if sparse.issparse(X) else X)
    checked = [place for place, column in enumerate(schema.features) if not _is_free(column, training, place)]
    values, notes = (
        rows_of(frame.iloc[:, checked], schema.only(checked)) if checked else (np.empty((0, 0)), [])
    )
    if not isinstance(training, pd.DataFrame):
        return without_infinity(X), notes
    frame = frame.set_axis(training.columns, axis=1)
    for place, numbers in zip(checked, values.T, strict=True):
        cells, kind = frame.iloc[:, place], training.dtypes.iloc[place]
        frame.isetitem(place, _like(cells, numbers, kind, schema.features[place]))
    return without_infinity(frame), notes


def _is_free(column: Column, training: Any, place: int) -> bool:
    categorical = isinstance(training, pd.DataFrame) and training.dtypes.iloc[place] == "category"
    return column.open and not categorical


def _like(cells: pd.Series, numbers: Floats, kind: Any, column: Column) -> Any:
    """`numbers` are the cells as the schema codes them, and `kind` is the type that they had in training."""
    if isinstance(kind, pd.CategoricalDtype):
        return pd.Categorical.from_codes(np.nan_to_num(numbers, nan=-1).astype(np.int64), dtype=kind)
    if kind.kind == "O":
        return cells.astype(object) if cells.dtype == "category" else cells
    if cells.dtype.kind == kind.kind:
        return cells
    if kind.kind == "b":
        truths = np.array([*(text == "True" for text in column.categories), np.nan])
        numbers = truths[np.nan_to_num(numbers, nan=-1).astype(np.int64)]
        return numbers if np.isnan(numbers).any() else pd.array(numbers.astype(bool), dtype=kind)
    if kind.kind in "mM":
        spans = np.round(numbers * (86_400e6 if kind.kind == "M" else 1e6)).astype(f"{kind.kind}8[us]")
        zone = getattr(kind, "tz", None)
        return pd.DatetimeIndex(spans, tz="UTC").tz_convert(zone) if zone else spans
    return cells if cells.dtype.kind in "iuf" else numbers
