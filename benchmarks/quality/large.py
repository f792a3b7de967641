"""Tables on which screening or sampling could decide the answer, and the fits that a user's estimator costs.

python -m benchmarks.quality.large        # Needs the `benchmarks` extra.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

from benchmarks.common import DATASETS, print_table
from skerry import IslandSelector


def many_useful(rng):
    X = rng.normal(size=(4_000, 500))
    return X, X[:, :400].sum(axis=1) + rng.normal(size=4_000), range(400)


def hidden_pair(rng):
    X = rng.normal(size=(1_000, 2_000))
    return X, (X[:, 700] > 0) ^ (X[:, 1_500] > 0) ^ (rng.random(1_000) < 0.05), (700, 1_500)


def faint_in_long(rng):
    X = rng.normal(size=(500_000, 20))
    return X, 0.025 * X[:, 7] + rng.logistic(size=500_000) > 0, (7,)


def planted(make):
    X, y, real = make(np.random.default_rng(0))
    selector = IslandSelector(outer=3).fit(X, y)
    kept, estimate = selector.get_support(indices=True), selector.estimate_
    found = f"{np.isin(kept, real).sum()} of {len(real)}"
    return (
        make.__name__,
        found,
        len(np.setdiff1d(kept, real)),
        f"{estimate.selected:.3f}",
        f"{estimate.all_features:.3f}",
        estimate.signal,
    )


def own_estimator(tally):
    class Counted(LGBMClassifier):
        def fit(self, X, y):
            with tally.open("a") as file:
                file.write(".")
            return super().fit(X, y)

    tally.write_text("")
    X = pd.read_parquet(DATASETS / "field" / "telco.parquet")
    y = X.pop("target")
    selector = IslandSelector(Counted(verbose=-1), scoring="roc_auc", verbose=0).fit(X, y)
    estimate = selector.estimate_
    return (
        len(tally.read_text()),
        selector.support_.sum(),
        f"{estimate.selected:.4f}",
        f"{estimate.all_features:.4f}",
    )


if __name__ == "__main__":
    header = ["Table", "Real features kept", "Others", "Estimate", "All features", "Signal"]
    print_table(header, map(planted, (many_useful, hidden_pair, faint_in_long)))
    with tempfile.TemporaryDirectory() as scratch:
        rows = [own_estimator(Path(scratch) / "fits")]
        print_table(["Fits on telco", "Kept", "1 - ROC AUC", "All features"], rows)
