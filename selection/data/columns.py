"""The values of a large table, column by column and each in its own type."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Floats, Ints


class Columns:
    """The arrays may be a DataFrame's own, or parts of a mapped file. None is ever written to."""

    def __init__(self, arrays: Sequence[np.ndarray], rows: int):
        self.arrays, self.shape = tuple(arrays), (rows, len(arrays))

    def __getitem__(self, index: tuple[Any, Ints]) -> "Columns":
        """Some rows, or a slice of them, of some columns."""
        rows, columns = index
        count = len(range(self.shape[0])[rows]) if isinstance(rows, slice) else len(rows)
        return Columns([self.arrays[column][rows] for column in columns], count)

    def toarray(self, order: Any = "C") -> Floats:
        values = np.empty(self.shape[::-1])
        for line, array in zip(values, self.arrays, strict=True):
            line[:] = array
        return np.asarray(values.T, order=order)
