"""From each feature's tests, alone and with its best partner, to its q-value."""

from collections.abc import Iterator

import numpy as np

from ...arrays import Floats, Ints
from ...data.folds import sample
from ...data.table import Table
from ...numerics.panels import product
from ...randomness import stream
from ..base import FDR, Verdict
from . import directions
from .chance import Chance
from .pairs import LEVEL, pair_scores, pairs
from .sparse import of_stored_cells

# Of a feature's chance of a false find: the shares of its best partner, and of sets. The rest goes to its tests alone.
_PAIR_SHARE, _SET_SHARE = 0.1, LEVEL / FDR
_LEAST = 1e-300
_BLOCK_CELLS = 2**18
_PAIR_ROWS, _FEWEST_PAIR_ROWS = 5_000, 100  # On fewer rows no pair could pass.
_PAIR_CELLS = 4_000_000
_PAIR_TARGETS = 3
_FULL_ENOUGH = 0.05  # The share of a sparse column's cells that must be stored for it to be part of a pair.
_RETESTED = 40_000_000  # Cells of a sparse table's best columns.
_PAIR_PRODUCTS = 400_000_000  # Rows x features x partners.
_MOST_PAIRS = 1_000_000


def related(
    table: Table,
    rows: Ints | None = None,
    in_time_order: bool = False,
    fdr: float = FDR,
    sets: bool = True,
    partners: bool = True,
) -> Verdict:
    """A feature's score is -log10 of its p-value. Its q-value is the least expected share of false finds at which it
    is found, after Benjamini and Hochberg. With `sets`, a member of one has at most that set's corrected p-value.
    Without `partners`, no feature is tested in a pair, and the tests alone keep their share."""
    rows = np.arange(table.rows) if rows is None else rows
    alone = _alone(table, rows, in_time_order)
    if table.features > 1 and len(rows) >= _FEWEST_PAIR_ROWS:
        paired = _paired(table, rows, in_time_order, alone) if partners else np.inf
        alone = np.minimum(alone / (1 - _PAIR_SHARE - _SET_SHARE), paired / _PAIR_SHARE)
    order = np.argsort(-alone, kind="stable")
    found = np.empty(table.features)
    found[order] = np.minimum.accumulate(alone[order] * table.features / np.arange(table.features, 0, -1))
    for feature, p_value in (pairs(table, rows, in_time_order).members() if sets else {}).items():
        found[feature] = min(found[feature], p_value)
        alone[feature] = min(alone[feature], p_value / table.features)
    # Rounded, since libraries differ in the last digits of a tail.
    q_values = np.array([float(f"{q:.3g}") for q in np.clip(found, _LEAST, 1)])
    scores = np.round(0 - np.log10(np.clip(alone, _LEAST, 1)), 4)
    return Verdict(scores, tuple(np.flatnonzero(q_values <= fdr).tolist()), q_values)


def _alone(table: Table, rows: Ints, in_time_order: bool) -> Floats:
    bare, found = table.take(rows, np.arange(0)), np.full(table.features, np.inf)
    chance, target = Chance(bare, in_time_order), directions.of_target(bare)
    if not len(target.owner):
        return found
    columns = np.arange(table.features)
    if table.sparse:
        # What the stored cells say is final, unless rows are tied together or the feature is nominal.
        quick, columns = of_stored_cells(table, rows), np.flatnonzero(table.arity)
        if chance.plain and not in_time_order:
            found = quick
        else:
            best = np.argsort(quick, kind="stable")[: _RETESTED // len(rows)]
            columns = np.union1d(best[quick[best] < 1], columns)
        found[columns] = np.inf
    for block in _blocks(columns, len(rows)):
        own = directions.of_features(table.take(rows, block, "F"), target.scores[:, 0], chance.units % 2)
        p_values = chance.of_all(own.scores, target.scores) / np.outer(own.share, target.share)
        np.minimum.at(found, block[own.owner], p_values.min(axis=1))
    return found


def _paired(table: Table, rows: Ints, in_time_order: bool, alone: Floats) -> Floats:
    """Each score's best partner is found by a plain product, then tested at the price of all it could have had."""
    most = min(_PAIR_ROWS, max(1_000, _PAIR_CELLS // table.features))
    rows = sample(table, rows, most, stream(0, "pair rows"))
    able, found = table.filled(_FULL_ENOUGH), np.full(table.features, np.inf)
    columns = np.sort(able[np.argsort(alone[able], kind="stable")[: 3 * _PAIR_CELLS // len(rows)]])
    if len(columns) < 2:
        return found
    part = table.take(rows, columns, "F")
    chance, targets = Chance(part, in_time_order), directions.of_target(part).scores[:, :_PAIR_TARGETS]
    partners = _partners(part, alone[columns])
    theirs = directions.for_pairs(part.narrowed(partners))
    if not len(theirs.owner):
        return found
    tried = len(theirs.owner) * table.features / len(partners) * targets.shape[1]
    for block in _blocks(np.arange(part.features), len(rows)):
        own = directions.for_pairs(part.narrowed(block))
        itself = block[own.owner][:, None] == partners[theirs.owner]
        for target in targets.T[:, :, None]:
            sums = np.abs(product(own.scores * (target * chance.weights), theirs.scores))
            best = np.where(itself, -1, sums).argmax(axis=1)
            partner = theirs.scores[:, best]
            # An unrelated feature may be independent of its partner, or the two of them of the target.
            p_values = np.maximum(
                chance.of_each(own.scores, partner * target), chance.of_each(own.scores * partner, target)
            )
            price = tried * np.bincount(own.owner)[own.owner]
            np.minimum.at(found, columns[block[own.owner]], np.where(itself.all(axis=1), 1, p_values) * price)
    return found


def _partners(table: Table, alone: Floats) -> Ints:
    """All features or, of too many, those that do best alone and those that the quick filter of pairs favours."""
    most = max(8, min(_PAIR_PRODUCTS // table.rows, _MOST_PAIRS) // table.features)
    if table.features <= most:
        return np.arange(table.features)
    orders = np.argsort([alone, -pair_scores(table)], kind="stable")
    return np.unique(orders[:, : most // 2])


def _blocks(columns: Ints, rows: int) -> Iterator[Ints]:
    step = max(1, _BLOCK_CELLS // rows)
    return (columns[start : start + step] for start in range(0, len(columns), step))
