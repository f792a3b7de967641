"""Whole searches on sonar against sklearn-genetic-opt's default search with GaussianNB, in CPU time.

make .venv-peers/installed && .venv-peers/bin/python -m benchmarks.speed.search_speed
"""

import contextlib
import random
import subprocess
import sys
import tempfile
import time

import numpy as np
import psutil
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn_genetic import GAFeatureSelectionCV
from threadpoolctl import threadpool_limits

from benchmarks.common import cpu_seconds, path_of, print_table, table_of
from benchmarks.launching import cpu_used
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve


def theirs(table, **options):
    random.seed(0)
    np.random.seed(0)
    selector = GAFeatureSelectionCV(GaussianNB(), verbose=False, **options)
    seconds, _ = cpu_seconds(lambda: selector.fit(table.values, table.target))
    return seconds, len(selector.fitness_cache)


def ours(table, splits):
    """Five selections, with their filters, preparation, operators and choice."""
    problems = [
        define_problem(table, Settings(learner="nb", outer=0, seed=seed), inner=[splits]) for seed in range(5)
    ]
    solve(problems[0])
    seconds, ledgers = cpu_seconds(lambda: [solve(problem) for problem in problems])
    return seconds, sum(account.evaluations for ledger in ledgers for account in ledger.accounts)


def command_seconds():
    """Of `skerry run` and all its processes: server, agents and imports included."""
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "skerry", "run", path_of("sonar")]
        run = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        # Agents are killed, not waited for, so the system does not add their time to the command's.
        while run.poll() is None:
            with contextlib.suppress(psutil.Error):
                for process in [run, *run.children(recursive=True)]:
                    seconds[process.pid] = cpu_used(process)
            time.sleep(0.02)
    if run.returncode:
        raise SystemExit("skerry run failed")
    return sum(seconds.values())


if __name__ == "__main__":
    sonar = table_of("sonar")
    five = list(StratifiedKFold(5, shuffle=True, random_state=0).split(sonar.values, sonar.target))
    command_seconds()  # Compiles the kernels, if need be.
    with threadpool_limits(1):
        fast, slow = (subsets / seconds for seconds, subsets in (ours(sonar, five), theirs(sonar, cv=five)))
        run, search = command_seconds(), theirs(sonar)[0]
    print_table(
        ["On sonar", "Skerry", "sklearn-genetic-opt", "Ratio"],
        [
            [
                "Distinct subsets per CPU-second of a search",
                f"{fast:,.0f}",
                f"{slow:.0f}",
                f"{fast / slow:,.0f}x",
            ],
            [
                "CPU seconds: a default run, and their one search",
                f"{run:.1f}",
                f"{search:.1f}",
                f"{search / run:.1f}x",
            ],
        ],
    )
