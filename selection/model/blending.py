"""How much each learner counts in a blend."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from ..arrays import Floats
from ..learners.tuning import Validation
from ..numerics.panels import solve
from ..records import Part

# The weights are drawn towards equal ones by so many rows' worth of error, as a few rows cannot tell them apart.
EVEN_ROWS = 10
LEAST_WEIGHT = 0.05  # A learner that would count for less is not worth fitting.


def blend_of(
    parts: Sequence[Part], outputs: Sequence[Floats], validation: Validation
) -> tuple[tuple[Part, ...], Floats]:
    """Those parts that count, with their weights and the largest first; and the blend's own outputs."""
    weights = blend_weights(outputs, validation) if parts[1:] else np.ones(1)
    kept = (
        replace(parts[n], weight=float(weights[n])) for n in np.argsort(-weights, kind="stable") if weights[n]
    )
    return tuple(kept), np.sum(
        [weight * own for weight, own in zip(weights.tolist(), outputs, strict=True)], axis=0
    )


def blend_weights(outputs: Sequence[Floats], validation: Validation) -> Floats:
    """Those of 0 or more, with a sum of 1, under which the outputs' mean has the least squared error."""
    misses, says = validation.misses(outputs)
    errors = np.array([[(a * b * says).sum() for a in misses] for b in misses])
    errors /= errors.diagonal().min() or 1
    errors += np.eye(len(errors)) * EVEN_ROWS / len(says)
    blends = []
    for count in range(1, len(errors) + 1):
        for some in map(list, combinations(range(len(errors)), count)):
            weights, shares = (
                np.zeros(len(errors)),
                solve(errors[np.ix_(some, some)], 0.0, np.ones((count, 1))),
            )
            weights[some] = shares[:, 0] / shares.sum()
            if weights[some].min() >= LEAST_WEIGHT:
                blends.append(weights)
    return min(blends, key=lambda weights: (errors * weights * weights[:, None]).sum()).round(3)
