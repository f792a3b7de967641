"""Time and memory to go from a CSV file to a searchable table, beside pandas reading the same file.

    python -m benchmarks.speed.reading [--quick]

pandas only parses, while Skerry also checks the columns and lays them out as one array.
Each reading has a process of its own.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

READERS = {
    "skerry": "load(Path(path), ReadOptions(), Roles(), learner_named('auto'))",
    "pandas": "pandas.read_csv(path)",
}
MEASURE = """
import sys, time, pandas, psutil, threading
from pathlib import Path
from skerry.interfaces.tables.loading import ReadOptions, Roles, load
from skerry.selection.learners import learner_named
path, me = sys.argv[1], psutil.Process()
peak = before = me.memory_info().rss
def watch():
    global peak
    while True:
        peak = max(peak, me.memory_info().rss)
        time.sleep(0.005)
threading.Thread(target=watch, daemon=True).start()
start = time.process_time()
{}
print(time.process_time() - start, (peak - before) / 2**20)
"""


def write(path: Path, rows: int, columns: int) -> None:
    rng = np.random.default_rng(0)
    cells = {f"x{c}": rng.normal(size=rows).round(6) for c in range(columns)}
    pyarrow.csv.write_csv(pa.table(cells | {"class": rng.integers(2, size=rows)}), path)


def measure(reader: str, path: Path) -> tuple[float, float]:
    command = [sys.executable, "-c", MEASURE.format(READERS[reader]), str(path)]
    seconds, mebibytes = subprocess.check_output(command, text=True).split()
    return float(seconds), float(mebibytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    shapes = [(5_000 if parser.parse_args().quick else 100_000, 200), (72, 7_070)]
    with tempfile.TemporaryDirectory() as folder:
        for rows, columns in shapes:
            path = Path(folder, "table.csv")
            write(path, rows, columns)
            (ours, our_peak), (theirs, their_peak) = measure("skerry", path), measure("pandas", path)
            print(
                f"{rows:,} x {columns:,} ({path.stat().st_size / 2**20:.0f} MiB): Skerry {ours:.2f} CPU-s and "
                f"{our_peak:.0f} MiB, pandas {theirs:.2f} CPU-s and {their_peak:.0f} MiB; "
                f"time ratio {ours / theirs:.2f}"
            )


if __name__ == "__main__":
    main()
