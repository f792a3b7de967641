"""A model's test on another table: its loss and figures, beside those of its run, and what differs in that table."""

import math
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np

from ...selection.analysis.estimate import Estimate
from ...selection.analysis.performance import Figure, Performance, Sample, measured
from ...selection.arrays import Floats, Ints
from ...selection.model.drift import Drift, drift_of
from ...selection.model.predicted import Predicted
from ...selection.targets import kind_of
from ..export.card import Card
from .loss import loss_of, metric_of
from .overlap import Overlap

FORMAT = 1
FEWEST_ROWS = 10
_BY_CHANCE = {"auc": 0.5, "concordance": 0.5, "r2": 0.0, "d2": 0.0}  # What guessing scores.
Verdict = Literal["held up", "worse", "no better than guessing", "too few rows", "not unseen", "no estimate"]


class Validation(msgspec.Struct, frozen=True):
    """What `skerry test --json` prints."""

    format: int
    verdict: Verdict
    rows: int  # That were scored.
    target: str
    classes: tuple[str, ...]
    positive: str | None
    metric: str
    loss: Figure | None  # None if the metric is undefined on these rows.
    performance: Performance
    # These three are the run's own. Another point than the recommended one has only the last.
    estimate: Estimate | None
    estimated_figures: dict[str, Figure]
    outer_loss: float | None
    drift: tuple[Drift, ...]  # Of each feature.
    target_drift: Drift
    overlap: Overlap


@dataclass(frozen=True)
class Tested:
    """Rows with a target, coded by a model's schema."""

    values: Floats
    target: np.ndarray
    weights: Floats
    groups: Ints

    def only(self, rows: Ints) -> "Tested":
        return Tested(self.values[rows], self.target[rows], self.weights[rows], self.groups[rows])


def validated(card: Card, rows: Tested, predicted: Predicted, overlap: Overlap) -> Validation:
    schema, classes = card.schema, card.schema.target.categories
    positive = classes.index(card.positive) if card.positive in classes else None
    sample, metric = Sample(rows.target, rows.weights, rows.groups), metric_of(card, positive)
    loss, performance = loss_of(metric, sample, predicted, classes), measured(sample, predicted, positive)
    comparable = metric.name == card.metric
    estimate, outer_loss = (card.estimate, card.outer_loss) if comparable else (None, None)
    expected = None if outer_loss is None else Figure(outer_loss, (outer_loss, outer_loss))
    expected = Figure(estimate.selected, estimate.interval) if estimate else expected
    plain = 1.0 * kind_of(rows.target).plain(rows.target)
    columns = [*zip(schema.features, card.reference.spreads, rows.values.T, strict=True)]
    *drift, target_drift = (
        drift_of(column.name, spread, values, column.nominal, len(columns) + 1)
        for column, spread, values in [*columns, (schema.target, card.reference.target, plain)]
    )
    return Validation(
        format=FORMAT,
        verdict="not unseen"
        if overlap.flatters
        else _verdict(loss, expected, performance.figures, card.figures),
        rows=len(rows.target),
        target=schema.target.name,
        classes=classes,
        positive=card.positive,
        metric=metric.name,
        loss=loss,
        performance=performance,
        estimate=estimate,
        estimated_figures=card.figures,
        outer_loss=outer_loss,
        drift=tuple(drift),
        target_drift=target_drift,
        overlap=overlap,
    )


def exceeds(first: Figure | None, second: Figure | None) -> bool:
    """Whether the 95% interval of their difference lies above 0, by Newcombe's way of joining two intervals."""
    if first is None or second is None:
        return False
    return first.value - second.value > math.hypot(
        first.value - first.interval[0], second.interval[1] - second.value
    )


def _verdict(
    loss: Figure | None, expected: Figure | None, ours: dict[str, Figure], run: dict[str, Figure]
) -> Verdict:
    """The AUC counts too, since an error rate can stay low only because a class has become rare."""
    skill, by_chance = next(
        ((ours[name], level) for name, level in _BY_CHANCE.items() if name in ours), (None, 0.0)
    )
    worse = exceeds(loss, expected) or exceeds(run.get("auc"), ours.get("auc"))
    if skill and skill.interval[0] <= by_chance:
        return "no better than guessing" if worse or skill.interval[1] < by_chance else "too few rows"
    if worse:
        return "worse"
    if not loss or ("log_loss" in ours and not skill):  # The rows are all of one class.
        return "too few rows"
    return "held up" if expected else "no estimate"
