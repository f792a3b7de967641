"""Which of the tested rows a model was trained on."""

import math

import msgspec
import numpy as np

from ...selection.arrays import Ints, Masks
from ...selection.model.reference import Reference

_SURE = 3.0  # Standard errors.
_TELLING = 0.01  # If fewer of the training rows equal another, a row that equals one is taken to be that row.
_MOST_NAMED = 1_000


class Overlap(msgspec.Struct, frozen=True):
    rows: int = 0  # Beyond those that chance explains.
    exact: bool = True  # If not, it was estimated from an exported model's sketch.
    places: tuple[int, ...] = ()  # The first of them, by their rows in the file, if they can be told.
    left_out: bool = False  # Whether the figures are of the other rows.

    @property
    def flatters(self) -> bool:
        return bool(self.rows) and not self.left_out


def matched(keys: Ints, training: Ints, twins: float, places: Ints, fewest: int) -> tuple[Overlap, Masks]:
    """With the rows to leave out, which is none if fewer than `fewest` would remain."""
    seen = np.isin(keys, training)
    count, by_chance, none = int(seen.sum()), twins * len(keys), np.zeros(len(keys), bool)
    if count <= by_chance + _SURE * math.sqrt(by_chance * (1 - twins) * (1 + len(keys) / len(training))):
        return Overlap(), none
    if twins > _TELLING:
        return Overlap(round((count - by_chance) / (1 - twins)), exact=False), none
    leaves = len(keys) - count >= fewest
    return Overlap(count, True, tuple(places[seen][:_MOST_NAMED].tolist()), leaves), seen if leaves else none


def estimated(keys: Ints, reference: Reference) -> Overlap:
    distinct = np.unique(keys)
    found, error = reference.overlap(distinct)
    by_chance = reference.twins * len(distinct)
    if found <= by_chance + _SURE * math.sqrt(error**2 + by_chance) or reference.twins == 1:
        return Overlap(exact=False)
    return Overlap(min(len(keys), round((found - by_chance) / (1 - reference.twins))), exact=False)
