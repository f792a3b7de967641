"""Distinct subsets per CPU-second: score_subsets against cross_val_score(GaussianNB()) on the same five folds.

    python -m benchmarks.speed.score_subsets

Subsets are random and hold half the features. Skerry's time includes all its preparation, but not compilation.
"""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from threadpoolctl import threadpool_limits

from benchmarks.common import cpu_seconds, path_of, print_table
from skerry import read_table, score_subsets

SUBSETS = 20_000
THEIR_SUBSETS = 60
ROUNDS = 3


def measure(name):
    X, y = read_table(path_of(name))
    masks = np.unique(np.random.default_rng(0).random((SUBSETS, X.shape[1])) < 0.5, axis=0)
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    # GaussianNB takes neither categories nor missing values.
    plain = X.astype(float).fillna(0).to_numpy()
    codes = y.astype("category").cat.codes.to_numpy()

    def ours():
        return score_subsets(X, y, masks, cv=splits)

    def theirs():
        return [
            cross_val_score(GaussianNB(), plain[:, mask], codes, cv=splits) for mask in masks[:THEIR_SUBSETS]
        ]

    score_subsets(X, y, masks[:2], cv=splits)
    rates = [
        (len(masks) / cpu_seconds(ours)[0], THEIR_SUBSETS / cpu_seconds(theirs)[0]) for _ in range(ROUNDS)
    ]
    fast, slow = np.median(rates, axis=0)
    return name, f"{fast:,.0f}", f"{slow:.0f}", f"{fast / slow:,.0f}x"


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        print_table(
            ["Set", "Skerry", "scikit-learn", "Ratio"], map(measure, ["sonar", "madelon", "arrhythmia"])
        )
