"""How many folds and rows a time limit leaves room for, by a rough guess at what a search costs on one core.

The guess follows from the table's shape, so that every agent makes the same. The clock only ends the breeding.
"""

import math

from ..data.settings import Settings
from ..data.table import Table
from ..plan import FITTED_ROWS, MOST_GENES

# Seconds: for any search, for a row, for a cell that the ring sees, and for one that the filters do.
_FIXED, _ROW, _SEARCHED_CELL, _FILTERED_CELL = 0.15, 2e-4, 4e-6, 6e-7
_FEWEST_ROWS = 200


def seconds_of_search(table: Table, rows: int) -> float:
    """On a long table the budgets shrink, so time grows only with the root of the rows."""
    features = min(table.features, MOST_GENES)
    each = _ROW + _SEARCHED_CELL * features + _FILTERED_CELL * (features if table.sparse else table.features)
    return (_FIXED + each * min(rows, math.sqrt(rows * FITTED_ROWS))) * math.sqrt(
        max(len(table.classes) - 1, 1)
    )


def affordable_searches(table: Table, settings: Settings) -> float:
    return (settings.time_limit or math.inf) / seconds_of_search(table, table.rows)


def affordable_rows(table: Table, settings: Settings, searches: int) -> int:
    rows = table.rows
    while rows > _FEWEST_ROWS and searches * seconds_of_search(table, rows) > (
        settings.time_limit or math.inf
    ):
        rows = max(_FEWEST_ROWS, rows * 9 // 10)
    return rows
