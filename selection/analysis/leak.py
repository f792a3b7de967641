"""Whether a few features predict the target so well that they are probably made from it."""

import numpy as np

from ..model.training import guess
from .base import Finished

MOST_FEATURES = 4
_FEWEST_ROWS = 50
_ALMOST_PERFECT = 0.02  # Of the loss of guessing, in the target's own units.


def leak(run: Finished) -> tuple[str, ...]:
    """The smallest such subset of the front, or none."""
    table, metric = run.problem.table, run.problem.metric
    if table.rows < _FEWEST_ROWS or not (metric.pooled or metric.needs_order):
        return ()

    def loss_at(share: float) -> float:
        """That of predictions which are so far on the way from the truth to a guess."""
        assert metric.pooled
        # A deviance is undefined at a prediction of 0, which is the median of most counts.
        middle = np.median(table.target) or table.target.mean() * (not metric.compiled)
        return metric.pooled(table.target, table.target + share * (middle - table.target), ones, 0)

    ones = np.ones(table.rows)
    if table.kind.by_likelihood:
        rows = np.arange(table.rows)
        if table.kind.strata(table.target).sum() < _FEWEST_ROWS / 2:
            return ()
        guessed = np.tile(guess(table, rows), (1, 1, table.rows))
        bar = _ALMOST_PERFECT * metric.judge(table, [(rows, rows)]).loss(guessed)[0]
    elif not table.kind.nominal:
        # Against the usual miss of a guess, since one wild target would make any other miss look small.
        misses = np.abs(table.target - np.median(table.target))
        bar = loss_at(_ALMOST_PERFECT * min(1, np.quantile(misses, 0.95) / np.sqrt((misses**2).mean())))
    else:
        counts = np.bincount(table.target)
        if np.sort(counts)[-2] < _FEWEST_ROWS / 2:
            return ()
        bar = (
            _ALMOST_PERFECT
            / 4
            * (0.5 if metric.by_class else 1 - counts.max() / table.rows)
            * (not metric.needs_order)
        )
    small = (member for member in run.front if len(member.features) <= MOST_FEATURES and member.loss <= bar)
    return next((tuple(table.names[feature] for feature in member.features) for member in small), ())
