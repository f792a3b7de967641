"""Starts `skerry` as a user would, on a generated table."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np


def write_table(folder: Path, rows: int, features: int) -> Path:
    """Two classes, which a tenth of the features tell apart a little."""
    rng = np.random.default_rng(0)
    target, values = rng.integers(2, size=rows), rng.normal(size=(rows, features))
    values[:, : features // 10] += 0.4 * target[:, None]
    header = ",".join([*(f"x{i}" for i in range(features)), "label"])
    np.savetxt(
        folder / "table.csv", np.column_stack([values, target]), "%.4g", ",", header=header, comments=""
    )
    return folder / "table.csv"


@contextmanager
def skerry(folder: Path, *arguments: object, **environment: str) -> Iterator[subprocess.Popen[bytes]]:
    """Its output goes to `log.txt`."""
    with (folder / "log.txt").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "skerry", *map(str, arguments)],
            cwd=folder,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        ctrl_c(process)


def ctrl_c(process: subprocess.Popen[bytes]) -> float:
    """How many seconds the process took to end."""
    began = time.perf_counter()
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGINT)
        process.wait()
    return time.perf_counter() - began
