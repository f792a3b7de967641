"""Which point of a front to recommend."""

from typing import TYPE_CHECKING

import numpy as np

from .scored import Scored

if TYPE_CHECKING:
    from .arena import Memo

# At one standard error, the usual rule, subsets were a sixth smaller and did worse on unseen rows.
MARGIN = 0.5


def recommend(front: Scored, memo: "Memo") -> int:
    """The smallest subset within MARGIN paired standard errors of the best, which is the last."""
    best = memo.parts(front.masks[-1])
    for index in range(len(front) - 1):
        parts = memo.parts(front.masks[index])
        if len(parts) == len(best) > 1:
            excess = parts - best
            if excess.mean() <= MARGIN * excess.std(ddof=1) / np.sqrt(len(excess)):
                return index
    return len(front) - 1
