"""How near each kernel comes to what one core can do.

    python -m benchmarks.speed.kernels

The limits are measured here too: BLAS's product of large matrices, and a loop that only reads a cached array.
A kernel is credited with the operations that its method needs, and not with padding or bookkeeping.
"""

import numba
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import cpu_seconds, print_table, table_of
from skerry.selection.data.folds import folds
from skerry.selection.filters import FILTERS
from skerry.selection.learners import LEARNERS, knn
from skerry.selection.learners.boost.model import QUICK, SHARE, Booster
from skerry.selection.learners.kernel.model import FEW_CENTRES
from skerry.selection.numerics.vectors import INTS, aligned, load, store


@numba.njit
def read(cells, rounds):
    a = b = load(cells, 0)
    for _ in range(rounds):
        for at in range(0, len(cells), 2 * INTS):
            a, b = a + load(cells, at), b + load(cells, at + INTS)
        store(cells, 0, a + b)


def rate(amount, work):
    work()
    return amount / min(cpu_seconds(work)[0] for _ in range(5))


def learner_rate(learner, name, density, subsets, needs, batch=48):
    table, rng = table_of(name), np.random.default_rng(0)
    splits = folds(table, np.arange(table.rows), 5, rng)
    model, masks = LEARNERS[learner].load()(table, splits), rng.random((subsets, table.features)) < density
    amount = needs(masks.sum(axis=1), table.rows, len(table.classes)).sum()
    return rate(amount, lambda: [model.predict(masks[s : s + batch])[1] for s in range(0, subsets, batch)])


def tree_rate():
    """One subset on new models, so that the cache of splits saves nothing. Each level reads every value."""
    table = table_of("madelon")
    splits = folds(table, np.arange(table.rows), 5, np.random.default_rng(0))
    models = [LEARNERS["c45"].load()(table, splits[:1]) for _ in range(6)]
    everything = np.ones((1, table.features), bool)
    leaves = LEARNERS["c45"].load()(table, splits[:1]).predict(everything)[1][0] / 2
    return rate(
        len(splits[0][0]) * table.features * np.log2(leaves) * 4, lambda: models.pop().predict(everything)
    )


def boost_rate():
    """Each level of a tree reads a value's bin and adds to its two sums, for the smaller child alone below the root."""
    booster, picks = Booster(table := table_of("madelon")), np.arange(0, 500, 5)
    leaves = booster.grow(picks, QUICK).counts + 1
    passes = (1 + np.log2(leaves) / 2).sum()
    return rate(passes * SHARE * table.rows * len(picks) * 20, lambda: booster.grow(picks, QUICK))


def kernel_needs(k, n, _):
    """Five folds' kernel values for every row, and the normal equations of their training rows."""
    return 5 * n * FEW_CENTRES * 3 * k + 4 * n * FEW_CENTRES**2


if __name__ == "__main__":
    square = np.random.default_rng(0).random((1_000, 1_000))
    with threadpool_limits(1):
        doubles = rate(2 * len(square) ** 3, lambda: square @ square)
    cached = aligned((2**12,), np.int32)
    reading = rate(cached.nbytes * 10**6, lambda: read(cached, 10**6))
    madelon = table_of("madelon")
    limits = {
        "float64 operations": doubles,
        "float32 operations": 2 * doubles,
        "bytes from L1 cache": reading,
    }
    measured = [
        ("kernel, madelon", "float64 operations", learner_rate("kernel", "madelon", 0.02, 48, kernel_needs)),
        ("boost, madelon", "bytes from L1 cache", boost_rate()),
        (
            "nb, arrhythmia",
            "bytes from L1 cache",
            learner_rate("nb", "arrhythmia", 0.5, 4_800, lambda k, n, c: 4 * k * n * (c - 1)),
        ),
        (
            "knn, madelon",
            "float32 operations",
            learner_rate(
                "knn", "madelon", 0.03, 48, lambda k, n, c: 0.8 * n * n * (3 * k + 2 * knn.NEIGHBOURS + 4)
            ),
        ),
        (
            "linear, madelon",
            "float64 operations",
            learner_rate(
                "linear", "madelon", 0.2, 480, lambda k, n, c: 5 * (k**3 / 3 + 2 * k**2) + 2 * k * n
            ),
        ),
        ("c45, madelon", "bytes from L1 cache", tree_rate()),
        (
            "relieff, madelon",
            "float64 operations",
            rate(3 * madelon.rows**2 / 2 * madelon.features, lambda: FILTERS["relieff"].apply(madelon)),
        ),
    ]
    print_table(
        ["Kernel", "Counted in", "Billions per second", "Limit", "Share"],
        (
            [name, unit, f"{got / 1e9:.1f}", f"{limits[unit] / 1e9:.0f}", f"{got / limits[unit]:.1%}"]
            for name, unit, got in measured
        ),
    )
