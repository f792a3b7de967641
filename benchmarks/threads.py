"""Where a second thread helps and where it hinders, on short runs with default budgets. It wants two quiet cores.

    python benchmarks/threads.py

"Unchecked" threads never go in single file, however much they get in each other's way.
"""

import statistics
import time
from unittest import mock

from common import print_table
from pairs import in_turn, ratio
from tuning_tables import tuning_table

from skerry.crowding import Crowding
from skerry.local import run_locally
from skerry.selection.ledger import Ledger
from skerry.selection.problem import pose
from skerry.selection.settings import Settings

RUNS = [
    ("wine", "nb"),
    ("few", "nb"),
    ("motif", "linear"),
    ("waveform", "nb"),
    ("vote", "auto"),
    ("few", "c45"),
]
ROUNDS = 4


def compare(name, learner):
    table, (rows, _) = tuning_table(name, 0)
    problem = pose(table.take(rows), Settings(learner=learner))

    def run(way):
        """Wall seconds, and the cores kept busy."""
        single_file = (lambda *_: False) if way == "unchecked" else Crowding.single_file
        with mock.patch.object(Crowding, "single_file", single_file):
            began, cpu = time.perf_counter(), time.process_time()
            run_locally(Ledger(problem), workers=1 if way == "one" else 2)
        seconds = time.perf_counter() - began
        return seconds, (time.process_time() - cpu) / seconds

    run("one")  # Compiles.
    runs = in_turn(["one", "unchecked", "two"], ROUNDS, run)
    one, unchecked, two = ([seconds for seconds, _ in way] for way in runs.values())
    busy = statistics.median(cores for _, cores in runs["unchecked"])
    return (
        f"{name}, {learner}",
        f"{statistics.median(one):.1f}",
        f"{busy:.2f}",
        ratio(one, unchecked),
        ratio(one, two),
    )


if __name__ == "__main__":
    print_table(
        [
            "Run",
            "One thread, s",
            "Cores that two keep busy, unchecked",
            "Their speed-up, unchecked",
            "Their speed-up",
        ],
        (compare(*run) for run in RUNS),
    )
