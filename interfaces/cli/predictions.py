"""From a run's folder and the table that it searched to the columns that `skerry predict` writes."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...protocols.journal import Started
from ...selection.analysis.result import Result
from ...selection.arrays import Floats
from ...selection.data.table import Table
from ...selection.errors import InputError
from ...selection.learners import learner_named
from ...selection.metrics import metric_named
from ...selection.run.ending.final_model import FinalModel
from ...selection.searches import learner_for
from ..tables.loading import load
from ..tables.preparation import Roles
from ..tables.reading.grid import Grid
from ..text import cause_of
from .stored_answer import options_of


def searched_table(path: Path, started: Started, result: Result) -> Table:
    """The run's own table, read again. Its hash must be the one in the result."""
    source, way_out = started.origin.source, "Name the table that was searched with --train, or run again."
    if not path.exists():
        raise InputError(
            f"The model is fitted from the table that was searched, and {path} is not there. {way_out}"
        )
    roles = Roles(
        result.data.target,
        not result.data.classes,
        weight=result.data.weights,
        time=source.time if source else None,
        only=started.names,
        independent=True,
    )
    try:
        table = load(path, options_of(started.origin), roles, learner_named(result.learner)).table
    except InputError as error:
        raise InputError(f"{error} {way_out}") from error
    if table.sha256 != result.data.sha256:
        raise InputError(f"{path} is not the table that was searched, or has changed since. {way_out}")
    return table


def predictions(table: Table, features: Sequence[int], result: Result, values: Floats) -> dict[str, Any]:
    learner = learner_for(result.learner, result.settings)
    if learner.imports:
        return _by_estimator(table, features, learner.name, values)
    outputs = FinalModel(table, features, learner, metric_named(result.metric), result.settings.seed).outputs(
        values
    )
    if table.regression:
        return {"prediction": outputs[:, 0]}
    return _of_classes(np.array(table.classes, object)[outputs.argmax(axis=1)], table.classes, outputs)


def with_columns(grid: Grid, columns: dict[str, Any]) -> Grid:
    return replace(
        grid,
        header=[*grid.header, *columns],
        columns=[*grid.columns, *map(pa.array, columns.values())],
        native=None,
    )


def _by_estimator(table: Table, features: Sequence[int], name: str, values: Floats) -> dict[str, Any]:
    from ..estimators import as_frame, material_of
    from ..estimators.fitting import fitted

    material, X = material_of(name, table), as_frame(values, table.take(np.arange(0), np.array(features)))
    try:
        model = fitted(material, np.array(features))
        predicted = np.asarray(model.predict(X)).reshape(len(X))
        if table.regression or not hasattr(model, "predict_proba"):
            return {"prediction": predicted}
        return _of_classes(predicted, model.classes_, model.predict_proba(X))
    except Exception as error:
        raise RuntimeError(f"{name} failed: {cause_of(error)}") from error


def _of_classes(predicted: np.ndarray, classes: Sequence[object], shares: Floats) -> dict[str, Any]:
    return {"prediction": predicted} | {
        f"probability_{name}": shares[:, c].round(6) for c, name in enumerate(classes)
    }
