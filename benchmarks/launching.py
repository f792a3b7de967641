"""Starts `skerry` as a user would, and generates a table for it."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil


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


def timed_run(folder: Path, *arguments: object) -> tuple[float, list[object]]:
    """Wall seconds of a whole `skerry run`, start-up included, and its answer."""
    out, began = Path(tempfile.mkdtemp(dir=folder)), time.perf_counter()
    with skerry(folder, "run", *arguments, "--out", out) as process:
        if process.wait():
            raise SystemExit((folder / "log.txt").read_text())
    seconds, result = time.perf_counter() - began, json.loads((out / "result.json").read_text())
    return seconds, [result[key] for key in ("selected", "front", "estimate")]


def monitor_address(folder: Path, process: subprocess.Popen[bytes]) -> str:
    while not (found := re.search(r"Monitor: (\S+)", log := (folder / "log.txt").read_text())):
        if process.poll() is not None:
            raise SystemExit(log)
        time.sleep(0.02)
    return found[1]


def cpu_used(process: psutil.Process) -> float:
    """Seconds so far, without its children's."""
    times = process.cpu_times()
    return times.user + times.system


def ctrl_c(process: subprocess.Popen[bytes]) -> float:
    """How many seconds the process took to end."""
    began = time.perf_counter()
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGINT)
        process.wait()
    return time.perf_counter() - began
