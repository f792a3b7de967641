"""What tests of several parts need: outside things that may be absent, and tables with a known truth."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skerry.selection.data.table import Table

ROOT = Path(__file__).resolve().parents[2]
WEKA_SETS = [
    "arrhythmia",
    "audiology",
    "crx",
    "dermatology",
    "ionosphere",
    "iris",
    "promoters",
    "sonar",
    "soybean",
    "vehicle",
    "vote",
]


def require(present, what):
    """Skip with a notice on a user's machine; fail in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    path = shutil.which(name)
    require(path, f"{name} (apt-get install {name})")
    return path


def shared(relative):
    path = ROOT.parent / "shared" / relative
    require(path.exists(), f"../shared/{relative}")
    return path


def weka(name):
    return json.loads(shared(f"reference/weka/{name}.json").read_text())


def dataset(file_name):
    """A shared data set as a Table, with every column."""
    from skerry import read_table
    from skerry.interfaces.tables.dataframes import to_table

    return to_table(*read_table(shared(f"datasets/{file_name}")))


def ranked(problem):
    """A new ledger in which the filters of the search on all rows are in."""
    from skerry.selection.run.ledger import Ledger
    from skerry.selection.run.ranking import ranking

    ledger = Ledger(problem)
    for name in problem.filters:
        ledger.record(ranking(problem, 0, name))
    return ledger


def holdout(rows):
    """The split behind Weka's hold-out answers."""
    index = np.arange(rows)
    return index[index % 3 != 2], index[index % 3 == 2]


def numeric_table(values, target, classes=2, groups=None):
    """Features x0, x1, ...; `classes=0` for regression."""
    width = values.shape[1]
    return Table(
        values=np.ascontiguousarray(values, dtype=float),
        names=tuple(f"x{i}" for i in range(width)),
        categories=(None,) * width,
        target=np.asarray(target, dtype=np.int64 if classes else float),
        classes=tuple(f"c{i}" for i in range(classes)),
        groups=groups,
    )


def planted(rows=200, features=12, informative=3, shift=1.5, seed=0):
    """Two classes that differ only in the first `informative` features."""
    rng = np.random.default_rng(seed)
    target = rng.permutation(rows) % 2
    values = rng.normal(size=(rows, features))
    values[:, :informative] += shift * target[:, None]
    return numeric_table(values, target)


def mixed_table(seed, rows=40, features=6, classes=3):
    """Numeric features with ties, nominal ones with unused values, and missing cells."""
    rng = np.random.default_rng(seed)
    target = rng.integers(classes, size=rows) if classes else rng.normal(size=rows)
    values = np.round(rng.normal(size=(rows, features)) + target[:, None] * rng.random(features), 1)
    nominal = rng.random(features) < 0.4
    values[:, nominal] = np.floor(values[:, nominal]) % 3
    values[rng.random(values.shape) < 0.08] = np.nan
    return Table(
        values=values,
        names=tuple(f"x{i}" for i in range(features)),
        categories=tuple(("a", "b", "c", "d") if flag else None for flag in nominal),
        target=target,
        classes=tuple(f"c{i}" for i in range(classes)),
    )


def patients(rows=300, seed=0, flipped=False):
    """The log odds of "ill" rise by 0.1 a year of age, fall by 1.5 a unit of dose, and are 2 higher in ward "B"."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(60, 12, rows).round(2),
            "dose": rng.normal(3, 1, rows).round(3),
            "ward": rng.choice(["A", "B", "Ö"], rows, p=[0.5, 0.3, 0.2]),
            "noise": rng.normal(size=rows).round(3),
        }
    )
    odds = 0.1 * (frame.age - 60) - 1.5 * (frame.dose - 3) + 2 * (frame.ward == "B") - 1.2
    ill = rng.logistic(size=rows) < (-odds if flipped else odds)
    return frame.assign(outcome=np.where(ill, "ill", "well"))


def inputs_of(frame):
    """As onnxruntime takes them."""
    return {name: own.to_numpy(float if own.dtype.kind in "fi" else object) for name, own in frame.items()}
