"""Which features are found related, and which recommended, where the truth is known. One thread.

    python -m benchmarks.quality.related [decoys] [noise]
    .venv-peers/bin/python -m benchmarks.quality.related boruta

A decoy table is a field table's first 600 rows, with a copy of all its features whose rows are shuffled.
"""

import json
import sys
import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.common import DATASETS, cpu_seconds, print_table
from benchmarks.quality.null_tables import KINDS
from skerry import IslandSelector, RelatedSelector
from skerry.selection.metrics import metric_named

METRICS = json.loads((DATASETS / "field" / "metrics.json").read_text())


def decoy_tables(seed):
    for name, metric in METRICS.items():
        X = pd.read_parquet(DATASETS / "field" / f"{name}.parquet")[:600]
        y = X.pop("target")
        if X.shape[1] <= 300:
            decoys = X.sample(frac=1, random_state=seed).reset_index(drop=True).add_prefix("decoy ")
            yield pd.concat([X, decoys], axis=1), y, metric


def related(X, y, metric):
    task = "regression" if not metric_named(metric).kind.nominal else "classification"
    return RelatedSelector(task=task).fit(X, y).support_


def recommended(X, y, metric):
    return IslandSelector(scoring=metric, outer=0, n_jobs=1).fit(X, y).support_


def boruta(X, y, metric):
    from boruta import BorutaPy
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    from benchmarks.quality.practice import filled

    regression = not metric_named(metric).kind.nominal
    forest = (
        RandomForestRegressor(max_depth=5, max_features="sqrt")
        if regression
        else RandomForestClassifier(max_depth=5, class_weight="balanced")
    )
    target = y.to_numpy(float) if regression else pd.factorize(y)[0]
    return BorutaPy(forest, n_estimators="auto", random_state=0).fit(filled(X), target).support_


def on_decoys(select, seeds):
    select(*min(decoy_tables(0), key=lambda table: table[0].size))  # Loads its code.
    found = []
    for seed in range(seeds):
        for X, y, metric in decoy_tables(seed):
            seconds, kept = cpu_seconds(lambda X=X, y=y, metric=metric: select(X, y, metric))
            found.append((*kept.reshape(2, -1).sum(axis=1), seconds))
    real, decoys, seconds = np.array(found).T
    return (
        f"{select.__name__}, {seeds} seeds",
        f"{real.sum() / seeds:.0f}",
        f"{decoys.sum() / seeds:.1f}",
        f"{np.mean(decoys / np.maximum(real + decoys, 1)):.1%}",
        f"{decoys.sum() / (real + decoys).sum():.1%}",
        f"{seconds.sum() / seeds:.1f}",
    )


def on_noise(make):
    tables = (make(np.random.default_rng(seed)) for seed in range(100))
    return make.__name__.replace("_", " "), sum(
        RelatedSelector().fit(X, y, **more).support_.any() for X, y, more in tables
    )


if __name__ == "__main__":
    asked = sys.argv[1:] or ["decoys", "noise"]
    header = ["Selector", "Real", "Decoys", "Mean share of a table's", "Share of all", "CPU seconds"]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        if "decoys" in asked:
            print_table(header, (on_decoys(select, 5) for select in (related, recommended)))
        if "boruta" in asked:
            print_table(header, (on_decoys(select, 1) for select in (related, boruta)))
        if "noise" in asked:
            print_table(["Noise", "Tables of 100 with any find"], map(on_noise, KINDS))
