"""Subsets with their scores, as arrays, and the fronts among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, Masks
from ..records import FAILED, Point

SCORE, LOSS, SIZE = range(3)


def pack(masks: Masks) -> bytes:
    return np.packbits(masks, axis=-1).tobytes()


def unpack(data: bytes, genes: int) -> Masks:
    """Subsets x genes."""
    packed = np.frombuffer(data, np.uint8).reshape(-1, (genes + 7) // 8)
    return np.unpackbits(packed, axis=1, count=genes).view(np.bool_)


@dataclass(frozen=True, eq=False)
class Scored:
    masks: Masks  # Subsets x genes.
    scores: Floats  # Subsets x (SCORE, LOSS, SIZE).

    @classmethod
    def from_bytes(cls, subsets: bytes, scores: bytes, genes: int) -> "Scored":
        return cls(unpack(subsets, genes), np.frombuffer(scores, "<f8").reshape(-1, 3).copy())

    @classmethod
    def from_points(cls, points: Sequence[Point], genes: int) -> "Scored":
        scores = np.array([(p.score, p.loss, p.size) for p in points]).reshape(-1, 3)
        return cls(unpack(b"".join(p.subset for p in points), genes), scores)

    @classmethod
    def joined(cls, parts: Sequence["Scored"]) -> "Scored":
        return cls(np.concatenate([p.masks for p in parts]), np.concatenate([p.scores for p in parts]))

    def points(self) -> tuple[Point, ...]:
        packed = np.packbits(self.masks, axis=1)
        return tuple(
            Point(subset=subset.tobytes(), score=score, loss=loss, size=size)
            for subset, (score, loss, size) in zip(packed, self.scores.tolist(), strict=True)
        )

    def __len__(self) -> int:
        return len(self.masks)

    def __getitem__(self, which: Any) -> "Scored":
        return Scored(self.masks[which], self.scores[which])

    def __add__(self, other: "Scored") -> "Scored":
        return Scored.joined([self, other])

    def front(self) -> "Scored":
        """Those not dominated in score and size, smallest first. Of a tie, the first with the fewest genes."""
        return self[front_of(self.scores, self.masks.sum(axis=1))]


def front_of(scores: Floats, genes: Ints) -> Ints:
    order = np.lexsort((genes, scores[:, SCORE], scores[:, SIZE]))
    ordered = scores[order, SCORE]
    return order[ordered < np.minimum.accumulate(np.concatenate([[FAILED], ordered]))[:-1]]
