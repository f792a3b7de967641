"""What the monitor costs a short run, loading included. It wants two quiet cores, and takes two minutes a round.

    python -m benchmarks.platform.opening [--rounds N] [--outer K]

This is the worst case. The page is opened as the run starts, and all of it is in view, in a Chromium that has no
GPU and shares the agents' cores.
"""

import argparse
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil

from benchmarks.common import print_table
from benchmarks.launching import cpu_used, monitor_address, skerry, timed_run, write_table
from benchmarks.pairs import in_turn, ratio
from benchmarks.platform.browsing import PlainBrowser

RUN = ("table.csv", "--learner", "nb", "--evaluations", 100_000)
LOADING_SECONDS = 5


def watched_run(browser, folder, outer, way):
    """Wall seconds from the printing of the address to the end. Then CPU seconds within them: the browser's while
    the page loads, the browser's after that, and the directory's."""
    with skerry(folder, "run", *RUN, "--outer", outer) as process:
        url, directory = monitor_address(folder, process), psutil.Process(process.pid)
        began, blank, first = time.perf_counter(), browser.cpu_seconds(), cpu_used(directory)
        tab = browser.open_tab(url) if way == "open" else None
        time.sleep(LOADING_SECONDS)
        loaded, last = browser.cpu_seconds(), first
        while process.poll() is None:
            last = cpu_used(directory)
            time.sleep(0.05)
        costs = time.perf_counter() - began, loaded - blank, browser.cpu_seconds() - loaded, last - first
    if process.returncode:
        raise SystemExit((folder / "log.txt").read_text())
    if tab:
        browser.check_drawn(url, "finished")
        browser.close_tab(tab)
    print(f"{way}: {costs[0]:.1f} s", file=sys.stderr)
    time.sleep(2)
    return costs


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument(
        "--outer", type=int, default=110, help="outer folds, each about half a second of the run"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, closing(PlainBrowser(Path(name) / "profile")) as browser:
        folder = Path(name)
        write_table(folder, 2000, 200)
        timed_run(folder, *RUN, "--outer", 2)  # Compiles.
        runs = in_turn(
            ["closed", "open"], args.rounds, lambda way: watched_run(browser, folder, args.outer, way)
        )
    print_table(
        ["Page", "Wall s", f"Browser's CPU s, first {LOADING_SECONDS} s", "Later", "Directory's CPU s"],
        ([way, *(f"{mean:.2f}" for mean in np.mean(costs, axis=0))] for way, costs in runs.items()),
    )
    closed, opened = (np.array(costs) for costs in runs.values())
    cores = len(psutil.Process().cpu_affinity())
    share = (opened - closed)[:, 1:].sum() / (closed[:, 0].sum() * cores)
    print(f"With the page open, a run takes {ratio(opened[:, 0], closed[:, 0], 3)} times as long.")
    print(f"The page and its server take {share:.1%} of {cores} cores.")


if __name__ == "__main__":
    main()
