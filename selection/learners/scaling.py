"""Standardising by what the training rows show."""

import numpy as np

from ..arrays import Floats, kernel


@kernel
def standardise(training: Floats, testing: Floats) -> tuple[Floats, Floats]:
    """Both, in the training rows' standard deviations from their mean. Missing and constant values become 0."""
    features = training.shape[1]
    # Sums are taken from each feature's highest value and in units of its range: a constant feature then gives
    # exactly 0, and no square overflows.
    low, high = np.full(features, np.inf), np.full(features, -np.inf)
    for r in range(len(training)):
        for f in range(features):
            value = training[r, f]
            low[f] = value if value < low[f] else low[f]
            high[f] = value if value > high[f] else high[f]
    for f in range(features):
        low[f] = 1 / (high[f] - low[f]) if 1e-300 < high[f] - low[f] < np.inf else 0.0
    unit, known, mean, squares = low, np.zeros(features), np.zeros(features), np.zeros(features)
    for r in range(len(training)):
        for f in range(features):
            value = (training[r, f] - high[f]) * unit[f]
            present = value == value
            known[f] += present
            mean[f] += value if present else 0.0
            squares[f] += value * value if present else 0.0
    for f in range(features):
        mean[f] /= max(known[f], 1.0)
        variance = squares[f] / max(known[f], 1.0) - mean[f] ** 2
        squares[f] = 1 / np.sqrt(variance) if variance > 0 else 0.0
    results = np.empty_like(training), np.empty_like(testing)
    for side in range(2):
        source, result = testing if side else training, results[side]
        for r in range(len(source)):
            for f in range(features):
                value = ((source[r, f] - high[f]) * unit[f] - mean[f]) * squares[f]
                result[r, f] = value if value == value else 0.0
    return results
