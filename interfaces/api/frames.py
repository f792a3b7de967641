"""Parts of a result as DataFrames."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from ...selection.analysis.result import Result
from ...selection.model.predicted import LeftOut


def front(result: Result) -> pd.DataFrame:
    points = pd.DataFrame(map(msgspec.structs.asdict, result.front)).rename_axis("point")
    points.insert(0, "n_features", points["features"].map(len))
    points["outer_loss"] = points["outer_loss"].astype(float)
    empty = [name for name in ("tree_size", "tree") if points[name].isna().all()]
    return points.drop(columns=[*empty, "tuning"])


def worth(result: Result) -> pd.DataFrame | None:
    if result.worth is None:
        return None
    rows = [
        (entry.feature, entry.rise, *(entry.interval or (np.nan, np.nan)), entry.folds, entry.substitutes)
        for entry in result.worth
    ]
    frame = pd.DataFrame(rows, columns=["feature", "rise", "low", "high", "folds", "substitutes"])
    return frame.astype({"rise": float}).set_index("feature")


def outer_predictions(
    tested: LeftOut, places: np.ndarray, index: pd.Index, labels: Any, order: Sequence[int]
) -> pd.DataFrame:
    """`places` say where each of the table's rows is in `index`. `order` is that of `classes_`."""
    rows, folds, (values, shares) = tested.once()
    columns = {"prediction": values if labels is None else labels[values]}
    if shares is not None:
        columns |= {f"probability_{labels[c]}": shares[:, c] for c in order}
    frame = pd.DataFrame(columns | {"fold": pd.array(folds)}, places[rows])
    return frame.reindex(range(len(index))).set_axis(index)


def effects(result: Result) -> pd.DataFrame | None:
    if not result.explanation:
        return None
    rows = [
        (effect.feature, value, name, prediction, effect.direction if not place else None)
        for effect in result.explanation.effects
        for place, (name, curve) in enumerate(effect.curves.items())
        for value, prediction in zip(effect.values, curve, strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["feature", "value", "class", "prediction", "direction"])
    return frame if result.data.classes else frame.drop(columns="class")


def coefficients(result: Result) -> pd.DataFrame | None:
    if not (result.explanation and result.explanation.coefficients):
        return None
    rows = [
        (own.feature, own.category, own.against, own.missing, name, value)
        for own in result.explanation.coefficients
        for name, value in own.values.items()
    ]
    frame = pd.DataFrame(rows, columns=["feature", "category", "against", "missing", "class", "coefficient"])
    if result.data.positive is not None:
        frame["odds_ratio"] = np.exp(frame.coefficient.clip(upper=700)).where(frame.feature.notna())
    return frame if result.data.classes else frame.drop(columns="class")
