"""Compiled losses of a batch of predictions.

Outputs are subsets x classes x rows, so that every inner loop runs along rows and vectorises. Sums over rows
are in fixed point: integer sums may be reordered, so they vectorise too and still give one answer.
"""

import numpy as np

from ..arrays import Floats, Ints, kernel

_ZERO = np.float32(0)
_ONE = np.float32(1)
_UNIT = np.float32(2**24)


@kernel
def _exp(x: np.float32) -> np.float32:
    """e^x for x <= 0, to single precision, and alike on every machine. A call to libm would not vectorise."""
    t = max(x * np.float32(1.442695041), np.float32(-100))
    whole = np.floor(t + np.float32(0.5))
    f = t - whole
    p = np.float32(1.540353e-4) * f + np.float32(1.3333558e-3)
    p = p * f + np.float32(9.6181291e-3)
    p = p * f + np.float32(5.5504109e-2)
    p = p * f + np.float32(0.24022651)
    p = p * f + np.float32(0.69314718)
    return (p * f + _ONE) * np.int32((np.int32(whole) + np.int32(127)) << np.int32(23)).view(np.float32)


@kernel
def normalise(outputs: Floats, logarithmic: bool, tilt: Floats) -> None:
    """Make outputs probabilities, in place. `tilt`, classes x rows or empty, multiplies them first."""
    subsets, classes, rows = outputs.shape
    top = np.empty(rows, np.float32)
    total = np.empty(rows, np.float32)
    for s in range(subsets):
        if logarithmic:
            top[:] = -np.inf
            for c in range(classes):
                line = outputs[s, c]
                for r in range(rows):
                    top[r] = max(top[r], line[r])
        total[:] = 1e-35
        for c in range(classes):
            line = outputs[s, c]
            if logarithmic:
                for r in range(rows):
                    line[r] = _exp(line[r] - top[r])
            if len(tilt):
                for r in range(rows):
                    line[r] *= tilt[c, r]
            for r in range(rows):
                total[r] += line[r]
        for r in range(rows):
            total[r] = _ONE / total[r]
        for c in range(classes):
            line = outputs[s, c]
            for r in range(rows):
                line[r] *= total[r]


@kernel
def decide(outputs: Floats) -> Ints:
    """The first class with the highest output: subsets x rows."""
    subsets, classes, rows = outputs.shape
    chosen = np.zeros((subsets, rows), np.int32)
    top = np.empty(rows, np.float32)
    for s in range(subsets):
        top[:] = -np.inf
        choice = chosen[s]
        for c in range(classes):
            line = outputs[s, c]
            label = np.int32(c)
            for r in range(rows):
                choice[r] = label if line[r] > top[r] else choice[r]
                top[r] = max(top[r], line[r])
    return chosen


@kernel
def errors(chosen: Ints, truth: Ints, weight: Ints) -> Floats:
    """The weighted share of rows that each subset gets wrong."""
    result = np.empty(len(chosen))
    total = weight.sum()
    for s in range(len(chosen)):
        choice = chosen[s]
        wrong = 0
        for r in range(len(truth)):
            wrong += weight[r] * (choice[r] != truth[r])
        result[s] = wrong / total
    return result


@kernel
def brier(probabilities: Floats, truth: Ints, weight: Floats) -> Floats:
    """Half the squared distance from the true class's corner, weighted (by at most 1) over rows.

    The half puts it on the scale of an error rate: a sure and wrong answer costs 1.
    """
    subsets, classes, rows = probabilities.shape
    result = np.empty(subsets)
    distance = np.empty(rows, np.float32)
    total = 0.0
    for r in range(rows):
        total += weight[r]
    for s in range(subsets):
        distance[:] = 0
        for c in range(classes):
            line = probabilities[s, c]
            label = np.int32(c)
            for r in range(rows):
                gap = line[r] - (_ONE if truth[r] == label else _ZERO)
                distance[r] += gap * gap
        fixed = np.int64(0)
        for r in range(rows):
            fixed += np.int32(distance[r] * weight[r] * _UNIT)
        result[s] = fixed / (2.0 * _UNIT * total)
    return result


@kernel
def f1(chosen: Ints, truth: Ints, weight: Floats, classes: int, positive: int) -> Floats:
    """1 - F1 of the positive class or, if that is negative, averaged over the classes seen or predicted."""
    result = np.empty(len(chosen))
    for s in range(len(chosen)):
        hits = np.zeros(classes)
        mentions = np.zeros(classes)
        for r in range(len(truth)):
            hits[truth[r]] += weight[r] * (chosen[s, r] == truth[r])
            mentions[truth[r]] += weight[r]
            mentions[chosen[s, r]] += weight[r]
        total, seen = 0.0, 0
        for c in range(classes):
            if mentions[c] and (positive < 0 or c == positive):
                total += 2 * hits[c] / mentions[c]
                seen += 1
        result[s] = 1 - total / max(seen, 1)
    return result


@kernel
def misordered(odds: Floats, positive: int) -> Floats:
    """1 - ROC AUC. `odds` is subsets x rows: the positives first, `positive` of them, each part ascending."""
    subsets, rows = odds.shape
    result = np.empty(subsets)
    for s in range(subsets):
        below = above = positive
        pairs = 0
        for r in range(positive):
            while below < rows and odds[s, below] < odds[s, r]:
                below += 1
            while above < rows and odds[s, above] <= odds[s, r]:
                above += 1
            pairs += below + above - 2 * positive
        result[s] = 1 - pairs / (2 * positive * (rows - positive))
    return result
