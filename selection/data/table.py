"""A table as the kernels read it."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Table:
    """Features and a target, all as numbers. Every row has a target, and no value is infinite."""

    # Rows x features, float64. A nominal value is its index in `categories`, and a missing one is NaN.
    # A whole table may hold a SciPy CSC matrix; what `take` returns is always a C-ordered array.
    values: Any
    names: tuple[str, ...]
    # The declared values of each nominal feature, and None for a numeric one.
    categories: tuple[tuple[str, ...] | None, ...]
    # int64 indices into `classes`, or float64 values when `classes` is empty, which means regression.
    target: Any
    classes: tuple[str, ...]
    target_name: str = "target"
    # Rows with the same number are never on both sides of a split.
    groups: Ints | None = None
    # How much each row counts, above 0. Without them, all count alike.
    weights: Floats | None = None
    weights_name: str | None = None

    @property
    def rows(self) -> int:
        return len(self.target)

    @property
    def features(self) -> int:
        return len(self.names)

    @property
    def regression(self) -> bool:
        return not self.classes

    def row_weights(self, rows: Ints | slice = slice(None)) -> Floats:
        """Those of some rows, scaled to a mean of 1: copies of a row add to its say, but not to the evidence."""
        if self.weights is None:
            return np.ones(len(self.target[rows]))
        return self.weights[rows] / self.weights[rows].mean()

    @cached_property
    def arity(self) -> Ints:
        """The number of declared values of each feature: 0 for a numeric one, else at least 1."""
        return np.array([0 if c is None else max(len(c), 1) for c in self.categories], dtype=np.int64)

    @cached_property
    def sha256(self) -> str:
        """Of the table's content, whatever file it came from."""
        digest = hashlib.sha256(repr((self.names, self.categories, self.classes)).encode())
        step = max(1, 2**20 // self.rows)
        for start in range(0, self.features, step):
            block = self.take(columns=np.arange(start, min(start + step, self.features))).values
            digest.update(np.nan_to_num(block, nan=np.inf).T.tobytes())
        digest.update(self.target.tobytes() + (b"" if self.weights is None else self.weights.tobytes()))
        return digest.hexdigest()

    def take(self, rows: Ints | None = None, columns: Ints | None = None) -> "Table":
        """A dense table of some rows and columns, with every declared value and class kept."""
        rows = np.arange(self.rows) if rows is None else rows
        columns = np.arange(self.features) if columns is None else columns
        return replace(
            self,
            values=self._block(rows, columns),
            names=tuple(self.names[c] for c in columns),
            categories=tuple(self.categories[c] for c in columns),
            target=self.target[rows],
            groups=None if self.groups is None else self.groups[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def narrowed(self, columns: Ints) -> "Table":
        """A copy of some columns, which stays sparse if the table is."""
        return replace(
            self,
            values=self.values.take(columns, axis=1)
            if isinstance(self.values, np.ndarray)
            else self.values[:, columns],
            names=tuple(self.names[c] for c in columns),
            categories=tuple(self.categories[c] for c in columns),
        )

    def _block(self, rows: Ints, columns: Ints) -> Floats:
        if isinstance(self.values, np.ndarray):
            return np.ascontiguousarray(self.values[np.ix_(rows, columns)], dtype=np.float64)
        return np.ascontiguousarray(self.values[:, columns][rows].toarray(), dtype=np.float64)
