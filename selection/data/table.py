"""A table as the kernels read it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..targets import kind_of
from ..targets.base import Kind, Likelihood
from .columns import Columns

_BLOCK_CELLS = 2**20


@dataclass(frozen=True, eq=False)
class Table:
    """Features and a target, all as numbers. Every row has a target, and no value is infinite."""

    # Rows x features. A nominal value is its index in `categories`, and a missing one is NaN. What `take` returns is
    # a C-ordered array of float64. A large table may hold any array of numbers, Columns, or a SciPy CSC matrix.
    values: Any
    names: tuple[str, ...]
    # The declared values of each nominal feature, and None for a numeric one.
    categories: tuple[tuple[str, ...] | None, ...]
    # Its type tells its kind: int64 indices into `classes` or, where those are empty, float64 values or pairs of them.
    target: Any
    classes: tuple[str, ...]
    target_name: str = "target"
    # Rows with the same number are never on both sides of a split.
    groups: Ints | None = None
    # How much each row counts, above 0. Without them, all count alike.
    weights: Floats | None = None
    weights_name: str | None = None
    copies: bool = False  # Whether each group is one row and its copies.
    partner_name: str | None = None  # The column of events or exposures that completes the target.
    event: str | None = None  # The value of that column which stands for the event.

    @property
    def rows(self) -> int:
        return len(self.target)

    @property
    def features(self) -> int:
        return len(self.names)

    @property
    def kind(self) -> Kind:
        return kind_of(self.target)

    def likelihood(self, rows: Ints | slice = slice(None)) -> Likelihood:
        return self.kind.likelihood(self.target[rows], self.row_weights(rows))

    def plain(self) -> "Table":
        """With one class or number for a target, where it has a pair."""
        return replace(self, target=self.kind.plain(self.target)) if self.kind.partner else self

    def row_weights(self, rows: Ints | slice = slice(None)) -> Floats:
        """Those of some rows, scaled to a mean of 1: copies of a row add to its say, but not to the evidence."""
        if self.weights is None:
            return np.ones(len(self.target[rows]))
        return self.weights[rows] / self.weights[rows].mean()

    def test_weights(self) -> Floats:
        """How much each row counts in the estimate. New rows will not come in copies, so those count once together."""
        if not self.copies or self.groups is None:
            return self.row_weights()
        return self.row_weights() / np.bincount(self.groups)[self.groups]

    @cached_property
    def arity(self) -> Ints:
        """The number of declared values of each feature: 0 for a numeric one, else at least 1."""
        return np.array([0 if c is None else max(len(c), 1) for c in self.categories], dtype=np.int64)

    @cached_property
    def sha256(self) -> str:
        """Of the table's content, whatever file it came from."""
        digest = hashlib.sha256(repr((self.names, self.categories, self.classes)).encode())
        if self.sparse:
            for part, kind in (
                (self.values.indptr, "<i8"),
                (self.values.indices, "<i8"),
                (self.values.data, "<f8"),
            ):
                digest.update(np.nan_to_num(part.astype(kind), nan=np.inf).tobytes())
        for _, block in () if self.sparse else self.blocks():
            gaps = np.isnan(block)
            digest.update((np.where(gaps, np.inf, block) if gaps.any() else block).T.ravel().data)
        digest.update(self.target.tobytes() + (b"" if self.weights is None else self.weights.tobytes()))
        return digest.hexdigest()

    @property
    def sparse(self) -> bool:
        return hasattr(self.values, "nnz")

    def filled(self, share: float) -> Ints:
        """The features in which at least that share of the cells is stored. Only a sparse table leaves any out."""
        if not self.sparse:
            return np.arange(self.features)
        return np.flatnonzero(np.diff(self.values.indptr) >= share * self.rows)

    def take(self, rows: Ints | None = None, columns: Ints | None = None, order: str = "C") -> "Table":
        """A dense table of some rows and columns, with every declared value and class kept.

        Learners need C's order. Fortran's saves two transpositions where the work goes column by column.
        """
        part = self.narrowed(columns, rows)
        values = _dense(part.values, order)
        return replace(part, values=values.copy("K") if values is self.values else values)

    def narrowed(self, columns: Ints | None = None, rows: Ints | None = None) -> "Table":
        """Some columns and rows, held as this table's are."""
        some, places = (
            slice(None) if rows is None else rows,
            [] if columns is None else np.asarray(columns).tolist(),
        )
        return replace(
            self,
            values=self._part(some, columns),
            names=self.names if columns is None else tuple(map(self.names.__getitem__, places)),
            categories=self.categories
            if columns is None
            else tuple(map(self.categories.__getitem__, places)),
            target=self.target[some].copy(),
            groups=None if self.groups is None else self.groups[some],
            weights=None if self.weights is None else self.weights[some],
        )

    def blocks(self, columns: Ints | None = None) -> Iterator[tuple[Ints, Floats]]:
        """A few of the columns at a time, and all their values, as float64 in Fortran's order."""
        columns = np.arange(self.features) if columns is None else columns
        by_rows = isinstance(self.values, np.ndarray) and self.values.flags.c_contiguous
        step = max(8 if by_rows else 1, _BLOCK_CELLS // max(self.rows, 1))
        for some in (columns[start : start + step] for start in range(0, len(columns), step)):
            yield some, _dense(self._part(slice(None), some), "F")

    def _part(self, rows: Ints | slice, columns: Ints | None) -> Any:
        values = self.values
        if isinstance(values, Columns):
            return values[rows, np.arange(self.features) if columns is None else columns]
        if columns is None:
            return values if isinstance(rows, slice) else values[rows]
        if self.sparse or (isinstance(rows, slice) and values.flags.f_contiguous):
            return values[:, columns][rows]
        return values[np.ix_(np.arange(self.rows)[rows], columns)]


def _dense(values: Any, order: Any) -> Floats:
    return np.asarray(
        values if isinstance(values, np.ndarray) else values.toarray(order=order), np.float64, order
    )
