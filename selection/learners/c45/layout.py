"""The arrays that C4.5's kernels share. No kernel allocates: when space runs out, it stops and is given more."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np

from ....kernel_cache import kept
from ...arrays import Floats, Ints
from ...data.table import Table

EPSILON = 1e-6  # Weka's tolerance in comparisons.
LEAF = -1
_CACHED_TESTS = 2**20  # 32 MiB.

_Function = TypeVar("_Function", bound=Callable[..., Any])


def uncounted(function: _Function, **options: Any) -> _Function:
    """Compile without reference counts, since threads would fight over those of the shared arrays."""
    options |= {"_nrt": False, "error_model": "numpy"}
    return cast(_Function, numba.njit(**options)(function))


def entry(function: _Function) -> _Function:
    """A kernel that Python calls."""
    return cast(_Function, kept(uncounted(function, nogil=True)))


def step(function: _Function) -> _Function:
    """Part of a kernel, never called from Python."""
    return uncounted(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


NODE = np.dtype(
    [
        ("feature", "i8"),  # Or LEAF.
        ("threshold", "f8"),
        ("first", "i8"),  # Its children are the `branches` nodes from here.
        ("branches", "i8"),
        ("parent", "i8"),
        ("share", "f8"),  # Of the parent's rows whose value is known.
        ("weight", "f8"),
        ("errors", "f8"),  # As a leaf.
        ("grown_errors", "f8"),  # Of the leaves below it before any pruning; negative until that is known.
        ("estimate", "f8"),  # The pessimistic errors of the leaves below it.
        ("size", "i8"),
        ("path", "u8"),  # A hash of the split and of the tests above it, which together fix its rows.
        ("fresh", "?"),  # No test has been sought for it yet.
        ("mixed", "?"),  # Some of its rows lack the value that it tests.
        # The state of a walk is kept in the nodes, so that no depth of tree can overflow a stack.
        ("cursor", "i8"),  # The next branch to visit.
        ("start", "i8"),  # Its rows are Workspace.rows[start:end], ...
        ("end", "i8"),
        ("unknown", "i8"),  # ... those without a value from here on, ...
        ("free", "i8"),  # ... and nothing from here on is in use.
        ("dealt_start", "i8"),  # Where its parent dealt it rows, and their share of the known weight.
        ("dealt_end", "i8"),
        ("dealt_share", "f8"),
    ],
    align=True,
)
# A feature's best test at a node. The gain is negative if it has no valid test.
TEST = np.dtype([("path", "u8"), ("gain", "f8"), ("ratio", "f8"), ("threshold", "f8")])


class Columns(NamedTuple):
    """A table, sorted once for all splits and subsets. Features come first, as a scan reads one at a time."""

    values: Floats
    order: Ints  # The rows by rising value, missing ones last.
    rank: Ints  # Each row's place in that order.
    arity: Ints
    target: Ints
    bits: Floats  # n log n for every count of rows.


class Workspace(NamedTuple):
    """What one thread writes to."""

    nodes: Any
    counts: Floats  # Nodes x classes.
    rows: Ints  # With `weights`, a stack of the rows of the nodes being visited.
    weights: Floats
    cache: Any  # TESTs. A newer one overwrites whatever is in its slot.
    features: Ints  # Those of the subset.
    trained: Ints  # Whether each row is a training row.
    line: Ints  # A node's rows in some order.
    notes: Ints
    row_weights: Floats
    terms: Floats
    bitmap: Ints
    cells: Floats  # Values x (classes, total), flat; zero between uses.
    sides: Floats  # 4 x classes.
    tallies: Ints  # 2 x classes.


def columns_of(table: Table) -> Columns:
    values = np.array(table.values.T, dtype=np.float64, order="C")
    order, rank = np.empty(values.shape, np.uint32), np.empty(values.shape, np.uint32)
    places = np.arange(table.rows, dtype=np.uint32)
    for f in np.flatnonzero(table.arity == 0):
        order[f] = ascending = values[f].argsort(kind="stable")
        rank[f, ascending] = places
    counts = np.arange(table.rows + 2, dtype=np.float64)
    bits = counts * np.log2(np.maximum(counts, 1))
    return Columns(values, order, rank, table.arity, table.target.astype(np.uint32), bits)


def workspace_for(columns: Columns, classes: int, splits: int) -> Workspace:
    features, rows = columns.values.shape
    # The tests of one node lie side by side, so they never overwrite one another.
    slots = max(2 * features, min(_CACHED_TESTS, 8 * features * rows * splits))
    return Workspace(
        nodes=np.zeros(256, NODE),
        counts=np.zeros((256, classes)),
        rows=np.zeros(4 * rows, np.uint32),
        weights=np.zeros(4 * rows),
        cache=np.zeros(1 << (slots - 1).bit_length(), TEST),
        features=np.zeros(features, np.int64),
        trained=np.zeros(rows, bool),
        line=np.zeros(rows + 1, np.uint32),
        notes=np.zeros(rows + 1, np.uint32),
        row_weights=np.zeros(rows),
        terms=np.zeros(4 * rows),
        bitmap=np.zeros(rows // 64 + 1, np.uint64),
        cells=np.zeros(columns.arity.max(initial=1) * (classes + 1)),
        sides=np.zeros((4, classes)),
        tallies=np.zeros((2, classes), np.uint32),
    )


# Why a tree could not be finished.
NO_NODES, NO_ROWS = -1, -2


def enlarged(space: Workspace, lack: int) -> Workspace:
    fields = ("nodes", "counts") if lack == NO_NODES else ("rows", "weights")
    return space._replace(**{name: np.concatenate([getattr(space, name)] * 2) for name in fields})
