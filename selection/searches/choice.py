"""Which point of a front to recommend."""

import math

import numpy as np

from ..arrays import Floats
from ..records import Path, Step
from .scored import SCORE, Scored
from .space import Memo, SearchSpace

# Paired standard errors. At one, the usual rule, subsets were a sixth smaller and did worse on unseen rows.
MARGIN = 0.5
TRIFLE = 0.02  # Of one wrong row.
CLEAR = 2.0  # Paired standard errors by which one subset is clearly worse than another.
# Twice the features must gain this share of what is at stake and, for classes, so many rows more.
DOUBLING, DOUBLING_ROWS = 0.025, 0.25
# On few rows small gains are mostly noise, so the whole table's features must also gain this share together.
DOUBT, FEW_ROWS = 0.33, 500
NEGLIGIBLE = 0.01  # Of the stake, however clear it is.


def recommend(front: Scored, memo: Memo) -> int:
    """The smallest subset that is not clearly worse than the best, once luck is allowed for."""
    space = memo.space
    # Once classes are separated, more features only push a score from tiny to tinier.
    score = front.scores[:, SCORE] + (0 if space.regression else TRIFLE / len(space.rows))
    allowance = luck(len(space.rows), space.candidates)[front.masks.sum(axis=1)]
    best = int(np.argmin(score + np.abs(score) * np.expm1(allowance)))
    standard, margin = memo.parts(front.masks[best]), CLEAR if space.priced else MARGIN
    return next((i for i in range(best) if within(memo.parts(front.masks[i]), standard, margin)), best)


def within(parts: Floats, standard: Floats, errors: float) -> bool:
    """Whether one score exceeds another by at most so many paired standard errors."""
    return len(parts) == len(standard) > 1 and (parts - standard).mean() <= errors * paired_error(
        parts, standard
    )


def paired_error(parts: Floats, standard: Floats) -> float:
    if not len(parts) == len(standard) > 1:
        return 0.0
    return float((parts - standard).std(ddof=1) / np.sqrt(len(parts)))


def worth(scores: Floats, sizes: Floats, stake: float, space: SearchSpace, doubt: float = DOUBT) -> Floats:
    """Scores that are free of optimism, with a charge for each doubling of the features. The lowest is the choice."""
    price = DOUBLING * stake + (0 if space.regression else DOUBLING_ROWS / space.effective_rows)
    doubt *= stake * shortness(space) / space.table_features
    return scores + price * np.array([math.log2(size) for size in sizes]) + doubt * sizes


def shortness(space: SearchSpace) -> float:
    """From 1 on a handful of rows to 0 on very many."""
    return 1 / (1 + (len(space.rows) / FEW_ROWS) ** 2)


def choose(scores: Floats, sizes: Floats, path: Path, space: SearchSpace) -> int:
    """Among subsets whose scores are free of optimism. It is never clearly worse than all features.

    With costs, it is the cheapest that is not clearly worse than the best.
    """
    whole = path.steps[-1]
    standard = scores.min() if space.priced else max(whole.score + whole.optimism, scores.min())
    sound = scores <= standard + margins_at(sizes, path, space)
    return int(
        np.argmin(np.where(sound, sizes if space.priced else worth(scores, sizes, path.stake, space), np.inf))
    )


def choice_along(path: Path, space: SearchSpace) -> tuple[Step, float]:
    """The step to choose, and the best score of any, free of optimism and within the caps."""
    steps = [step for step in path.steps if space.allows(step.features)] or [path.steps[0]]
    scores = np.array([step.score + step.optimism for step in steps])
    sizes = np.array([space.size(step.features) for step in steps])
    return steps[choose(scores, sizes, path, space)], float(scores.min())


def margins_at(sizes: Floats, path: Path, space: SearchSpace) -> Floats:
    known = np.array([(space.size(step.features), step.margin) for step in path.steps]).T
    return np.maximum(np.interp(sizes, *known), NEGLIGIBLE * path.stake)


def selection_luck(space: SearchSpace) -> Floats:
    """For 0, 1, 2, ... genes: the most that choosing them may flatter a score, as a share of that score."""
    by_rank = _gains(space.effective_rows, space.candidates)
    gain = np.minimum(np.concatenate([[0], np.cumsum(by_rank)]), 30)
    return np.expm1(np.minimum(gain, gain[::-1]))


def _gains(rows: float, candidates: int) -> Floats:
    return 2.5 * np.log(candidates / np.arange(1, candidates + 1)) / rows


def luck(rows: int, candidates: int) -> Floats:
    """For 0, 1, 2, ... genes: by how much the luckiest useless ones would lower the log of a score.

    The k-th luckiest of p gains about 2 ln(p / k) / rows, so the price is high for a few out of many and low for
    many out of a few. On a long table, every gene can afford a price that even the luckiest would seldom meet.
    """
    by_rank = _gains(rows, candidates)
    floor = min(0.003, 2 * np.log(10 * candidates) / rows)
    return np.minimum(np.concatenate([[0], np.cumsum(np.maximum(by_rank, floor))]), 500)
