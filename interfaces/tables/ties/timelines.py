"""Whether rows follow from their neighbours in some order, which shuffled folds would let a model copy.

The target must be serially correlated. That alone is true of any table sorted by a useful feature, so it takes more:
an order that no sorting explains, or columns that wander where a feature's effect would be smooth.
"""

import numpy as np

from ....selection.arrays import Floats
from .scores import SURE, Scores, numbered, residuals, serial

FEWEST_MOMENTS = 30
_PERSISTENT = 0.3  # The least serial correlation that counts.
_LAGS = (2, 3, 4)
_WANDERING = 0.08  # A random walk's contrast is about 0.19.


def follows_file(scores: Scores, is_sorted: bool) -> bool:
    """`is_sorted` says that the rows are in the order of some column."""
    if not _persists(scores.target) or _is_sorted(scores.target):
        return False
    # Sorting leaves runs in some features, as it does among rows that tie.
    return _most_wander(scores) if is_sorted else _features_wander(scores) or _features_persist(scores)


def follows_column(scores: Scores, times: Floats, date: bool) -> bool:
    """The rows of one moment count as one."""
    known = np.flatnonzero(~np.isnan(times))
    moment = numbered(times[known])
    if 2 * len(known) < len(times) or moment.max() + 1 < FEWEST_MOMENTS:
        return False
    series = scores.of(known).by(moment)
    if not _persists(series.target):
        return False
    steps = np.diff(np.unique(times[known]))
    regular = np.mean(np.abs(steps / np.median(steps) - 1) < 0.15) >= 0.7
    if date and regular and (np.diff(moment) >= 0).all():
        return True
    unique = len(steps) > 0.9 * len(known)
    if not (date or regular or unique or (steps % 1 == 0).all()):
        return False  # Uneven fractions that repeat are a rounded measurement.
    if _is_sorted(series.target):
        return date and _features_wander(series)
    clock = date or (regular and unique)
    return _features_wander(series) or bool(
        clock and (_features_persist(series) or _wander(_contrasts(series.target)))
    )


def _persists(target: Floats) -> bool:
    return len(target) >= FEWEST_MOMENTS and serial(target).mean() > min(SURE / np.sqrt(len(target)), 0.5)


def _is_sorted(target: Floats) -> bool:
    """Whether each class is in one run, or a quantity hardly ever turns round."""
    changes = np.count_nonzero(np.abs(np.diff(target, axis=0)).max(axis=1) > 1e-9)
    values = len(np.unique(target.round(9), axis=0))
    if values <= target.shape[1] + 1:
        return bool(changes < values)
    return not _turning(target).any()


def _turning(series: Floats) -> np.ndarray:
    """Whether each column often turns round. Noise does at two steps of three and a random walk at half, but a
    function of what the rows are sorted by seldom does."""
    shares = []
    for steps in np.diff(series, axis=0).T:
        rises = steps[np.abs(steps) > 1e-9] > 0
        shares.append(np.count_nonzero(rises[1:] != rises[:-1]) / max(len(rises), 1))
    return np.array(shares) > 0.1


def _free(scores: Scores) -> np.ndarray:
    """The measured features that are not all but functions of the order."""
    features = scores.features
    line = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(features)), 1)
    loose = residuals(features, line).var(axis=0) > 0.01 * features.var(axis=0)
    return scores.measured & loose & _turning(features)


def _features_persist(scores: Scores) -> bool:
    """Durbin and Watson's test: of the target, and of what it and a cubic trend leave of a fifth of the features."""
    count, free = len(scores.target), _free(scores)
    trend = np.polynomial.legendre.legvander(np.linspace(-1, 1, count), 3)
    least = max(_PERSISTENT, SURE / np.sqrt(count))
    found = serial(residuals(scores.features[:, free], np.column_stack([trend, scores.target]))) > least
    return bool(serial(scores.target).mean() > _PERSISTENT and found.sum() >= max(1, free.sum() / 5))


def _most_wander(scores: Scores) -> bool:
    """The features as a whole, and the target too if they are few."""
    contrasts = _contrasts(scores.unexplained()[:, _free(scores)])
    most = bool(contrasts.size and np.median(contrasts.mean(axis=0)) > _WANDERING)
    return most and _wander(contrasts) and (contrasts.shape[1] > 2 or _wander(_contrasts(scores.target)))


def _features_wander(scores: Scores) -> bool:
    """As a whole, or else a fifth of them, and at least two."""
    contrasts = _contrasts(scores.unexplained()[:, _free(scores)])
    return _most_wander(scores) or sum(_wander(one[:, None]) for one in contrasts.T) >= max(
        2, contrasts.shape[1] / 5
    )


def _contrasts(series: Floats) -> Floats:
    """For each row, how much further it is from the midpoint of two rows a few steps off than from that of its
    neighbours, from -1 to 1. This is a variogram's slope, which noise round a smooth curve lacks."""
    edge, count = max(_LAGS), len(series)
    near, *far = (
        np.abs(
            series[edge - k : count - edge - k] - 2 * series[edge:-edge] + series[edge + k : count - edge + k]
        )
        for k in (1, *_LAGS)
    )
    return np.mean([(bend - near) / (bend + near + 1e-6) for bend in far], axis=0)


def _wander(contrasts: Floats) -> bool:
    rows = contrasts.mean(axis=1)
    return bool(rows.mean() > max(_WANDERING, SURE * rows.std() / np.sqrt(len(rows))))
