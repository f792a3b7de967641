"""The tests of single features, from the stored cells of a sparse table alone."""

import numpy as np

from ...arrays import Floats, Ints
from ...data.table import Table
from . import directions
from .chance import shape, tail

_TREND, _PRESENCE, _SIZE = 0.6, 0.3, 0.1


def of_stored_cells(table: Table, rows: Ints) -> Floats:
    """Each feature's p-value, were the rows independent. A missing value counts as a zero."""
    target = directions.of_target(table.take(rows, np.arange(0)))
    cells = table.values[rows].tocoo()
    order = np.lexsort((cells.data, cells.col))
    order = order[~np.isnan(cells.data[order])]
    row, column, value = cells.row[order], cells.col[order], cells.data[order]

    def total(terms: Floats | None) -> np.ndarray:
        return np.bincount(column, terms, table.features)

    # Mid-ranks among a column's stored values, and then among all its values against that of its zeros.
    count, starts = (
        total(None),
        np.flatnonzero((np.diff(value, prepend=0) != 0) | (np.diff(column, prepend=-1) != 0)),
    )
    ties = np.diff(starts, append=len(value))
    rank = np.repeat(starts + ties / 2, ties) - (np.cumsum(count) - count)[column]
    trend = rank - total(1.0 * (value < 0))[column] + np.sign(value) * (len(rows) - count[column]) / 2

    found = np.full(table.features, np.inf)
    for scores, share in ((trend, _TREND), (np.ones(len(row)), _PRESENCE), (rank - count[column] / 2, _SIZE)):
        mean, second, third = (total(scores**power) / len(rows) for power in (1, 2, 3))
        low, high = np.zeros((2, table.features))
        np.minimum.at(low, column, scores)
        np.maximum.at(high, column, scores)
        own = np.array([second - mean * mean, third - 3 * mean * second + 2 * mean**3, high - low])
        if len(target.owner):
            sums = np.column_stack([total(scores * line[row]) for line in target.scores.T])
            p_values = tail(sums, own[:, :, None] * shape(target.scores)[:, None], 1.0, len(rows))
            varies = own[0] > 1e-12 * second
            found = np.minimum(found, np.where(varies, (p_values / target.share).min(axis=1) / share, np.inf))
    return found
