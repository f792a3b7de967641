"""How much two features say of each other."""

import numpy as np

from ..arrays import Floats, Ints
from .table import Table

_MOST_ROWS = 1_000
_MOST_LEVELS = 12


def associations(table: Table, rows: Ints | None = None, columns: Ints | None = None) -> Floats:
    """For each pair: Spearman's correlation without its sign, the correlation ratio of ranks, or Cramér's V.

    They are one formula, once each feature is an orthonormal basis of what it can say about a row.
    """
    rows = np.arange(table.rows) if rows is None else rows
    part = table.take(rows[:: -(-len(rows) // _MOST_ROWS)], columns)
    bases = [_basis(part.values[:, c], bool(part.arity[c])) for c in range(part.features)]
    widths = np.array([basis.shape[1] for basis in bases])
    owner = np.repeat(np.eye(len(bases)), widths, axis=0)
    whole = np.hstack(bases)
    shared = owner.T @ (whole.T @ whole) ** 2 @ owner
    # Rounded, since the last digits of such products differ between machines.
    return np.sqrt(np.minimum(shared / np.maximum(np.minimum.outer(widths, widths), 1), 1)).round(3)


def _basis(values: Floats, nominal: bool) -> Floats:
    """Rows x directions. A missing number counts as the middle rank, and a missing category as one more."""
    known = ~np.isnan(values)
    _, place, counts = np.unique(np.where(known, values, np.inf), return_inverse=True, return_counts=True)
    if nominal:
        raw = (place[:, None] == np.argsort(-counts, kind="stable")[:_MOST_LEVELS]).astype(float)
    else:
        raw = np.where(known, (np.cumsum(counts) - counts / 2)[place], known.sum() / 2)[:, None]
    directions, sizes, _ = np.linalg.svd(raw - raw.mean(axis=0), full_matrices=False)
    return directions[:, sizes > 1e-6]
