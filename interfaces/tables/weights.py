"""How much each row counts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...selection.arrays import Ints
from ...selection.data.table import Table
from ...selection.errors import InputError
from ..text import counted, quoted

_WIDEST = (
    1e12  # The heaviest row against the lightest. Beyond it, a row's part in any sum is lost in rounding.
)


def rows_with_weight(weights: pd.Series, rows: Ints) -> tuple[Ints, list[str]]:
    """Those of `rows` that count at all, and a note if some do not."""
    name, numbers = quoted(weights.name), amounts_in(weights.iloc[rows], "A weight")
    counting = numbers > numbers.max(initial=0) / _WIDEST
    if not counting.any():
        raise InputError(f"Every weight in {name} is zero. At least some rows must count.")
    if counting.all():
        return rows, []
    return rows[counting], [f"Dropped {counted(len(rows) - counting.sum(), 'row')} whose {name} is 0."]


def amounts_in(column: pd.Series, what: str) -> np.ndarray:
    """Its numbers, if all are 0 or more."""
    numbers = _numbers(column)
    for place in np.flatnonzero(~(np.isfinite(numbers) & (numbers >= 0))):
        cell = "nothing" if pd.isna(column.iloc[place]) else quoted(column.iloc[place])
        raise InputError(
            f"{what} must be a number of 0 or more, and {quoted(column.name)} has {cell} in row {column.index[place]}."
        )
    return numbers


def with_weights(table: Table, weights: pd.Series) -> Table:
    """Equal weights are no weights."""
    numbers = _numbers(weights)
    return replace(
        table, weights=None if (numbers == numbers[0]).all() else numbers, weights_name=str(weights.name)
    )


def _numbers(weights: pd.Series) -> np.ndarray:
    plain = weights if weights.dtype.kind in "biuf" else weights.astype(object)
    return np.array(pd.to_numeric(plain, errors="coerce").to_numpy(np.float64, na_value=np.nan))
