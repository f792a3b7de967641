"""All that goes with a model but its arithmetic. An exported file holds it as JSON, so new fields need defaults."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version

import msgspec
import numpy as np
from msgspec.structs import replace

from ...selection.analysis.estimate import Estimate
from ...selection.analysis.performance import Figure
from ...selection.analysis.result import Result
from ...selection.data.table import Table
from ...selection.errors import InputError
from ...selection.learners import LEARNERS, learner_named
from ...selection.model.reference import Reference, reference_of
from ..tables.schema import Schema

FORMAT = 1
PREDICTION, PROBABILITIES = "prediction", "probabilities"
Label = str | bool | int | float


class Card(msgspec.Struct, frozen=True):
    format: int
    version: str  # Of Skerry.
    schema: Schema  # Its target's categories are in the order of the probabilities.
    inputs: tuple[str, ...]  # The graph's name for each feature.
    labels: tuple[Label, ...]  # What the graph predicts for each class.
    rows: int  # Of the training table.
    point: int
    blend: dict[str, float]
    metric: str
    estimate: Estimate | None  # Only the recommended point has one.
    outer_loss: float | None
    reference: Reference
    positive: str | None = None
    threshold: float | None = None
    weights: str | None = None  # The column that weighed the rows.
    # These four are as in a result's `data`.
    kind: str | None = None
    partner: str | None = None
    event: str | None = None
    longest: float | None = None
    # Of a file for survival times: pairs of a time and, from then on, the cumulative hazard at a prediction of 0.
    baseline: tuple[tuple[float, float], ...] = ()
    figures: dict[str, Figure] = {}  # From the outer folds, like the estimate.


def card_of(
    table: Table,
    schema: Schema,
    result: Result,
    point: int,
    order: Sequence[int],
    labels: Sequence[object] = (),
) -> Card:
    """`order` has the table's classes that the model is to give, and `labels` their values, if they are not text."""
    classes, target = tuple(table.classes[c] for c in order), table.kind.plain(table.target)
    if classes:
        place = np.zeros(len(table.classes))
        place[list(order)] = range(len(order))
        target = place[target]
    plain = np.array(list(labels))
    own, places = result.front[point], {name: place for place, name in enumerate(table.names)}
    return Card(
        format=FORMAT,
        version=version("skerry"),
        schema=replace(schema, target=replace(schema.target, categories=classes)),
        inputs=_inputs(schema.names),
        labels=tuple(plain.tolist()) if len(plain) and plain.dtype.kind in "bifU" else classes,
        rows=table.rows,
        point=point,
        blend={part.learner: part.weight for part in own.parts(result.learner)},
        metric=result.metric,
        estimate=result.estimate if point == result.choice else None,
        outer_loss=own.outer_loss,
        reference=reference_of(table, [places[name] for name in schema.names], target, len(classes)),
        positive=result.data.positive,
        threshold=result.threshold,
        weights=result.data.weights,
        kind=table.kind.name,
        partner=result.data.partner,
        event=result.data.event,
        longest=result.data.longest,
        figures=result.performance.figures if result.performance and point == result.choice else {},
    )


def check_exportable(learner: str) -> None:
    if learner_named(learner).imports:
        raise InputError(
            f"Your own estimator ({learner.removeprefix('estimator:')}) cannot be exported. Fit it on the chosen "
            "columns, which transform and skerry apply give, and convert it with a tool such as skl2onnx. Or search "
            "again with a built-in learner."
        )


def rows_warning(learners: Iterable[str], holder: str) -> str:
    """Empty unless the model of one of those built-in learners is made of training rows."""
    if not (keeping := [name for name in dict.fromkeys(learners) if learner_named(name).keeps_rows]):
        return ""
    *others, last = (name for name, entry in LEARNERS.items() if not entry.keeps_rows)
    return (
        f"{holder} holds training rows, since the model of {keeping[0]} is made of them. Share it only as you would "
        f"the table. The models of auto, {', '.join(others)} and {last} hold none."
    )


def _inputs(names: Sequence[str]) -> tuple[str, ...]:
    """A feature cannot have the name of an output."""
    inputs, taken = [], {*names, PREDICTION, PROBABILITIES}
    for name in names:
        if name in (PREDICTION, PROBABILITIES, ""):
            while name in taken:
                name += "_"
        inputs.append(name)
    return tuple(inputs)
