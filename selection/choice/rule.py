"""The one rule: the smallest size that is not clearly worse than the best."""

import numpy as np

from ..arrays import Floats

TOLERANCE = 0.002  # On a very long table any gain is clear. One this small is still not worth a feature.


def smallest_sound(scores: Floats, guess: float, tolerance: float, repeats: float = 1.0) -> int:
    """`scores` are sizes x batches of unseen rows, smallest first, and `guess` is the score of no features.

    A size is sound if it trails the best by at most one paired standard error, plus `tolerance` of what the best
    gains over guessing. Each row is in `repeats` of the batches.
    """
    means = scores.mean(axis=1)
    best = int(np.argmin(means))
    errors = (scores - scores[best]).std(axis=1) * np.sqrt(repeats / max(scores.shape[1] - 1, 1))
    return int(np.argmax(means - means[best] <= errors + tolerance * max(0.0, guess - means[best])))
