"""What a second agent gains on a run that takes one agent a minute. It needs Prosody and two quiet cores.

    python -m benchmarks.platform.speedup [--only NAME] [--rounds N] [--quick]

Whole commands are timed, start-up included. A round of one run takes two minutes.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.common import path_of, print_table
from benchmarks.launching import timed_run
from benchmarks.pairs import in_turn, ratio

RUNS = {
    "nb": ("arrhythmia", "--learner", "nb"),
    "auto": ("sonar",),
    "one-search": ("arrhythmia", "--learner", "nb", "--outer", 0),
}
ONE, TWO, THREADS = ("--agents", 1), ("--agents", 2), ("--local", "--threads", 2)


def compare(scratch, name, rounds, seconds):
    data, *options = RUNS[name]

    def run(way, budget):
        took, answer = timed_run(scratch, path_of(data), *options, *way, "--evaluations", budget)
        print(f"{name}, {budget} evaluations, {' '.join(map(str, way))}: {took:.1f} s", file=sys.stderr)
        return took, answer

    run(ONE, 100)  # Compiles.
    start_up, budget = run(ONE, 100)[0], 2_000
    while (took := run(ONE, budget)[0]) < 0.4 * seconds:
        budget *= 3
    budget = round(budget * (seconds - start_up) / (took - start_up))
    runs = in_turn([ONE, TWO, THREADS], rounds, lambda way: run(way, budget))
    assert all(answer == runs[ONE][0][1] for way in runs.values() for _, answer in way)
    one, two, threads = ([took for took, _ in way] for way in runs.values())
    medians = (f"{statistics.median(times):.1f}" for times in (one, two, threads))
    return name, f"{budget:,}", *medians, ratio(one, two), ratio(two, threads)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=RUNS, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--quick", action="store_true", help="one round of short runs, to see that it works")
    args = parser.parse_args()
    rounds, seconds = (1, 12) if args.quick else (args.rounds, 60)
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["Run", "Evaluations", "One agent, s", "Two, s", "Two threads, s", "One / two", "Two / threads"],
            (compare(Path(scratch), name, rounds, seconds) for name in args.only or RUNS),
        )
