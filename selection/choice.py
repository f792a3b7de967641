"""Which point of a front to recommend."""

from typing import TYPE_CHECKING

import numpy as np

from .scored import Scored

if TYPE_CHECKING:
    from .arena import Memo


def recommend(front: Scored, memo: "Memo") -> int:
    """The smallest subset within one paired standard error of the best, which is the last."""
    best = memo.parts(front.masks[-1])
    for index in range(len(front) - 1):
        parts = memo.parts(front.masks[index])
        if len(parts) == len(best) > 1:
            excess = parts - best
            if excess.mean() <= excess.std(ddof=1) / np.sqrt(len(excess)):
                return index
    return len(front) - 1
