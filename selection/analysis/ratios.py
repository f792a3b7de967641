"""Hazard ratios, or ratios of rates: one plain regression on the recommended features, which is only for reading."""

import math

import msgspec
import numpy as np

from ..arrays import Floats, Ints
from ..data.cells import Mending
from ..data.folds import sample
from ..data.table import Table
from ..numerics.elementary import exp
from ..randomness import stream
from ..searches import extremes_of
from ..targets.base import Likelihood
from .base import Finished
from .estimate import Z_INTERVAL

_MOST_TERMS, _FEWEST_EVENTS_A_TERM = 200, 2
_MOST_ROWS = 50_000
_RIDGE = 0.01  # It only keeps the ratio finite for a category with no event.
_NUDGE = 1e-4


class Ratio(msgspec.Struct, frozen=True):
    feature: str
    ratio: float
    # Wald's, 95%. It does not allow for the choice of the features. Weighted or grouped rows have none.
    interval: tuple[float, float] | None
    step: float | None = None  # For a number: the rise in it that has this ratio.
    categories: tuple[str, str] | None = None  # Or a category, and the commonest, with which it is compared.


def ratios(run: Finished) -> tuple[Ratio, ...] | None:
    """Empty if there are too many terms for the events."""
    problem, features = run.problem, np.array(run.choice.features)
    if not problem.table.kind.by_likelihood:
        return None
    if len(features) > _MOST_TERMS:
        return ()
    from ..learners.encoding import NUMBER, Encoding
    from ..learners.linear.log_scale import Penalised

    rows = sample(problem.table, problem.training_rows(0), _MOST_ROWS, stream(0, "ratios"))
    table = problem.table.take(rows, features)
    if (extremes := extremes_of(problem.settings)) is not None:
        table = Mending.learn(table, np.arange(table.rows), extremes).table(table)
    encoding, likelihood = Encoding.learn(table.values, table.arity), table.likelihood()
    usual = {int(f): _commonest(table.values[:, f]) for f in np.flatnonzero(table.arity)}
    pairs = zip(encoding.owner.tolist(), encoding.levels.tolist(), strict=True)
    terms: Ints = np.flatnonzero([usual.get(f) != level for f, level in pairs] & (encoding.scales > 0))
    if not 0 < len(terms) <= min(_MOST_TERMS, table.kind.strata(table.target).sum() / _FEWEST_EVENTS_A_TERM):
        return ()
    encoded = encoding.apply(table.values)[:, terms]
    fit = Penalised(encoded, likelihood).settle(_RIDGE / len(terms), settled=1e-9)
    plain = table.weights is None and table.groups is None
    errors, found = _errors(encoded, fit.outputs, likelihood) if plain else np.zeros(len(terms)), []
    for term, slope, error in zip(terms, fit.coefficients, errors, strict=False):
        feature, level, scale = encoding.owner[term], encoding.levels[term], encoding.scales[term]
        step = _step(table.values[:, feature], 1 / scale) if level == NUMBER else None
        logs = (slope + Z_INTERVAL * error * np.array([0, -1, 1])) * scale * (step or 1)
        ratio, low, high = (float(f"{value:.4g}") for value in exp(logs))
        compared = None if step else (_named(table, feature, level), _named(table, feature, usual[feature]))
        found.append(
            (feature, Ratio(table.names[feature], ratio, (low, high) if plain else None, step, compared))
        )
    return tuple(ratio for _, ratio in sorted(found, key=lambda pair: pair[0]))


def _errors(encoded: Floats, outputs: Floats, likelihood: Likelihood) -> Floats:
    """The coefficients' standard errors. The information is how the slopes change as each is nudged."""
    from ..numerics.panels import product, solve

    design = encoded if likelihood.relative else np.hstack([encoded, np.ones((len(encoded), 1))])
    changes = [
        likelihood.gradients(outputs - x)[0] - likelihood.gradients(outputs + x)[0] for x in _NUDGE * design.T
    ]
    information = product(design, np.transpose(changes)) / (2 * _NUDGE)
    slopes, curves = likelihood.gradients(outputs)
    dispersion = 1.0 if likelihood.relative else (slopes * slopes).sum() / curves.sum()
    return np.sqrt(np.abs(solve(information / dispersion, _RIDGE, np.eye(len(information))).diagonal()))


def _commonest(codes: Floats) -> int:
    """-1 stands for a missing value."""
    return int(np.bincount(np.fmax(codes, -1).astype(np.int64) + 1).argmax()) - 1


def _named(table: Table, feature: int, level: int) -> str:
    return (*(table.categories[feature] or ()), "(missing)")[level]


def _step(values: Floats, spread: float) -> float:
    """The power of ten that is nearest to the standard deviation, and at least 1 for whole numbers."""
    step = float(f"1e{round(math.log10(spread))}")
    return step if np.nansum(values % 1) else max(step, 1.0)
