"""What several benchmarks need: the shared data sets, a whole run, and a table to print."""

import time
from pathlib import Path

from skerry import read_table
from skerry.interfaces.tables.dataframes import to_table
from skerry.selection.analysis.result import result_of
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve

DATASETS = Path(__file__).resolve().parents[2] / "shared" / "datasets"
EIGHT = ["sonar", "audiology", "arrhythmia", "dermatology", "vehicle", "promoters", "ionosphere", "crx"]


def path_of(name):
    return next(DATASETS.glob(f"{name}.*"))


def table_of(name):
    return to_table(*read_table(path_of(name)))


def answer(table, **settings):
    """The result of a whole run on one core."""
    return result_of(solve(define_problem(table, Settings(**settings))))


def cpu_seconds(work):
    """The time that a call takes, and what it returns."""
    start = time.process_time()
    value = work()
    return time.process_time() - start, value


def print_table(header, rows):
    """As Markdown, for the docs."""
    print("|", " | ".join(header), "|")
    print("|---|" + "--:|" * (len(header) - 1))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
