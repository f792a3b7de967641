"""From the table that a run searched, and coded rows, to the columns that `skerry predict` writes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ...selection.analysis.final_model import final_model
from ...selection.analysis.result import Result
from ...selection.arrays import Floats
from ...selection.data.table import Table
from ...selection.learners import learner_named
from ..tables.reading.grid import Grid
from ..text import cause_of


def predictions(table: Table, result: Result, point: int, values: Floats) -> dict[str, Any]:
    learner, features = (
        learner_named(result.learner),
        list(map(table.names.index, result.front[point].features)),
    )
    if learner.imports:
        return _by_estimator(table, features, learner.name, values)
    model = final_model(table, features, result, point)
    outputs = model.outputs(values)
    if not table.kind.nominal:
        return {"prediction": model.predictions(outputs)}
    return _of_classes(np.array(table.classes, object)[model.predictions(outputs)], table.classes, outputs)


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
        if not table.kind.nominal or not hasattr(model, "predict_proba"):
            return {"prediction": predicted}
        return _of_classes(predicted, model.classes_, model.predict_proba(X))
    except Exception as error:
        raise RuntimeError(f"{name} failed: {cause_of(error)}") from error


def _of_classes(predicted: np.ndarray, classes: Sequence[object], shares: Floats) -> dict[str, Any]:
    return {"prediction": predicted} | {
        f"probability_{name}": shares[:, c].round(6) for c, name in enumerate(classes)
    }
