"""Skerry on the field tables, against LightGBM on all features and LightGBM elimination, on one thread.

    python -m benchmarks.quality.field [FOLDER]        # Needs the `benchmarks` extra.

The folder has Parquet files with a column `target`, and `metrics.json`, which names each one's metric.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.common import DATASETS, cpu_seconds, print_table
from benchmarks.quality.practice import elimination, lightgbm, loss, splits
from skerry import IslandSelector
from skerry.selection.metrics import metric_named

LONG = 2_500


def fitted(X, y, metric):
    """Skerry's time includes fitting the model that it hands over."""
    selector = IslandSelector(scoring=metric, outer=0, n_jobs=1).fit(X, y)
    selector.predict(X[:1])
    return selector


def fold(X, y, metric, train, test):
    known, unseen = (X.iloc[train], y.iloc[train]), (X.iloc[test], y.iloc[test])

    def moved(columns):
        return loss(lightgbm(known[0][columns], known[1], metric), unseen[0][columns], unseen[1], metric)

    seconds, selector = cpu_seconds(lambda: fitted(*known, metric))
    their_seconds, theirs = cpu_seconds(lambda: elimination(*known, metric))
    ours = list(selector.get_feature_names_out())
    losses = moved(list(X)), loss(selector, *unseen, metric), moved(ours), moved(theirs)
    return *losses, len(ours), len(theirs), seconds, their_seconds


def rows(folder):
    ratios = []
    for name, metric in json.loads((folder / "metrics.json").read_text()).items():
        X = pd.read_parquet(folder / f"{name}.parquet")
        y = X.pop("target")
        means = np.mean([fold(X, y, metric, *split) for split in splits(y, metric, seed=0)], axis=0)
        whole, *others = means[:4] + (0 if not metric_named(metric).kind.nominal else 0.01)
        kept, their_kept, seconds, their_seconds = means[4:]
        ratios.append([len(X) >= LONG, *(others / whole), kept / their_kept, seconds / their_seconds])
        yield (
            name,
            f"{len(X):,} x {X.shape[1]:,}",
            *(f"{r:.2f}" for r in ratios[-1][1:4]),
            f"{kept:.0f} / {their_kept:.0f}",
            f"{seconds:.1f} / {their_seconds:.1f}",
        )
    ratios = np.array(ratios)
    for label, part in (("All", ratios), ("Long", ratios[ratios[:, 0] > 0])):
        yield (
            f"**{label}**",
            f"{len(part)} tables",
            *(f"{mean:.3f}" for mean in np.exp(np.log(part[:, 1:]).mean(axis=0))),
        )


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for classes in (2, 0):  # Compiles the kernels, if need be.
            noise = np.random.default_rng(0).normal(size=(300, 120))
            fitted(noise, noise[:, 0] > 0 if classes else noise[:, 0], None)
        header = ["Table", "Shape", "Own", "Moved", "Elimination's", "Kept", "CPU seconds"]
        print_table(header, rows(Path(sys.argv[1]) if sys.argv[1:] else DATASETS / "field"))
