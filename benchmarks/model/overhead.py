"""The share of a default run's time that its figures, effects and coefficients take, and the size of its report.

python -m benchmarks.model.overhead [NAME ...]        # Of the panel tables.
"""

import sys

from benchmarks.common import cpu_seconds, print_table, table_of
from skerry.interfaces.reports.report import report_html
from skerry.selection.analysis.base import finished
from skerry.selection.analysis.design import design
from skerry.selection.analysis.explanation import explanation
from skerry.selection.analysis.performance import performance
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve


def row(name):
    table = table_of(f"panels/{name}")
    searching, ledger = cpu_seconds(lambda: solve(define_problem(table, Settings())))
    added, _ = cpu_seconds(
        lambda: [analysis(finished(ledger)) for analysis in (performance, explanation, design)]
    )
    size = len(report_html(ledger).encode())
    return name, f"{searching:.1f}", f"{added:.2f}", f"{added / searching:.1%}", f"{size / 1e3:,.0f}"


if __name__ == "__main__":
    header = ["Table", "CPU seconds to search", "To explain", "Share", "Report, kB"]
    print_table(header, map(row, sys.argv[1:] or ["heart", "german"]))
