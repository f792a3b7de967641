"""From a table, a subset and what the inner folds chose for it, to its model. Outer folds test the very same."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from .. import memory
from ..arrays import Floats, Ints
from ..data.cells import Mending, tamed
from ..data.folds import folds, sample
from ..data.table import Table
from ..learners import Learner, learner_named
from ..learners.base import Tuner, Tuning
from ..metrics.base import Metric
from ..randomness import stream
from ..records import Part
from .blend import Blend, Fitted

_FEWEST_ROWS = 200
_TUNING_ROWS, _TUNING_FOLDS = 3_000, 3


def trained(
    table: Table,
    rows: Ints,
    features: Sequence[int],
    blend: Sequence[Part],
    metric: Metric,
    extremes: bool | None,
    most_rows: int | None = None,
) -> Blend:
    """Of more rows than a learner or the memory can take, it learns from a sample. `extremes` is as in `Folded`."""
    columns, total = np.array(features), sum(part.weight for part in blend)
    room = min(most_rows or len(rows), max(_FEWEST_ROWS, memory.CELLS // len(columns)))
    prepared, parts = dict[int, tuple[Table, Mending | None]](), []
    for part in blend:
        learner = learner_named(part.learner)
        if (most := min(room, learner.training_rows)) not in prepared:
            some = table.take(sample(table, rows, most, stream(0, "training")), columns)
            some = tamed(some, np.arange(some.rows)) if extremes is False else some
            mending = None if extremes is None else Mending.learn(some, np.arange(some.rows), extremes)
            prepared[most] = mending.table(some) if mending else some, mending
        some, mending = prepared[most]
        shift = (
            guess(table, rows) / np.maximum(guess(some, np.arange(some.rows)), 1e-300)
            if table.kind.nominal
            else None
        )
        predictor = learner.fit(some, part.tuning or _tuning(learner, some))
        parts.append(Fitted(part.learner, part.weight / total, mending, predictor, shift))
    fewest = min(some.rows for some, _ in prepared.values())
    model = Blend(table.take(np.arange(0), columns), tuple(parts), metric.tilt(table, rows), fewest)
    if not table.kind.over_time:
        return model
    some = table.take(sample(table, rows, room, stream(0, "training")), columns)
    return replace(
        model, baseline=table.kind.baseline(some.target, some.row_weights(), model.outputs(some.values)[:, 0])
    )


def guess(table: Table, rows: Ints) -> Floats:
    """The outputs of a model of no features."""
    return table.kind.guess(table.target[rows], table.row_weights(rows), len(table.classes))


def _tuning(learner: Learner, table: Table) -> Tuning:
    """For a subset that was never tuned: that of an interrupted run, of a paper's search, or of an earlier release."""
    if not learner.tunes:
        return ()
    rng = stream(0, "tuning")
    table = table.take(sample(table, np.arange(table.rows), _TUNING_ROWS, rng))
    rows = np.arange(table.rows)
    splits = [split for split in folds(table, rows, _TUNING_FOLDS, rng) if len(split[0])] or [(rows, rows)]
    return cast(Tuner, learner.model_of(table, splits)).tune(np.ones(table.features, bool), ())[1]
