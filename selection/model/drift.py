"""Whether a column of later rows is spread as it was in training."""

from typing import Literal

import msgspec
import numpy as np

from ..arrays import Floats, Ints
from .reference import Spread

_LEVEL = 0.01  # For all the columns together.
_LEAST_INDEX = 0.1  # The usual bar of the population stability index.
_FEWEST_EXPECTED = 5
_CLEAR = 0.05  # A difference in the share of gaps, or in the chance of being the higher of two values.


class Drift(msgspec.Struct, frozen=True):
    column: str
    index: float  # The population stability index.
    p_value: float  # Of the chi-square test.
    drifted: bool
    change: Literal["higher", "lower", "more missing", "fewer missing", "other"]  # What differs most.
    missing: tuple[float, float]  # The share of rows without a value, in training and here.


def drift_of(name: str, spread: Spread, column: Floats, nominal: bool, columns: int) -> Drift:
    """`columns` are tested in all."""
    from scipy.special import chdtrc

    counts = np.array([spread.counts, spread.counts_of(column, nominal)])
    pooled = _pooled(counts, nominal)
    expected = pooled.sum(axis=1, keepdims=True) * pooled.sum(axis=0) / pooled.sum()
    p_value = float(chdtrc(max(pooled.shape[1] - 1, 1), ((pooled - expected) ** 2 / expected).sum()))
    before, after = (pooled + 0.5) / (pooled + 0.5).sum(axis=1, keepdims=True)
    index = float(((after - before) * np.log(after / before)).sum())
    were, are = (counts[:, -1] / counts.sum(axis=1)).tolist()
    before, after = counts[:, :-1] / np.maximum(counts[:, :-1].sum(axis=1, keepdims=True), 1)
    above = 0 if nominal or are == 1 else float((after * (before.cumsum() - before / 2)).sum()) - 0.5
    change: Literal["higher", "lower", "more missing", "fewer missing", "other"] = "other"
    if abs(are - were) > max(_CLEAR, abs(above)):
        change = "more missing" if are > were else "fewer missing"
    elif abs(above) > _CLEAR:
        change = "higher" if above > 0 else "lower"
    drifted = index >= _LEAST_INDEX and p_value * columns < _LEVEL
    return Drift(
        name, round(index, 4), float(f"{p_value:.3g}"), drifted, change, (round(were, 4), round(are, 4))
    )


def _pooled(counts: Ints, nominal: bool) -> Ints:
    """Bins are joined until the smaller table may expect a few rows in each. Rare categories go together."""
    totals = counts.sum(axis=0)
    least = _FEWEST_EXPECTED * totals.sum() / counts.sum(axis=1).min()
    counts = counts[:, np.argsort(totals, kind="stable")] if nominal else counts
    starts, held = [0], 0
    for place, total in enumerate(counts.sum(axis=0).tolist()):
        if (held := held + total) >= least:
            starts, held = [*starts, place + 1], 0
    return np.add.reduceat(counts, starts[:-1] or [0], axis=1)
