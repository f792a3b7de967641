"""False alarms and coverage over generated tables of survival times and counts, half of them with no signal.

    python -m benchmarks.outcomes.honesty [--tables 40] [--outer K] [KIND ...]

In every table one feature tells how long a row is followed or exposed, which is no signal. The truth is the loss of the
model that is handed over, on 4,000 fresh rows.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import mean_poisson_deviance
from sksurv.util import Surv

from benchmarks.common import print_table
from skerry import IslandSelector

FRESH = 4_000
# The rows, and the mean number of events or claims that a row with no effect can expect.
KINDS = {
    "survival": (100, 1.5),
    "heavy-censoring": (200, 0.15),
    "counts": (100, 1.0),
    "rare-counts": (500, 0.04),
}


def generated(rng, rows, level, signal):
    """The features, each row's rate, and how long it is watched."""
    X = rng.normal(size=(rows + FRESH, rng.choice([5, 8, 20])))
    effect = signal * rng.uniform(0.3, 1) * (X[:, 0] + np.abs(X[:, 1]) / 2 - X[:, 2] / 2)
    watch = 2 * rng.random(len(X)) * np.exp(0.5 * X[:, -1] - 0.125)
    return pd.DataFrame(X).add_prefix("x"), level * np.exp(effect) / np.exp(effect).mean(), watch


def trial(kind, number, outer):
    """Odd numbers have signal."""
    rng, (rows, level) = np.random.default_rng([list(KINDS).index(kind), number]), KINDS[kind]
    X, rate, watch = generated(rng, rows, level, number % 2)
    selector = IslandSelector(outer=outer, n_jobs=1, random_state=number, verbose=0)
    if "counts" in kind:
        y = rng.poisson(rate * watch)
        selector.fit(X[:rows], y[:rows], exposure=watch[:rows])
        truth = mean_poisson_deviance(y[rows:], selector.predict(X[rows:]) * watch[rows:])
    else:
        due, last = np.ceil(50 * rng.exponential(1 / rate)), np.ceil(50 * watch)
        y = Surv.from_arrays(due <= last, np.minimum(due, last))
        truth = 1 - selector.fit(X[:rows], y[:rows]).score(X[rows:], y[rows:])
    low, high = selector.estimate_.interval
    return selector.signal_, low <= truth <= high


def rows(kinds, tables, outer):
    found = []
    for kind in [*kinds, "**All**"]:
        trials = (
            np.array([trial(kind, n, outer) for n in range(tables)]) if kind in KINDS else np.vstack(found)
        )
        found.append(trials)
        alarms, finds, half = trials[::2, 0].sum(), trials[1::2, 0].sum(), len(trials) // 2
        yield kind, f"{alarms} of {half}", f"{finds} of {half}", f"{trials[:, 1].sum()} of {len(trials)}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--tables", type=int, default=40, help="of each kind; an even number")
    parser.add_argument("--outer", type=int, help="outer folds (default: the selector's)")
    args = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        header = ["Tables", "Signal claimed with none", "With some", "Interval covers the truth"]
        print_table(header, rows(args.kinds, args.tables, args.outer))
