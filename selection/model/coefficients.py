"""A linear model's coefficients, in the columns' own units."""

import msgspec
import numpy as np

from ..arrays import Floats, Ints
from ..data.table import Table
from ..learners.base import NEVER
from ..learners.encoding import MISSING, NUMBER
from ..learners.linear.model import LinearFit
from .blend import Blend
from .effects import shared_values


class Coefficient(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one more unit of a number adds to the model's output, or a category does against the commonest."""

    feature: (
        str | None
    )  # None for the intercept: the output where numbers are 0, and categories the commonest.
    # For classes, each one's log odds against the `baseline` class. Or else one, under the target's name.
    values: dict[str, float]
    category: str | None = None
    against: str | None = None
    missing: bool = False  # Whether this is what having no value adds, against the mean or that category.
    baseline: str | None = None


def coefficients_of(model: Blend, table: Table, shown: Ints, positive: int | None) -> tuple[Coefficient, ...]:
    """Of a linear model of classes or numbers, and else none. The arguments are those of `effects_of`."""
    part, *others = model.parts
    if others or table.kind.by_likelihood or not isinstance(fit := part.predictor, LinearFit):
        return ()
    coding, slopes = fit.encoding, fit.slopes * fit.encoding.scales[:, None]
    intercept = fit.intercepts - (slopes * coding.centres[:, None]).sum(axis=0)
    if part.shift is not None:
        intercept = intercept + np.log(np.maximum(part.shift, 1e-300))
    present = np.flatnonzero(fit.intercepts > NEVER).tolist()
    base = next(c for c in present if c != positive) if table.classes else None

    def entry(feature: str | None, line: Floats, **more: str | bool | None) -> Coefficient:
        own = {table.target_name: line[0]}
        if base is not None:
            own = {table.classes[c]: line[c] - line[base] for c in present if c != base}
        values = {name: float(f"{value:.8g}") for name, value in own.items()}
        baseline = None if base is None else table.classes[base]
        return Coefficient(feature, values, baseline=baseline, **more)  # type: ignore[arg-type]

    def slope(column: int, level: float) -> Floats:
        return slopes[(coding.owner == column) & (coding.levels == level)].sum(axis=0)

    entries = []
    marks = {int(f): table.features + n for n, f in enumerate(part.mending.marked if part.mending else ())}
    for feature, (name, words) in enumerate(zip(table.names, table.categories, strict=True)):
        own, mark = [], marks.get(feature, -1)
        gap, first = slope(mark, 1) - slope(mark, 0), None
        intercept = intercept + slope(mark, 0)
        shared = shared_values(table, feature)
        levels = shared[~np.isnan(shared)].astype(np.int64).tolist() if words else []
        if words and levels:
            first, usual = words[levels[0]], slope(feature, levels[0])
            own = [
                entry(name, slope(feature, level) - usual, category=words[level], against=first)
                for level in levels[1:]
                if level in coding.levels[coding.owner == feature] or len(levels) == 2
            ]
            intercept, gap = intercept + usual, gap + slope(feature, MISSING) - usual
        elif not words:
            own = [entry(name, slope(feature, NUMBER))]
        if mark >= 0 or (first is not None and np.isnan(shared).any()):
            own.append(entry(name, gap, missing=True, against=first))
        entries += own if feature in shown else []
    return (entry(None, intercept), *entries)
