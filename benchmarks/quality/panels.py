"""Skerry on the panel tables, against the best of three peers at 3, 5 and 10 features and on all. One thread.

    python -m benchmarks.quality.panels [FOLDER] [--picture docs/comparison.png]

The folder has Parquet files with a column `target`, `metrics.json`, and the peers' losses in `peers.csv`.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.common import DATASETS, print_table
from benchmarks.quality.practice import loss, splits
from skerry import IslandSelector

SIZES = (3, 5, 10)
CUSHION = (
    0.05  # Added to both sides of a ratio of classification losses, as several tables are nearly perfect.
)


def tables(folder):
    """Each table's name, features, target and metric, and its peers' losses by size."""
    peers = pd.read_csv(folder / "peers.csv", dtype={"size": str}).set_index(["table", "size"])
    for name, metric in json.loads((folder / "metrics.json").read_text()).items():
        X = pd.read_parquet(folder / f"{name}.parquet")
        yield name, X, X.pop("target"), metric, peers.loc[name].loc[[*map(str, SIZES), "all"]]


def cushion(metric):
    return 0 if metric.endswith("error") else CUSHION


def fold(X, y, metric, train, test):
    """The losses at the three sizes and of the recommended subset, and that subset's size."""
    selector = IslandSelector(scoring=metric, outer=0, n_jobs=1).fit(X.iloc[train], y.iloc[train])
    sizes, choice = selector.front_["n_features"], selector.result_.choice
    points = [*(sizes[sizes <= size].index[-1] for size in SIZES), choice]
    return *(loss(selector.choose(point), X.iloc[test], y.iloc[test], metric) for point in points), sizes[
        choice
    ]


def geometric(values, axis=None):
    return np.exp(np.log(values).mean(axis=axis))


def rows(folder, found):
    for name, X, y, metric, peers in tables(folder):
        *losses, kept = np.mean([fold(X, y, metric, *split) for split in splits(y, metric, seed=0)], axis=0)
        ratios = (peers.assign(Skerry=losses) + cushion(metric)).div(
            peers.min(axis=1) + cushion(metric), axis=0
        )
        found[name] = ratios, kept, X.shape[1]
        yield (
            name,
            f"{len(X):,} x {X.shape[1]:,}",
            *(f"{ratio:.2f}" for ratio in ratios["Skerry"]),
            f"{kept:.0f}",
        )
    own = np.array([ratios["Skerry"] for ratios, _, _ in found.values()])
    kept = geometric([kept for _, kept, _ in found.values()])
    yield (
        "**All**",
        f"panel {geometric(own[:, :-1]):.3f}",
        *(f"{r:.3f}" for r in geometric(own, 0)),
        f"{kept:.1f}",
    )


def draw(found, folder, path):
    from matplotlib.figure import Figure

    ratios, kept, features = zip(*found.values(), strict=True)
    # Against the best peer on all features, so that the cost of a small panel shows.
    scales = [(peers.min(axis=1) + cushion(metric)) for *_, metric, peers in tables(folder)]
    curves = geometric(
        [own.mul(scale / scale["all"], axis=0) for own, scale in zip(ratios, scales, strict=True)], 0
    )
    axes = Figure(figsize=(7, 4), layout="constrained").subplots()
    for name, curve in zip(ratios[0], curves.T, strict=True):
        last, width = (geometric(kept), 2.5) if name == "Skerry" else (geometric(features), 1.2)
        axes.plot([*SIZES, last], curve, "o-", label=name, linewidth=width)
    axes.set(xscale="log", xlabel="Features", ylabel="Loss, against the best peer on all features")
    axes.set_xticks([*SIZES, 20, 60], labels=[*SIZES, 20, 60])
    axes.minorticks_off()
    axes.grid(color="#e3e6e8")
    axes.legend()
    axes.figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DATASETS / "panels")
    parser.add_argument("--picture", type=Path)
    args, found = parser.parse_args(), {}
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        print_table(["Table", "Shape", "3", "5", "10", "Choice", "Kept"], rows(args.folder, found))
    if args.picture:
        draw(found, args.folder, args.picture)
