"""What a model says of some rows, whoever ran it."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..records import Appraisal
from .blend import Blend


class Predicted(NamedTuple):
    values: np.ndarray  # Each row's number, or the index of its class.
    probabilities: Floats | None = None  # Rows x classes, or x the times to which they may survive.

    def only(self, rows: Ints) -> "Predicted":
        return Predicted(self.values[rows], None if self.probabilities is None else self.probabilities[rows])


def predicted_by(model: Blend, values: Floats) -> Predicted:
    outputs = model.outputs(values)
    return Predicted(model.predictions(outputs), outputs if model.schema.classes else None)


class LeftOut(NamedTuple):
    """The outer folds' test rows, end to end."""

    rows: Ints
    folds: Ints  # Counting from 1.
    predicted: Predicted

    def once(self) -> "LeftOut":
        """In the table's order, with the first prediction of a row that several folds left out."""
        return self.only(np.unique(self.rows, return_index=True)[1])

    def only(self, places: Ints) -> "LeftOut":
        return LeftOut(self.rows[places], self.folds[places], self.predicted.only(places))


def packed(values: np.ndarray, kind: str) -> bytes:
    """As an appraisal holds its arrays."""
    return zlib.compress(values.astype(kind).tobytes(), 1)


def unpacked(data: bytes, kind: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(data), kind)


def packed_rows(rows: Ints) -> bytes:
    return packed(np.diff(rows, prepend=0), "<i4")


def left_out(folds: Sequence[Appraisal], classes: int) -> LeftOut | None:
    """Without the rows on which a learner failed. None if that leaves none, or the folds did not keep theirs."""
    if not folds or not all(fold.rows for fold in folds):
        return None

    rows = [unpacked(fold.rows, "<i4").cumsum() for fold in folds]
    values = np.concatenate([unpacked(fold.selected.predictions, "<f8") for fold in folds])
    made, shares = np.flatnonzero(np.isfinite(values)), None
    if not len(made):
        return None
    if classes:
        values = np.nan_to_num(values).astype(np.int64)
        shares = np.concatenate([unpacked(fold.evidence, "<f4") for fold in folds]).reshape(-1, classes)
        # A user's estimator may have given margins in their place.
        sound = shares[made].min() >= 0 and np.allclose(shares[made].sum(axis=1), 1, atol=1e-3)
        shares = shares / np.maximum(shares.sum(axis=1, keepdims=True, dtype=float), 0.5) if sound else None
    numbers = np.repeat([fold.search for fold in folds], list(map(len, rows)))
    return LeftOut(np.concatenate(rows), numbers, Predicted(values, shares)).only(made)
