"""Which point of a front to recommend."""

import numpy as np

from ..arrays import Floats
from .scored import SCORE, Scored
from .space import Memo

# Paired standard errors. At one, the usual rule, subsets were a sixth smaller and did worse on unseen rows.
MARGIN = 0.5
TRIFLE = 0.02  # Of one wrong row.


def recommend(front: Scored, memo: Memo) -> int:
    """The smallest subset that is not clearly worse than the best, once luck is allowed for."""
    space = memo.space
    # Once classes are separated, more features only push a score from tiny to tinier.
    score = front.scores[:, SCORE] + (0 if space.regression else TRIFLE / len(space.rows))
    allowance = luck(len(space.rows), space.candidates)[front.masks.sum(axis=1)]
    best = int(np.argmin(score + np.abs(score) * np.expm1(allowance)))
    standard = memo.parts(front.masks[best])
    for index in range(best):
        parts = memo.parts(front.masks[index])
        if len(parts) == len(standard) > 1:
            excess = parts - standard
            if excess.mean() <= MARGIN * excess.std(ddof=1) / np.sqrt(len(excess)):
                return index
    return best


def luck(rows: int, candidates: int) -> Floats:
    """For 0, 1, 2, ... genes: by how much the luckiest useless ones would lower the log of a score.

    The k-th luckiest of p gains about 2 ln(p / k) / rows, so the price is high for a few out of many and low for
    many out of a few. On a long table, every gene can afford a price that even the luckiest would seldom meet.
    """
    by_rank = 2.5 * np.log(candidates / np.arange(1, candidates + 1)) / rows
    floor = min(0.003, 2 * np.log(10 * candidates) / rows)
    return np.minimum(np.concatenate([[0], np.cumsum(np.maximum(by_rank, floor))]), 500)
