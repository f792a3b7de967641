"""What compiling adds to a first run: a default fit and `predict`, on two classes, with an empty cache and then again.

python -m benchmarks.speed.first_run

On one core it lists each kernel's CPU time, by Numba's compile events. On all cores it gives the wall time and, for a
machine that is busy, the CPU time of the run's own process and of its helper, which work side by side.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter

from numba.core import event

from benchmarks.common import print_table
from benchmarks.speed.planted import dense_table
from skerry import IslandSelector

LISTED = 15


class Compiling(event.Listener):
    """A kernel's time includes that of all which it calls."""

    def __init__(self):
        self.seconds, self._began = Counter(), []

    def on_start(self, _):
        self._began.append(time.thread_time())

    def on_end(self, ended):
        seconds, function = time.thread_time() - self._began.pop(), ended.data["dispatcher"].py_func
        if not self._began:
            self.seconds[f"{function.__module__.removeprefix('skerry.selection.')}.{function.__name__}"] += (
                seconds
            )


def fit(jobs):
    X, y = dense_table(200, 20)
    with event.install_listener("numba:compile", Compiling()) as compiling:
        before = os.times()
        IslandSelector(n_jobs=jobs).fit(X, y).predict(X)
        user, system, helper_user, helper_system, wall = (
            b - a for a, b in zip(before, os.times(), strict=True)
        )
    return {"times": [wall, user + system, helper_user + helper_system], "kernels": compiling.seconds}


def first_and_second(jobs):
    with tempfile.TemporaryDirectory() as cache:
        command, settings = [sys.executable, "-m", __spec__.name, str(jobs)], {"NUMBA_CACHE_DIR": cache}
        return [json.loads(subprocess.check_output(command, env=os.environ | settings)) for _ in range(2)]


def main():
    runs = {"One core": first_and_second(1), "All cores": first_and_second(-1)}
    kernels = Counter(runs["One core"][0]["kernels"])
    rows = kernels.most_common(LISTED)
    rows += [(f"{len(kernels) - len(rows)} others", kernels.total() - sum(seconds for _, seconds in rows))]
    print_table(["Kernel", "CPU seconds"], ((name, f"{seconds:.2f}") for name, seconds in rows))
    print()
    added = (
        (label, *(f"{a - b:.1f}" for a, b in zip(first["times"], second["times"], strict=True)))
        for label, (first, second) in runs.items()
    )
    print_table(["Seconds added", "Wall", "CPU of the run", "CPU of its helper"], added)


if __name__ == "__main__":
    print(json.dumps(fit(int(sys.argv[1])))) if sys.argv[1:] else main()
