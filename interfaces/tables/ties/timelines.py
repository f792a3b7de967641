"""Whether a table's rows follow from their neighbours in time, which shuffled folds would let a model copy."""

import numpy as np
import pandas as pd

from ....selection.arrays import Floats
from ....selection.data.table import Table

_FEWEST_MOMENTS = 30
_MOST_COLUMNS = 50


def follows_time(table: Table, dates: pd.Series) -> bool:
    """A date that is merely a feature may steer the target too, but smoothly: next-door rows are no more alike than
    those a little further on."""
    moment, moments = pd.factorize(dates, sort=True)
    if len(moments) < _FEWEST_MOMENTS or (moment < 0).any():
        return False
    if table.regression:
        target = pd.Series(table.target).rank().to_numpy()
    else:
        target = (table.target == np.bincount(table.target).argmax()).astype(float)
    numeric = np.flatnonzero(table.arity == 0)[:_MOST_COLUMNS]
    series = (
        pd.DataFrame(np.column_stack([target, table.take(columns=numeric).values])).groupby(moment).mean()
    )
    series = series.fillna(series.mean()).fillna(0).to_numpy()
    first, *features = _wandering(series)
    centred = series[:, 0] - series[:, 0].mean()
    if centred[1:] @ centred[:-1] <= 3.5 / np.sqrt(len(centred)) * (centred @ centred):
        return False
    steps = pd.Series(np.diff(moments.to_numpy()))
    regular = dates.is_monotonic_increasing and ((steps / steps.median() - 1).abs() < 0.15).mean() >= 0.7
    # A sharp threshold on a date of birth is one jump, and no wandering.
    return bool(
        regular
        or (first and np.count_nonzero(np.diff(series[:, 0])) > 4)
        or sum(features) > max(2, len(features) / 2)
    )


def _wandering(series: Floats) -> list[bool]:
    """For each column: once a smooth trend is taken out, whether it moves less in one step than in several."""
    count = len(series)
    trend = np.polynomial.legendre.legvander(np.linspace(-1, 1, count), 3)
    rest = series - trend @ np.linalg.lstsq(trend, series, rcond=None)[0]
    lag = min(max(5, count // 100), 20)
    near, far = (((rest[k:] - rest[:-k]) ** 2).mean(axis=0) for k in (1, lag))
    along_date = np.abs(np.sign(np.diff(series, axis=0)).mean(axis=0)) > 0.95
    return ((near < (1 - max(0.15, 3.5 / np.sqrt(count))) * far) & ~along_date).tolist()
