"""A linear selection among 5,000 features on 1,000 rows, beside abess over sizes 0 to 30. Both have one core.

python -m benchmarks.speed.wide_linear

Ten features are real. Each time is in CPU seconds, and the least of two.
"""

from functools import partial

import numpy as np
from abess import LinearRegression, LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.common import cpu_seconds, print_table
from benchmarks.speed.planted import REAL, WEIGHTS, dense_table
from skerry import IslandSelector


def by_skerry(X, y):
    return set(X.columns[IslandSelector("linear", outer=0, n_jobs=1).fit(X, y).get_support()])


def by_abess(kind, X, y):
    return set(X.columns[kind(support_size=range(31)).fit(X.to_numpy(np.float64), y).coef_ != 0])


def rows():
    X, classes = dense_table(1_000, 5_000)
    number = X[sorted(REAL)].to_numpy() @ WEIGHTS + np.random.default_rng(0).normal(size=len(X))
    for target, y, kind in (
        ("A number", number, LinearRegression),
        ("Two classes", (classes == "yes").to_numpy(int), LogisticRegression),
    ):
        cells, times = [target], []
        for select in (by_skerry, partial(by_abess, kind)):
            seconds, chosen = min(cpu_seconds(partial(select, X, y)) for _ in range(2))
            cells += [f"{seconds:.2f}", f"{len(chosen & REAL)} + {len(chosen - REAL)}"]
            times.append(seconds)
        yield [*cells, f"{times[0] / times[1]:.1f}"]


if __name__ == "__main__":
    with threadpool_limits(1):
        print_table(["Target", "Skerry", "Real + other", "abess", "Real + other", "Ratio"], rows())
