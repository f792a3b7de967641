"""The default model of each two-class panel table of 1,000 rows or more, trained on two thirds and exported.

    python -m benchmarks.model.exported        # Needs the `benchmarks` extra.

The first table has its calibration on the other third. The second has its size and speed, on one thread, beside
those of LightGBM's default model on all features.
"""

import json
import tempfile
import timeit
import warnings
from pathlib import Path

import lightgbm
import numpy as np
import onnxruntime
import pandas as pd
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.common import DATASETS, cpu_seconds, print_table
from skerry import IslandSelector
from skerry.selection.analysis.performance import Sample, measured
from skerry.selection.model.predicted import Predicted

PANELS, FEWEST_ROWS, BATCH = DATASETS / "panels", 1_000, 1_000


def seconds(work, repeats):
    return min(cpu_seconds(lambda: timeit.timeit(work, number=repeats))[0] for _ in range(3)) / repeats


def ours(path, X):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    columns = {
        own.name: X[own.name].to_numpy(float)
        if "double" in own.type
        else np.array([*map(str, X[own.name])], object)
        for own in session.get_inputs()
    }
    one, batch = ({name: np.resize(own, rows) for name, own in columns.items()} for rows in (1, BATCH))
    times = seconds(lambda: session.run(None, one), 200), seconds(lambda: session.run(None, batch), 3)
    return session.run(None, columns)[1], (path.stat().st_size, *times)


def theirs(known, y, unseen):
    """It is timed on an array, which is its quickest way."""
    booster = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(known, y).booster_
    values = unseen.apply(lambda own: own.cat.codes if own.dtype == "category" else own).to_numpy(float)
    one, batch = (np.resize(values, (rows, values.shape[1])) for rows in (1, BATCH))
    times = [
        seconds(lambda rows=rows: booster.predict(rows, num_threads=1), n)
        for rows, n in ((one, 200), (batch, 3))
    ]
    return booster.predict(values), (len(booster.model_to_string()), *times)


def slope(truth, chance):
    sample, shares = (
        Sample(truth, np.ones(len(truth)), np.arange(len(truth))),
        np.column_stack([1 - chance, chance]),
    )
    return measured(sample, Predicted(shares.argmax(axis=1), shares), 1).figures["calibration_slope"].value


def tables():
    for name, metric in json.loads((PANELS / "metrics.json").read_text()).items():
        X = pd.read_parquet(PANELS / f"{name}.parquet")
        if len(y := X.pop("target")) >= FEWEST_ROWS and y.nunique() == 2:
            yield name, metric, X, pd.factorize(y, sort=True)[0]


def main(path):
    slopes, costs = {}, {}
    for name, metric, X, y in tables():
        known, unseen, y_known, y_unseen = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=0)
        selector = IslandSelector(scoring=metric, outer=0, n_jobs=1).fit(known, y_known)
        selector.export(path)
        (shares, own), (chance, other) = ours(path, unseen), theirs(known, y_known, unseen)
        slopes[name] = slope(y_unseen, shares[:, 1]), slope(y_unseen, chance)
        costs[name] = [selector.support_.sum(), X.shape[1]], *zip(own, other, strict=True)
    slopes["**Median**"] = np.median(list(slopes.values()), axis=0)
    print_table(
        ["Table", "Skerry", "LightGBM"], ([name, *(f"{x:.2f}" for x in own)] for name, own in slopes.items())
    )
    costs["**Median**"] = np.median(list(costs.values()), axis=0)
    units = (lambda n: n, lambda size: size / 1e3, lambda one: one * 1e6, lambda batch: BATCH / batch / 1e3)
    print_table(
        ["Table", "Features", "kB", "µs for one row", "Thousand rows a second"],
        (
            [
                name,
                *(" / ".join(f"{unit(x):,.0f}" for x in pair) for unit, pair in zip(units, own, strict=True)),
            ]
            for name, own in costs.items()
        ),
    )


if __name__ == "__main__":
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore"),
        tempfile.TemporaryDirectory() as folder,
    ):
        main(Path(folder, "model.onnx"))
