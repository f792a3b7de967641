"""Time and memory at scale, with default settings. Needs a quiet machine, and the `benchmarks` extra.

    python -m benchmarks.speed.scale [shared] [growth] [sparse] [million] [lightgbm]

Each row is one fresh process and all that it starts. Memory is the peak of their proportional set sizes added up,
which counts a mapped table once.
"""

import contextlib
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.common import path_of, print_table
from benchmarks.speed.planted import REAL, dense_table

SPARSE = """
from benchmarks.speed.planted import sparse_table
from skerry import IslandSelector
X, y, real = sparse_table({})
kept = IslandSelector(outer=0).fit(X, y).get_support(indices=True)
print(f"{{len(kept)}}, {{len(set(kept) & set(real))}} real")
"""
LIGHTGBM = """
from benchmarks.quality.practice import elimination
from benchmarks.speed.planted import REAL, dense_table
kept = elimination(*dense_table(1_000_000, 300), "accuracy")
print(f"{len(kept)}, {len(REAL.intersection(kept))} real")
"""


def measured(*arguments):
    """Wall time, CPU time and memory, as text, and what Python printed."""
    start, peak, before = time.monotonic(), 0, resource.getrusage(resource.RUSAGE_CHILDREN)
    run, used = (
        psutil.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL),
        {},
    )
    while run.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [run, *run.children(recursive=True)]
            peak = max(peak, sum(process.memory_full_info().pss for process in family))
            used |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
        time.sleep(0.25)
    seconds, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    # The kernel's count lacks processes that were killed unwaited for, and the samples lack their last moments.
    cpu = max(sum(used.values()), sum(after[:2]) - sum(before[:2]))
    return f"{seconds:.0f} s", f"{cpu:.0f} s", f"{peak / 1e9:.2f} GB", run.stdout.read().decode().strip()


def whole_run(path, scratch):
    out = Path(tempfile.mkdtemp(dir=scratch))
    *figures, _ = measured("-m", "skerry", "run", path, "--out", out)
    result = json.loads((out / "result.json").read_text())
    kept, data = result["selected"], result["data"]
    real = f", {len(REAL.intersection(kept))} real" if "planted" in path.name else ""
    return (
        f"{path.name.split('.')[0]}, {data['rows']:,} x {data['features']:,}",
        *figures,
        f"{len(kept)}{real}",
    )


def planted_run(rows, features, scratch):
    pd.concat(dense_table(rows, features), axis=1).to_parquet(path := Path(scratch) / "planted.parquet")
    return whole_run(path, scratch)


def rows(parts, scratch):
    whole_run(path_of("vote"), scratch)  # Compiles the kernels, if need be.
    if "shared" in parts:
        yield from (whole_run(path_of(name), scratch) for name in ("sonar", "leukemia", "madelon"))
    if "growth" in parts:
        shapes = ((2_000, 30), (20_000, 30), (200_000, 30), (2_000, 300), (2_000, 3_000))
        yield from (planted_run(*shape, scratch) for shape in shapes)
    if "sparse" in parts:
        for density in (0.001, 0.02):
            yield f"sparse, real features {density:.1%} full", *measured("-c", SPARSE.format(density))
    if "million" in parts:
        yield planted_run(1_000_000, 300, scratch)
    if "lightgbm" in parts:
        yield "LightGBM elimination, 1,000,000 x 300", *measured("-c", LIGHTGBM)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asked = sys.argv[1:] or ["shared", "growth", "sparse", "million", "lightgbm"]
        print_table(["Table", "Time", "CPU", "Memory", "Kept"], rows(asked, folder))
