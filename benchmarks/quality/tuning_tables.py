"""The tables on which the defaults are tuned. None of them is one of those on which the defaults are judged.

Each comes as a small training part, which is where selection overfits, and a larger part to test on.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets

from benchmarks.common import path_of
from skerry import read_table
from skerry.interfaces.tables.dataframes import to_table

WEKA = Path("/usr/share/doc/weka/examples")  # From Debian's weka package.
GENERATED_ROWS = 2000


def waveform(rng):
    """Breiman's three classes of blended triangles, with 19 columns of noise."""
    waves = np.maximum(6 - np.abs(np.arange(21) - np.array([[6], [10], [14]])), 0)
    y, share = rng.integers(3, size=GENERATED_ROWS), rng.random((GENERATED_ROWS, 1))
    X = rng.normal(size=(GENERATED_ROWS, 40))
    X[:, :21] += share * waves[y] + (1 - share) * waves[(y + 1) % 3]
    return X, y


def clusters(rng):
    seed = int(rng.integers(2**31))
    return datasets.make_classification(
        GENERATED_ROWS,
        50,
        n_informative=8,
        n_redundant=8,
        n_clusters_per_class=4,
        class_sep=1.5,
        random_state=seed,
    )


def spreads(rng):
    """Classes that differ more in spread than in mean."""
    y = rng.integers(2, size=GENERATED_ROWS)
    X = rng.normal(size=(GENERATED_ROWS, 30))
    X[:, :14] = X[:, :14] * (1 + y[:, None] * np.linspace(0.2, 1.5, 14)) + 0.3 * y[:, None]
    return X, y


def motif(rng):
    """Letters, of which some positions lean towards one letter in one class."""
    y = rng.integers(2, size=GENERATED_ROWS)
    letters = rng.integers(4, size=(GENERATED_ROWS, 50))
    letters[:, :16][rng.random((GENERATED_ROWS, 16)) < y[:, None] * 0.65 * 0.87 ** np.arange(16)] = 0
    return pd.DataFrame(letters).astype("category"), y


def sparse(rng):
    """A few correlated columns among many, and classes of unequal size."""
    y = rng.choice(6, size=GENERATED_ROWS, p=[0.5, 0.15, 0.12, 0.1, 0.08, 0.05])
    X = rng.normal(size=(GENERATED_ROWS, 150)) + np.repeat(rng.normal(size=(GENERATED_ROWS, 30)), 5, axis=1)
    X += (rng.normal(size=(6, 150)) * (rng.random((6, 150)) < 0.04) * 1.5)[y]
    return np.where(np.arange(150) % 3 == 0, np.exp(X / 2), X), y


def few(rng):
    """Four useful columns of sixty."""
    y = rng.integers(2, size=3000)
    X = rng.normal(size=(3000, 60))
    X[:, :4] += y[:, None] * np.array([1.3, 1, 0.9, 0.7])
    return X, y


def logistic(rng):
    X = rng.normal(size=(5000, 100))
    return X, X[:, :10] @ np.linspace(0.3, 1, 10) + rng.logistic(size=5000) > 0


def wide(rng):
    """For training on far fewer rows than columns."""
    y = rng.integers(2, size=1000)
    X = rng.normal(size=(1000, 290))
    X[:, :30] += y[:, None] * 1.6 * 0.93 ** np.arange(30)
    return X, y


def _shipped(load):
    return lambda rng: load(return_X_y=True)


def _file(path):
    return lambda rng: read_table(path)


# How each table is made, and how many of its rows to train on.
TABLES = {
    "wine": (_shipped(datasets.load_wine), 100),
    "breast-cancer": (_shipped(datasets.load_breast_cancer), 250),
    "digits": (_shipped(datasets.load_digits), 250),
    "soybean": (_file(path_of("soybean")), 220),
    "vote": (_file(path_of("vote")), 220),
    "credit-g": (_file(WEKA / "credit-g.arff"), 500),
    "glass": (_file(WEKA / "glass.arff"), 150),
    "segment": (_file(WEKA / "segment-challenge.arff"), 400),
    "waveform": (waveform, 300),
    "clusters": (clusters, 250),
    "spreads": (spreads, 300),
    "motif": (motif, 110),
    "sparse": (sparse, 400),
    "few": (few, 250),
    "logistic": (logistic, 2000),
    "wide": (wide, 65),
}


def tuning_table(name, seed):
    """A table, and a split of it into training and test rows."""
    make, training = TABLES[name]
    rng = np.random.default_rng(seed)
    X, y = make(rng)
    table = to_table(X, pd.Series(y).astype("category"))
    rows = rng.permutation(table.rows)
    return table, (np.sort(rows[:training]), np.sort(rows[training:]))
