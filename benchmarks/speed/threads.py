"""Where a second thread helps and where it hinders, on short runs with default budgets. It wants two quiet cores.

    python -m benchmarks.speed.threads

"Unchecked" threads never go in single file, however much they get in each other's way.
"""

import statistics
import time
from unittest import mock

from benchmarks.common import print_table
from benchmarks.pairs import in_turn, ratio
from benchmarks.quality.tuning_tables import tuning_table
from skerry.interfaces.local.contention import Contention
from skerry.interfaces.local.threads import run_locally
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.ledger import Ledger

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
    problem = define_problem(table.take(rows), Settings(learner=learner))

    def run(way):
        """Wall seconds, and the cores kept busy."""
        single_file = (lambda *_: False) if way == "unchecked" else Contention.single_file
        with mock.patch.object(Contention, "single_file", single_file):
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
