"""The run's own metric on the rows of another table, with its interval."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...selection.analysis.estimate import Z_INTERVAL, wilson
from ...selection.analysis.performance import Figure, Sample
from ...selection.arrays import Floats
from ...selection.data.folds import effective_count
from ...selection.data.table import Table
from ...selection.errors import InputError
from ...selection.learners.scorer import forecast_of
from ...selection.metrics import ACCURACY, METRICS, RMSE, metric_named
from ...selection.metrics.base import Metric
from ...selection.model.predicted import Predicted
from ...selection.randomness import stream
from ...selection.targets import kind_of
from ..export.card import Card

_RESAMPLES, _MOST_UNITS = 200, 2_000


def metric_of(card: Card, positive: int | None) -> Metric:
    """A user's own scorer does not go with a model, so the usual metric stands in for it."""
    metric = metric_named(card.metric)
    if not metric.compiled:
        from sklearn.metrics import get_scorer_names

        if metric.name not in get_scorer_names():
            metric = (
                ACCURACY
                if card.labels
                else next((m for m in METRICS.values() if m.kind and m.kind.name == card.kind), RMSE)
            )
    return metric if positive is None else replace(metric, positive=positive, two_classes=True)


def loss_of(metric: Metric, sample: Sample, predicted: Predicted, classes: Sequence[str]) -> Figure | None:
    """Its interval is from a bootstrap of rows, or of whole groups."""

    def loss(weights: Floats) -> float:
        rows = np.flatnonzero(weights)
        values, shares = predicted.only(rows)
        if metric.pooled:
            return metric.pooled(sample.truth[rows], 1.0 * values, weights[rows], metric.positive)
        if kind_of(
            sample.truth
        ).over_time:  # All rows stay in the table, as they set the times that are tested.
            whole = Table(np.empty((len(weights), 0)), (), (), sample.truth, (), weights=weights)
            own = values[None] if shares is None else np.vstack([values, shares.T])
            return float(metric.judge(whole, [(rows, rows)]).loss(own[None])[0])
        if classes and shares is None:
            return np.nan
        table = Table(
            np.empty((len(rows), 0)), (), (), sample.truth[rows], tuple(classes), weights=weights[rows]
        )
        outputs = values[None] if shares is None else np.ascontiguousarray(shares.T, np.float32)
        try:
            return float(forecast_of(metric.judge(table, [(np.arange(len(rows)),) * 2]), outputs).losses[0])
        except InputError:
            return np.nan

    if not np.isfinite(value := loss(sample.shares)):
        return None
    rng, count = stream(0, "test"), int(sample.units.max()) + 1
    units, count = rng.permutation(count)[sample.units] % _MOST_UNITS, min(count, _MOST_UNITS)
    draws = (np.bincount(rng.integers(count, size=count), minlength=count)[units] for _ in range(_RESAMPLES))
    losses = np.array([value, *(loss(draw * sample.shares) for draw in draws)])
    spread = Z_INTERVAL * float(losses[np.isfinite(losses)].std())
    if metric.fraction:
        return Figure(value, wilson(value, spread, effective_count(sample.units, sample.shares)))
    return Figure(value, (max(metric.floor, value - spread), value + spread))
