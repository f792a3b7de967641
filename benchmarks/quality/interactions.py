"""Tables whose features matter only together. The real ones' names begin with M.

python -m benchmarks.quality.interactions [FOLDER]
"""

import sys
import warnings
from pathlib import Path

import pandas as pd

from benchmarks.common import DATASETS, cpu_seconds, print_table
from skerry import IslandSelector


def row(path):
    X = pd.read_parquet(path)
    y = X.pop("y")
    seconds, selector = cpu_seconds(lambda: IslandSelector(n_jobs=1).fit(X, y))
    real, kept = {name for name in X if name.startswith("M")}, set(selector.result_.selected)
    found = f"{len(kept & real)} of {len(real)}"
    return path.stem, found, len(kept - real), f"{selector.estimate_.selected:.1%}", f"{seconds:.0f}"


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if sys.argv[1:] else DATASETS / "interactions"
    with warnings.catch_warnings(action="ignore"):
        rows = map(row, sorted(folder.glob("*.parquet")))
        print_table(["Table", "Real features kept", "Others", "Estimate", "CPU seconds"], rows)
