"""A filter's verdict on a whole table, of any size, for `skerry rank`."""

from typing import Any

import numpy as np

from ..data.folds import as_copies, sample
from ..data.table import Table
from ..errors import InputError
from ..filters import FILTERS
from ..filters.base import Verdict, with_classes
from ..randomness import stream
from .definition import check_table

JOINT_ROWS = 5_000  # A filter that looks at features jointly compares all pairs of rows, or of features.
_JOINT_CELLS = 100_000_000
_MOST_COPIES = 1_000_000
_BLOCK_CELLS = 2_000_000


def verdict_on(
    table: Table, name: str, most_rows: int | None = None, seed: int = 0, **options: Any
) -> tuple[Verdict, int]:
    """The verdict, and the number of rows behind it: all of them, or a stratified sample.

    The `options` are for a filter that tests.
    """
    check_table(table)
    kind = FILTERS[name]
    table = table if kind.tests else with_classes(table)
    most = most_rows or (table.rows if kind.univariate or kind.tests else JOINT_ROWS)
    rows = sample(table, np.arange(table.rows), most, stream(seed, "filter rows"))
    if kind.tests:
        return kind.load()(table, rows, **options), len(rows)
    used, rows = len(rows), as_copies(table, rows, _MOST_COPIES if kind.univariate else most)
    cells = len(rows) * table.features
    if not kind.univariate:
        if cells > _JOINT_CELLS:
            raise InputError(
                f"{name} takes at most {_JOINT_CELLS:,} cells, and {len(rows):,} rows of {table.features:,} "
                "features are more. Lower --rows, or use info-gain."
            )
        return kind.apply(table.take(rows)), used
    blocks = np.array_split(np.arange(table.features), min(table.features, -(-cells // _BLOCK_CELLS)))
    return Verdict(np.concatenate([kind.apply(table.take(rows, b)).scores for b in blocks])), used
