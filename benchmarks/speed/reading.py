"""Time and memory to read a file, beside the usual library reading the same one.

    python -m benchmarks.speed.reading [--quick]

The library only parses, while `read_table` also finds the table and types its columns. Each reading has a process of
its own. The largest files take 1.5 GB of disk, and the library over 3 GB of memory.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

PEERS = {".csv": "pandas.read_csv", ".parquet": "pandas.read_parquet", ".svm": "datasets.load_svmlight_file"}
MEASURE = """
import sys, time, pandas, psutil, threading
from sklearn import datasets
from skerry import read_table
path, me = sys.argv[1], psutil.Process()
peak = before = me.memory_info().rss
def watch():
    global peak
    while True:
        peak = max(peak, me.memory_info().rss)
        time.sleep(0.005)
threading.Thread(target=watch, daemon=True).start()
start = time.process_time()
{}(path)
print(time.process_time() - start, (peak - before) / 2**20)
"""


def write(path: Path, rows: int, columns: int) -> None:
    rng = np.random.default_rng(0)
    classes = rng.integers(2, size=rows)
    if path.suffix == ".svm":
        dump_svmlight_file(sparse.random(rows, columns, 0.001, random_state=rng), classes, str(path))
    elif path.suffix == ".parquet":
        cells = {f"x{c}": rng.standard_normal(rows, np.float32) for c in range(columns)}
        pyarrow.parquet.write_table(pa.table(cells | {"class": classes}), path)
    else:
        cells = {f"x{c}": rng.normal(size=rows).round(6) for c in range(columns)}
        pyarrow.csv.write_csv(pa.table(cells | {"class": classes}), path)


def measure(reader: str, path: Path) -> tuple[float, float]:
    command = [sys.executable, "-c", MEASURE.format(reader), str(path)]
    seconds, mebibytes = subprocess.check_output(command, text=True).split()
    return float(seconds), float(mebibytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a hundredth of the rows")
    part = 100 if parser.parse_args().quick else 1
    tables = [
        (".csv", 540_000 // part, 300),
        (".csv", 72, 7_070),
        (".parquet", 1_000_000 // part, 300),
        (".svm", 20_000 // part, 50_000),
    ]
    for suffix, rows, columns in tables:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, f"table{suffix}"), rows, columns)
            (ours, our_peak), (theirs, their_peak) = measure("read_table", path), measure(PEERS[suffix], path)
            print(
                f"{rows:,} x {columns:,} ({suffix}, {path.stat().st_size / 2**20:.0f} MiB): Skerry {ours:.2f} CPU-s "
                f"and {our_peak:.0f} MiB, {PEERS[suffix]} {theirs:.2f} CPU-s and {their_peak:.0f} MiB; "
                f"time ratio {ours / theirs:.2f}, memory ratio {our_peak / max(their_peak, 1):.2f}"
            )


if __name__ == "__main__":
    main()
