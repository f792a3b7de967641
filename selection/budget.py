"""How much work and memory a search gets. It follows from the table's shape, never from the machine."""

from .learners import ESTIMATOR, is_estimator, traits
from .metrics import Metric
from .table import Table

# The most values that one dense block of a table, or one table of a learner's terms, may hold.
CELLS = 25_000_000
# The most values in a block that is used only once. Such a block is copied several times over.
PASSING_CELLS = CELLS // 5
# A search that screens keeps this many genes.
POOL = 300
RACE_ROWS = 2_500


def search_rows(table: Table, learner: str, columns: int) -> int:
    """The most rows that a search of so many columns may use."""
    if is_estimator(learner):
        return table.rows
    return max(200, min(traits(learner).rows, CELLS // (columns * max(len(table.classes), 1))))


def inner_repeats(learner: str, rows: int) -> int:
    """Repeats calm the luck of the split, which matters less the more rows there are."""
    return max(1, min(traits(learner).repeats, 2_000 // rows))


def evaluations(table: Table, learner: str, metric: Metric, genes: int) -> int:
    """The default number of proposals in one search."""
    own = traits(learner) if metric.compiled else ESTIMATOR
    budget = int(own.evaluations * min(1, own.small / min(table.rows, own.rows)))
    # A tiny space is covered long before that.
    return min(budget, max(400, 2 * 2 ** min(genes, 20)))
