"""How a model's prediction moves with each feature: its partial dependence, after Friedman.

A run's folder stores this, so a feature is shown only at round numbers, or at values that several rows share.
"""

import math
from typing import Literal

import msgspec
import numpy as np

from ..arrays import Floats, Ints
from ..data.table import Table
from .blend import Blend

FEWEST_SHARING = 5  # Rows, or groups of them.
MOST_VALUES = 12
_MOST_CURVES = 6
_PREDICTIONS, _FEWEST_ROWS, _MOST_ROWS = 20_000, 16, 200  # Over which the curves are averaged.
_FLAT = 0.05  # Of the predictions' standard deviation.
_WOBBLE = 0.25  # A curve may go back by this share of its way, and still count as going one way.

Direction = Literal["rises", "falls", "rises, then falls", "falls, then rises", "differs", "flat"]


class Effect(msgspec.Struct, frozen=True):
    feature: str
    values: tuple[float | str | None, ...]  # Numbers or categories. A last None stands for a missing value.
    # The mean prediction at each value, by class or else under the target's name. The one that moves most is first.
    curves: dict[str, tuple[float, ...]]
    direction: Direction  # Of that first curve.


def effects_of(model: Blend, table: Table, shown: Ints, positive: int | None) -> tuple[Effect, ...]:
    """`table` is a sample of the training rows, with the model's features. Those at `shown` get an effect."""
    grids = [_grid(table, feature) for feature in shown]
    count = min(
        table.rows, int(np.clip(_PREDICTIONS // (sum(map(len, grids)) or 1), _FEWEST_ROWS, _MOST_ROWS))
    )
    base = table.take(
        np.argsort(table.kind.plain(table.target), kind="stable")[np.arange(count) * table.rows // count]
    )
    say, names = base.row_weights() / count, table.classes or (table.target_name,)

    def predicted(values: Floats) -> Floats:
        outputs = model.outputs(values)
        return outputs if table.kind.nominal else model.predictions(outputs)[:, None]

    least, effects = _FLAT * predicted(base.values).std(axis=0), []
    for feature, grid in zip(shown, grids, strict=True):
        values = np.tile(base.values, (len(grid), 1))
        values[:, feature] = np.repeat(grid, count)
        curves = (predicted(values).reshape(len(grid), count, len(names)) * say[:, None]).sum(axis=1).T
        moves = np.ptp(curves, axis=1) if len(grid) else np.zeros(len(names))
        order = np.argsort(-moves, kind="stable")[:_MOST_CURVES] if positive is None else [positive]
        words, first = table.categories[feature], order[0]
        known = curves[first, ~np.isnan(grid)]
        direction: Direction = "differs" if moves[first] > least[first] else "flat"
        if not words and len(known) and np.ptp(known) > least[first]:
            direction = _direction(known)
        effects.append(
            Effect(
                table.names[feature],
                tuple(None if math.isnan(x) else words[int(x)] if words else x for x in grid.tolist()),
                {names[c]: tuple(float(f"{y:.6g}") for y in curves[c]) for c in order},
                direction,
            )
        )
    return tuple(effects)


def shared_values(table: Table, feature: int) -> Floats:
    """Those that several rows have, the commonest first. NaN may be one of them."""
    values, place = np.unique(table.values[:, feature], return_inverse=True)
    if table.groups is not None:
        place = np.unique(table.groups * len(values) + place) % len(values)
    counts = np.bincount(place)
    return values[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= FEWEST_SHARING)]]


def _grid(table: Table, feature: int) -> Floats:
    column, shared = table.values[:, feature], shared_values(table, feature)
    known, gap, grid = column[~np.isnan(column)], shared[np.isnan(shared)], shared[~np.isnan(shared)]
    if (
        len(known)
        and not table.arity[feature]
        and not (len(grid) <= MOST_VALUES and np.isin(known, grid).all())
    ):
        grid = _round_numbers(known)
    elif len(grid) > MOST_VALUES:
        grid = grid[:MOST_VALUES]
    return np.append(np.sort(grid), gap)


def _round_numbers(values: Floats) -> Floats:
    """Evenly spaced, over all but the outermost of the values."""
    low, high = np.quantile(values, [0.01, 0.99]).tolist()
    low, high = (low, high) if low < high else (float(values.min()), float(values.max()))
    if not 1e-300 < (wanted := (high - low) / (1.5 * MOST_VALUES)) < math.inf:
        return np.empty(0)
    power = 10.0 ** math.floor(math.log10(wanted))
    step = max(
        next(n * power for n in (1, 2, 5, 10, 20) if n * power >= wanted), float(not (values % 1).any())
    )
    return np.unique(
        [float(f"{n * step:.14g}") for n in range(math.ceil(low / step), math.floor(high / step) + 1)]
    )


def _direction(curve: Floats) -> Direction:
    ups, downs = curve - np.minimum.accumulate(curve), np.maximum.accumulate(curve) - curve
    if min(ups.max(), downs.max()) <= _WOBBLE * np.ptp(curve):
        return "rises" if ups.max() > downs.max() else "falls"
    return "rises, then falls" if ups.argmax() < downs.argmax() else "falls, then rises"
