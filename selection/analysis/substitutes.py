"""Which features are substitutes for one another.

Two features are if they carry much the same information, and the searches tended to take one or the other
rather than both. A near copy of a recommended feature counts even if no search took it. All this describes
the answer and has no part in choosing it.
"""

from collections import Counter
from collections.abc import Sequence

import msgspec
import numpy as np

from ..arrays import Floats, Ints
from ..data.table import Table
from .base import Finished

LEAST_ASSOCIATION = 0.6
NEAR_COPY = 0.9
_MOST_FEATURES = 400
_MOST_ROWS = 2_000
_MOST_LEVELS = 12
_MOST_PAIRS = 40


class Substitute(msgspec.Struct, frozen=True):
    feature: str
    other: str
    association: float  # From 0, unrelated, to 1, each determines the other.
    # How many searches chose `feature` without `other`, `other` without `feature`, and both.
    only_feature: int
    only_other: int
    both: int


def substitutes(run: Finished) -> tuple[Substitute, ...]:
    return swapped_pairs(
        run.problem.table, [outcome.chosen for outcome in (run.whole, *run.folds)], run.searched
    )


def swapped_pairs(
    table: Table, subsets: Sequence[Sequence[int]], searched: Sequence[int] = ()
) -> tuple[Substitute, ...]:
    """`subsets` are the choices of a run's searches, the recommended one first. Near copies are sought among
    them and the `searched` features. The clearest pairs come first."""
    counts = Counter(feature for subset in subsets for feature in subset)
    candidates = dict.fromkeys([*(feature for feature, _ in counts.most_common()), *searched])
    columns = np.array(list(candidates)[:_MOST_FEATURES], dtype=np.int64)
    if len(columns) < 2 or not subsets:
        return ()
    chosen = np.array([np.isin(columns, subset) for subset in subsets], dtype=np.int64)
    both = chosen.T @ chosen
    only = chosen.sum(axis=0)[:, None] - both
    strength = associations(table, columns)
    swapped = (only > 0) & (only.T > 0) & (strength >= LEAST_ASSOCIATION)
    copied = (chosen[0][:, None] != chosen[0]) & (strength >= NEAR_COPY)
    pairs = np.argwhere(np.triu((swapped | copied) & (both < (only + only.T) / 2), 1)).tolist()
    clarity = strength * (np.sqrt((only + 0.5) * (only.T + 0.5)) - both / 2)
    pairs.sort(key=lambda pair: -clarity[*pair])
    return tuple(
        Substitute(
            table.names[columns[a]],
            table.names[columns[b]],
            round(float(strength[a, b]), 3),
            int(only[a, b]),
            int(only[b, a]),
            int(both[a, b]),
        )
        for a, b in pairs[:_MOST_PAIRS]
    )


def associations(table: Table, columns: Ints) -> Floats:
    """For each pair: Spearman's correlation without its sign, the correlation ratio of ranks, or Cramér's V.

    They are one formula, once each feature is an orthonormal basis of what it can say about a row.
    """
    part = table.take(np.linspace(0, table.rows - 1, min(table.rows, _MOST_ROWS)).astype(np.int64), columns)
    bases = [_basis(part.values[:, c], bool(part.arity[c])) for c in range(part.features)]
    widths = np.array([basis.shape[1] for basis in bases])
    owner = np.repeat(np.eye(len(bases)), widths, axis=0)
    whole = np.hstack(bases)
    shared = owner.T @ (whole.T @ whole) ** 2 @ owner
    return np.sqrt(np.minimum(shared / np.maximum(np.minimum.outer(widths, widths), 1), 1))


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
