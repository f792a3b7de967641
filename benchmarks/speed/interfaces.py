"""Wall time of the commands that take a table or a run, and of the public functions, on a tiny table and a large one.

python -m benchmarks.speed.interfaces [ROWS]

A command's time includes starting Python. A function is timed after one call on the tiny table.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import skerry
from benchmarks.common import print_table
from skerry.selection.filters import FILTERS


def mixed_file(rows, features, folder):
    """Correlated, skewed numbers with gaps, and every fourth column of words. Four columns decide the class."""
    rng = np.random.default_rng(7)
    values = rng.normal(size=(rows, features)) + 0.5 * rng.normal(size=(rows, 1))
    level = values[:, 0] * values[:, 1] + values[:, 2] + (values[:, 3] > 0) + 0.5 * rng.normal(size=rows)
    frame = pd.DataFrame(np.exp(values).round(3)).mask(rng.random(values.shape) < 0.02).add_prefix("c")
    for column in range(3, features, 4):
        frame[f"c{column}"] = np.array(list("abcdefgh"))[np.clip(2 * values[:, column] + 4, 0, 7).astype(int)]
    frame["grade"] = np.array(["low", "middle", "high"])[np.digitize(level, [0, 1.5])]
    frame.to_csv(path := Path(folder) / "table.csv", index=False)
    return path


def timings(path):
    found = {}

    def timed(label, work):
        began = time.perf_counter()
        value = work()
        found[label] = time.perf_counter() - began
        print(f"{label}: {found[label]:.2f}", file=sys.stderr)
        return value

    def command(label, *words):
        line = [sys.executable, "-m", "skerry", *words]
        timed(
            f"`skerry {label}`",
            partial(subprocess.run, line, cwd=path.parent, check=True, capture_output=True),
        )

    command("--help", "--help")
    command("run", "run", path, "--out", "run")
    command("run --local", "run", path, "--local", "--out", "local")
    for name in ("resume", "report"):
        command(name, name, "run")
    for name in ("apply", "predict"):
        command(name, name, "run", path, "--out", f"{name}.csv")
    command("export", "export", "run", "--out", "model.onnx")
    command("test", "test", "model.onnx", path)
    for name in FILTERS:
        command(f"rank --filter {name}", "rank", path, "--filter", name)
    X, y = timed("`read_table`", partial(skerry.read_table, path))
    selector = timed("`IslandSelector.fit`", partial(skerry.IslandSelector().fit, X, y))
    for name in ("transform", "predict"):
        timed(f"`IslandSelector.{name}`", partial(getattr(selector, name), X))
    timed("`IslandSelector.report`", selector.report)
    rng, risk = np.random.default_rng(0), np.exp(y.cat.codes.to_numpy() / 2)
    times, ends = rng.exponential(1 / risk), rng.exponential(size=len(y))
    survival = np.rec.fromarrays([times < ends, np.minimum(times, ends)], names="event,time")
    timed("`IslandSelector.fit`, survival", partial(skerry.IslandSelector().fit, X, survival))
    counts = rng.poisson(risk * ends)
    timed("`IslandSelector.fit`, counts", partial(skerry.IslandSelector().fit, X, counts, exposure=ends))
    timed("`RelatedSelector.fit`", partial(skerry.RelatedSelector().fit, X, y))
    masks = rng.random((100, X.shape[1])) < 0.3
    timed("`score_subsets`, 100 of them", partial(skerry.score_subsets, X, y, masks))
    for kind in (skerry.NaiveBayesClassifier, skerry.C45Classifier):
        model = timed(f"`{kind.__name__}.fit`", partial(kind().fit, X, y))
        timed(f"`{kind.__name__}.predict`", partial(model.predict, X))
    return found


if __name__ == "__main__":
    columns, long = [], int(sys.argv[1]) if sys.argv[1:] else 200_000
    for shape in ((150, 4), (150, 4), (long, 60)):
        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            columns.append(timings(mixed_file(*shape, scratch)))
    rows = ((label, *(f"{column[label]:.2f}" for column in columns[1:])) for label in columns[0])
    print_table(["Seconds", "150 x 4", f"{long:,} x 60"], rows)
