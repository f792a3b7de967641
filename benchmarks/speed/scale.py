"""Wall time and memory of `skerry run`, with default settings, on wide and long tables. Needs a quiet machine.

    python -m benchmarks.speed.scale

Memory is the peak, over the run, of the proportional set sizes of all its processes added up.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.common import path_of, print_table


def planted_file(rows, folder):
    """Two hundred features, of which ten set the odds of the class, with weights from 0.3 to 1."""
    rng = np.random.default_rng(1)
    names = rng.permutation([f"{'real' if i < 10 else 'noise'}{i}" for i in range(200)])
    frame = pd.DataFrame(rng.normal(size=(rows, 200)).round(4), columns=names)
    odds = frame[[f"real{i}" for i in range(10)]] @ np.linspace(0.3, 1, 10)
    frame["class"] = np.where(odds + rng.logistic(size=rows) > 0, "yes", "no")
    path = Path(folder) / f"planted-{rows}.csv"
    frame.to_csv(path, index=False)
    return path


def measure(path, folder):
    out = Path(folder) / f"{path.name}-{time.monotonic_ns()}"
    start, peak = time.monotonic(), 0
    command = [sys.executable, "-m", "skerry", "run", path, "--out", out]
    run = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while run.poll() is None:
        with contextlib.suppress(psutil.Error):
            peak = max(peak, sum(p.memory_full_info().pss for p in [run, *run.children(recursive=True)]))
        time.sleep(0.25)
    seconds, result = time.monotonic() - start, json.loads((out / "result.json").read_text())
    kept = result["selected"]
    real = f" ({sum(name.startswith('real') for name in kept)} real)" if "planted" in path.name else ""
    shape = f"{result['data']['rows']:,} x {result['data']['features']:,}"
    estimate = f"{result['estimate']['selected']:.1%}"
    return (
        path.name.split(".")[0],
        shape,
        f"{seconds:.0f} s",
        f"{peak / 1e9:.2f} GB",
        estimate,
        f"{len(kept)}{real}",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(path_of("iris"), scratch)  # Compiles the kernels, if need be.
        paths = [
            *map(path_of, ["sonar", "leukemia", "madelon"]),
            *(planted_file(n, scratch) for n in (10**4, 10**5)),
        ]
        print_table(
            ["Table", "Shape", "Time", "Memory", "Estimate", "Kept"], (measure(p, scratch) for p in paths)
        )
