"""The CPU time of a whole default run and its model, in LightGBM eliminations of the same rows. One thread.

    python -m benchmarks.speed.whole_run [--beside PYTHON] [TABLE ...]

With `--beside`, the Skerry of another interpreter, such as an earlier release, is timed on each table too.
"""

import argparse
import json
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.common import DATASETS, cpu_seconds, print_table
from benchmarks.quality.practice import elimination

METRICS = json.loads((DATASETS / "field" / "metrics.json").read_text())
# The first fit loads the kernels.
TIMED = """
import sys, time, warnings
import pandas as pd
from skerry import IslandSelector

warnings.simplefilter("ignore")
X = pd.read_parquet(sys.argv[1])
y = X.pop("target")
warm = IslandSelector(scoring=sys.argv[2], outer=2, evaluations=40, n_jobs=1)
warm.fit(X.iloc[:100, :8], y[:100]).predict(X.iloc[:1, :8])
began = time.process_time()
IslandSelector(scoring=sys.argv[2], n_jobs=1).fit(X, y).predict(X[:1])
print(time.process_time() - began)
"""


def rows(names, pythons):
    ratios = []
    for name in names:
        X = pd.read_parquet(path := DATASETS / "field" / f"{name}.parquet")
        theirs, _ = cpu_seconds(lambda X=X, name=name: elimination(X, X.pop("target"), METRICS[name]))
        commands = ([python, "-I", "-c", TIMED, path, METRICS[name]] for python in pythons)
        ours = [float(subprocess.check_output(command)) for command in commands]
        ratios.append(np.array(ours) / theirs)
        yield name, f"{ours[0]:.1f} / {theirs:.1f}", *(f"{ratio:.1f}" for ratio in ratios[-1])
    yield "**Geometric mean**", "", *(f"{mean:.1f}" for mean in np.exp(np.log(ratios).mean(axis=0)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=METRICS)
    parser.add_argument("--beside", action="append", default=[], metavar="PYTHON")
    args = parser.parse_args()
    header = ["Table", "CPU seconds", "Eliminations", *["The other's"] * len(args.beside)]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        print_table(header, rows(args.tables, [sys.executable, *args.beside]))
