"""Lines about what would make an answer wrong: wild cells, and columns that add up to the target."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ...selection.arrays import Ints
from ...selection.data.cells import limits
from ...selection.data.table import Table
from ..text import counted, leak_line, listed, quoted
from .column_checks import WELL_FILLED
from .dataframes import label

_MOST_NAMED = 3
_MOST_TERMS, _CELLS = 6, 2**21


def wild_cells(table: Table, rows: Any, dates: Collection[str], overrule: str) -> list[str]:
    """`rows` are the numbers or labels that the user knows the rows by."""
    lines = []
    if table.kind.tamed and (found := _wild(table.target[:, None], [table.target_name], rows, ())):
        lines.append(
            f"Wild target: {found[0]}. The search draws it in to the rest, but the estimate counts the whole miss. "
            f"Correct it, or if it is real, {overrule}."
        )
    found = [
        line
        for columns, block in table.blocks(_suspects(table))
        if (numeric := table.arity[columns] == 0).any()
        for line in _wild(block[:, numeric], [table.names[c] for c in columns[numeric]], rows, dates)
    ]
    if found:
        more = f"; and {counted(len(found) - _MOST_NAMED, 'more column')}" if found[_MOST_NAMED:] else ""
        lines.append(
            f"Wild values count as missing: {'; '.join(found[:_MOST_NAMED])}{more}. If they are real, {overrule}."
        )
    return lines


def _suspects(table: Table) -> Ints:
    """All columns but the rare ones of a sparse table in which no value is ten times the one before."""
    if not table.sparse:
        return np.arange(table.features)
    column = np.repeat(np.arange(table.features), np.diff(table.values.indptr))
    sizes = np.abs(table.values.data)[np.lexsort((np.abs(table.values.data), column))]
    leaps = (sizes[5:] > 10 * sizes[4:-1]) & (column[5:] == column[:-5])
    return np.union1d(table.filled(WELL_FILLED), column[5:][leaps])


def _wild(block: np.ndarray, names: Sequence[str], rows: Any, dates: Collection[str]) -> list[str]:
    (low, high), _ = limits(block)
    wild, found = (block < low) | (block > high), []
    for column in np.flatnonzero(wild.any(axis=0)).tolist():
        first, *others = np.flatnonzero(wild[:, column])
        same = np.all(block[others, column] == block[first, column])
        more = (
            f" and {counted(len(others), 'more row')}"
            if same
            else f" and others in {counted(len(others), 'more row')}"
        )
        value = block[first, column]
        shown = np.datetime64(int(value // 1), "D") if names[column] in dates else label(value)
        found.append(f"{quoted(names[column])} has {shown} in row {rows[first]}{more if others else ''}")
    return found


def linear_leak(table: Table) -> list[str]:
    """Columns are taken one at a time, each for what it explains beyond those before, until nothing is left."""
    numeric = np.intersect1d(np.flatnonzero(table.arity == 0), table.filled(WELL_FILLED))
    if table.kind.nominal or table.rows < 30 or not numeric.size:
        return []
    part = table.take(np.arange(0, table.rows, -(-table.rows // max(200, _CELLS // len(numeric)))), numeric)
    with np.errstate(all="ignore"):
        values = np.where(np.isnan(part.values), 0, part.values)
        values, target = values - values.mean(axis=0), part.target - part.target.mean()
        values = np.nan_to_num(values / np.linalg.norm(values, axis=0))
    columns, rest, taken = values.copy(), target.copy(), list[int]()
    enough = 1e-6 * len(target) * min(np.quantile(target**2, 0.95), np.mean(target**2))
    while len(taken) < min(_MOST_TERMS, len(target) // 8) and rest @ rest > enough:
        lengths = np.maximum((values**2).sum(axis=0), 1e-12)
        taken.append(int(np.argmax((rest @ values) ** 2 / lengths)))
        direction = values[:, taken[-1]] / np.sqrt(lengths[taken[-1]])
        rest, values = rest - direction * (direction @ rest), values - np.outer(direction, direction @ values)
    if rest @ rest > enough or not taken:
        return []
    weights = np.linalg.lstsq(columns[:, taken], target, rcond=None)[0]
    names = [part.names[c] for c in sorted(np.array(taken)[weights**2 > enough])]
    return [leak_line(f"{listed(names)} together give", table.target_name, "exactly")] if names[1:] else []
