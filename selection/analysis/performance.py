"""The figures and curves that people are asked for, from predictions of unseen rows.

An interval comes from each row's influence on its figure, summed within groups. For the AUC that is DeLong's.
"""

import math
from typing import Any

import msgspec
import numpy as np

from ..arrays import Floats, Ints
from ..data.folds import effective_count, variance_inflation
from ..data.table import Table
from ..metrics import metric_named
from ..model.predicted import Predicted, left_out
from ..targets import kind_of
from .base import Finished
from .estimate import Z_INTERVAL, wilson

_LEAST_PROBABILITY = float(np.finfo(np.float64).eps)  # Where scikit-learn clips log loss.
_SUREST = 1e-6  # A probability nearer to 0 or 1 counts as this in the calibration line.
_MOST_BINS, _ROWS_A_BIN = 10, 20
_CELLS_ACROSS = 24
_MOST_CONFUSIONS = 400


class Figure(msgspec.Struct, frozen=True):
    value: float
    interval: tuple[float, float]


class Performance(msgspec.Struct, frozen=True, omit_defaults=True):
    rows: int
    figures: dict[str, Figure]
    confusion: tuple[tuple[int, int, float], ...] = ()  # The true class, the predicted one, and those rows.
    # The mean probability of a bin of rows, how often it came true, that share's interval, and the rows. It is the
    # probability of the positive class or, among more than two, of each row's likeliest.
    calibration: tuple[tuple[float, float, float, float, int], ...] = ()
    # The sensitivity and the specificity of calling a row positive above each threshold.
    thresholds: tuple[tuple[float, float, float], ...] = ()
    scatter: tuple[tuple[float, float, int], ...] = ()  # Predicted and actual, on a grid, and the rows there.


class Sample:
    """Tested rows: their targets, how much each counts, and which may err together."""

    def __init__(self, truth: np.ndarray, weights: Floats, groups: Ints, inflation: float = 1.0):
        self.truth, self.shares, self.inflation = truth, weights / weights.sum(), inflation
        self.units = np.unique(groups, return_inverse=True)[1]

    def mean(self, values: Floats) -> tuple[float, Floats]:
        """With each row's influence on it."""
        mean = float((self.shares * values).sum())
        return mean, self.shares * (values - mean)

    def spread(self, influence: Floats) -> float:
        """Half of a 95% interval."""
        sums = np.bincount(self.units, influence)
        return Z_INTERVAL * math.sqrt(self.inflation * (sums**2).sum() * len(sums) / max(len(sums) - 1, 1))

    def figure(
        self, value: float, influence: Floats, low: float = -math.inf, high: float = math.inf
    ) -> Figure:
        spread = self.spread(influence)
        return Figure(value, (max(low, value - spread), min(high, value + spread)))

    def share(self, value: float, influence: Floats, rows: Any) -> Figure:
        """Of a figure between 0 and 1. If it is at either end, only the number of those rows says how sure it is."""
        units = effective_count(self.units[rows], self.shares[rows]) / self.inflation
        return Figure(value, wilson(value, self.spread(influence), units))


def performance(run: Finished) -> Performance | None:
    problem, table = run.problem, run.problem.table
    if table.kind.by_likelihood or not (tested := left_out(run.folds, len(table.classes))):
        return None
    rows, metric = tested.rows, problem.metric
    groups = rows if table.groups is None else table.groups[rows]
    sample = Sample(table.target[rows], table.test_weights()[rows], groups, variance_inflation(problem.outer))
    return measured(sample, tested.predicted, metric.positive if metric.two_classes else None, tested.folds)


def measured(
    sample: Sample, predicted: Predicted, positive: int | None, folds: Ints | None = None
) -> Performance:
    """`positive` is None unless there are two classes. Rows of different `folds` had different models."""
    kind, parts = kind_of(sample.truth), dict[str, Any](figures={})
    with np.errstate(all="ignore"):
        if kind.nominal:
            parts = _of_classes(sample, predicted, positive, folds)
        elif kind.over_time:
            parts = _of_survival(sample, predicted.values)
        elif kind.by_likelihood:
            parts = _of_rates(sample, predicted.values)
        else:
            parts = _of_numbers(sample, predicted.values)
    figures = {
        name: Figure(_short(own.value), (_short(own.interval[0]), _short(own.interval[1])))
        for name, own in parts.pop("figures").items()
        if np.isfinite([own.value, *own.interval]).all()
    }
    return Performance(len(sample.truth), figures, **parts)


def _of_survival(sample: Sample, risks: Floats) -> dict[str, Any]:
    rows = np.arange(len(risks))
    table = Table(np.empty((len(rows), 0)), (), (), sample.truth, (), weights=sample.shares)
    parts = metric_named("harrell_c").judge(table, [(rows, rows)]).parts(1.0 * risks[None, None])
    if parts is None or not np.isfinite(loss := float(parts.mean())):
        return {"figures": {}}
    return {
        "figures": {
            "concordance": sample.share(1 - loss, (parts - loss) / len(rows), sample.truth["event"] > 0)
        }
    }


def _of_rates(sample: Sample, rates: Floats) -> dict[str, Any]:
    """The share of the deviance that is explained, and the rows' total against what the model expected of them."""
    kind, truth = kind_of(sample.truth), sample.truth
    each, level = kind.likelihood(truth, np.ones(len(rates))), kind.likelihood(truth, sample.shares).start

    def ratio(above: Floats, below: Floats) -> tuple[float, Floats]:
        (top, pull), (bottom, its_pull) = sample.mean(above), sample.mean(below)
        return top / bottom, (pull - top / bottom * its_pull) / bottom

    left, pull = ratio(each.parts(kind.outputs(rates)), each.parts(np.full(len(rates), level)))
    totals = sample.figure(*ratio(truth[kind.name], rates * truth["exposure"]), low=0)
    return {"figures": {"d2": sample.figure(1 - left, pull, high=1), "actual_to_expected": totals}}


def _of_numbers(sample: Sample, predictions: Floats) -> dict[str, Any]:
    truth, misses = sample.truth, predictions - sample.truth
    squared, pull = sample.mean(misses**2)
    variance, its_pull = sample.mean((truth - sample.mean(truth)[0]) ** 2)
    figures = {
        "rmse": sample.figure(root := math.sqrt(squared), pull / (2 * root or 1), low=0),
        "mae": sample.figure(*sample.mean(np.abs(misses)), low=0),
    }
    if np.ptp(truth) and variance:
        left = squared / variance
        figures["r2"] = sample.figure(1 - left, (pull - left * its_pull) / variance, high=1)
    low, high = np.quantile(np.concatenate([truth, predictions]), [0.001, 0.999])
    step = float(f"{(high - low) / _CELLS_ACROSS:.2g}") or 1.0
    across, up = (np.rint(np.clip(side, low, high) / step) for side in (predictions, truth))
    cells, counts = np.unique(across + 1j * up, return_counts=True)
    scatter = [
        (_short(c.real * step, 12), _short(c.imag * step, 12), int(n))
        for c, n in zip(cells, counts, strict=True)
    ]
    return {"figures": figures, "scatter": tuple(scatter)}


def _of_classes(
    sample: Sample, predicted: Predicted, positive: int | None, folds: Ints | None
) -> dict[str, Any]:
    (values, shares), truth, rows = predicted, sample.truth, len(sample.truth)
    classes = int(max(truth.max(), values.max())) + 1
    cells, place = np.unique(truth * classes + values, return_inverse=True)
    weights = np.bincount(place, sample.shares) * rows
    kept = np.sort(np.argsort(-weights, kind="stable")[:_MOST_CONFUSIONS])
    confusion = tuple((*divmod(int(cells[k]), classes), _short(weights[k], 9)) for k in kept)
    if shares is None or np.isin(shares, (0, 1)).all():  # Those are no more than the predictions.
        return {"figures": {}, "confusion": confusion}
    own = shares[np.arange(rows), truth]
    if positive is None:
        chance, outcome = shares.max(axis=1), shares.argmax(axis=1) == truth
        squares = (shares**2).sum(axis=1) - 2 * own + 1
    else:
        chance, outcome = shares[:, positive], truth == positive
        squares = (chance - outcome) ** 2
    figures = _auc(sample, shares, np.unique(truth) if positive is None else [positive], folds)
    figures["log_loss"] = sample.figure(*sample.mean(-np.log(np.maximum(own, _LEAST_PROBABILITY))), low=0)
    figures["brier"] = sample.figure(*sample.mean(squares), low=0)
    both = outcome.any() and not outcome.all()
    return {
        "figures": figures | (_calibration_line(sample, chance, outcome) if both else {}),
        "confusion": confusion,
        "calibration": _calibration_curve(sample, chance, outcome),
        "thresholds": _thresholds(sample, chance, outcome) if both and positive is not None else (),
    }


def _auc(sample: Sample, shares: Floats, classes: Any, folds: Ints | None) -> dict[str, Figure]:
    """The mean over those classes, each against the rest. As in the estimate, rows are compared within their fold."""
    truth, everyone = sample.truth, np.arange(len(sample.truth))
    parts = [] if folds is None else [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    parts = [rows for rows in parts if np.ptp(truth[rows])] or [everyone]
    areas, influence = [], np.zeros(len(truth))
    for rows in parts:
        for c in classes:
            inside, say = truth[rows] == c, sample.shares[rows]
            if inside.any() and not inside.all():
                place = np.unique(shares[rows, c], return_inverse=True)[1]
                ours, theirs = (
                    np.bincount(place, say * side) / say[side].sum() for side in (inside, ~inside)
                )
                beaten, beating = theirs.cumsum() - theirs / 2, 1 - ours.cumsum() + ours / 2
                areas.append(area := float((ours * beaten).sum()))
                pulls = (
                    (beaten - area)[place] / say[inside].sum(),
                    (beating - area)[place] / say[~inside].sum(),
                )
                influence[rows] += say * np.where(inside, *pulls)
    if not areas:
        return {}
    rarest = truth == min(np.unique(truth), key=np.bincount(truth).__getitem__)
    return {"auc": sample.share(round(sum(areas) / len(areas), 12), influence / len(areas), rarest)}


def _calibration_line(sample: Sample, chance: Floats, outcome: Any) -> dict[str, Figure]:
    """Logistic regression on the predicted log odds. The intercept is that with the slope held at 1."""
    chance = np.clip(chance, _SUREST, 1 - _SUREST)
    odds, figures = np.log(chance / (1 - chance)), {}
    for name, offset, column in (("calibration_slope", 0.0, odds), ("calibration_intercept", odds, None)):
        if fit := _logistic(sample.shares, outcome, offset, column):
            figures[name] = sample.figure(*fit)
    return figures


def _logistic(say: Floats, outcome: Any, offset: Any, column: Floats | None) -> tuple[float, Floats] | None:
    """The slope of the column or, without one, the intercept, and each row's influence on it. None if it is endless."""
    if column is not None and not (
        column[outcome].min() < column[~outcome].max() and column[~outcome].min() < column[outcome].max()
    ):
        return None
    intercept = slope = 0.0
    for _ in range(100):
        fitted = 1 / (1 + np.exp(-(offset + intercept + (0 if column is None else slope * column))))
        pull, curve = say * (outcome - fitted), say * fitted * (1 - fitted)
        influence = pull / curve.sum()
        lift, turn = influence.sum(), 0.0
        if column is not None:
            centre = (curve * column).sum() / curve.sum()
            influence = pull * (column - centre) / (curve * (column - centre) ** 2).sum()
            turn = influence.sum()
            lift -= turn * centre
        if (size := abs(lift) + abs(turn)) < 1e-7:
            return float(intercept if column is None else slope), influence
        intercept, slope = intercept + lift / max(1, size), slope + turn / max(1, size)
    return None


def _calibration_curve(sample: Sample, chance: Floats, outcome: Any) -> tuple[Any, ...]:
    count = min(_MOST_BINS, max(2, len(chance) // _ROWS_A_BIN))
    bins, points = np.searchsorted(np.quantile(chance, np.arange(1, count) / count), chance), []
    for inside in (bins == number for number in np.unique(bins)):
        say = sample.shares * inside / sample.shares[inside].sum()
        seen = round(float((say * outcome).sum()), 12)
        ends = sample.share(seen, say * (outcome - seen), inside).interval
        points.append((*(_short(x, 4) for x in ((say * chance).sum(), seen, *ends)), int(inside.sum())))
    return tuple(points)


def _thresholds(sample: Sample, chance: Floats, outcome: Any) -> tuple[Any, ...]:
    """Each hundredth, and more where the probabilities crowd."""
    crowded = [_short(own, 3) for own in np.quantile(chance, np.arange(1, 20) / 20)]
    cuts = np.unique([*np.arange(101) / 100, *crowded])
    place = np.searchsorted(cuts, np.minimum(chance, 1))
    missed, cleared = (
        np.bincount(place, sample.shares * side, len(cuts)).cumsum() / sample.shares[side].sum()
        for side in (outcome, ~outcome)
    )
    return tuple(
        map(tuple, (np.column_stack([cuts, (1 - missed).round(4), cleared.round(4)]) + 0.0).tolist())
    )


def _short(value: float, digits: int = 6) -> float:
    return float(f"{value:.{digits}g}")
