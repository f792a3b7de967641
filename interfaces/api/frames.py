"""Parts of a result as DataFrames."""

import msgspec
import numpy as np
import pandas as pd

from ...selection.analysis.result import Result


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
