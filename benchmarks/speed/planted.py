"""Generated tables in which ten features, named real0 to real9, set the odds of the class."""

import numpy as np
import pandas as pd
from scipy import sparse

REAL = {f"real{i}" for i in range(10)}
WEIGHTS = np.linspace(0.3, 1, 10)


def dense_table(rows, features, seed=1):
    """Independent standard normals, as float32."""
    rng = np.random.default_rng(seed)
    names = rng.permutation([f"{'real' if i < 10 else 'noise'}{i}" for i in range(features)])
    X = pd.DataFrame({name: rng.standard_normal(rows, np.float32) for name in names}, copy=False)
    odds = X[sorted(REAL)].to_numpy() @ WEIGHTS
    return X, pd.Series(np.where(odds + rng.logistic(size=rows) > 0, "yes", "no"), name="class")


def sparse_table(real_density, rows=20_000, features=50_000, seed=1):
    """A thousandth of the cells are filled. Also gives the places of the real features.

    If those are as rare as the others, they could not be told by a class, so the target is then a number.
    """
    rng = np.random.default_rng(seed)
    blocks = [
        sparse.random_array(
            (rows, count), density=density, rng=rng, data_sampler=lambda size: 1 + rng.random(size)
        )
        for count, density in ((10, real_density), (features - 10, 0.001))
    ]
    order, signal = rng.permutation(features), blocks[0] @ (3 * WEIGHTS * np.resize([1, -1], 10))
    y = (
        signal + 0.3 * rng.normal(size=rows)
        if real_density <= 0.001
        else signal + rng.logistic(size=rows) > 0
    )
    return sparse.hstack(blocks, format="csc")[:, order].tocsr(), y, np.flatnonzero(order < 10)
