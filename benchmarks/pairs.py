"""Times side by side, on a machine whose speed drifts."""

import numpy as np
from scipy import stats


def in_turn(ways, rounds, measure):
    """For each way, a measurement in each round. Every other round runs backwards, so a steady drift cancels."""
    measured = {way: [] for way in ways}
    for number in range(rounds):
        for way in list(ways)[:: -1 if number % 2 else 1]:
            measured[way].append(measure(way))
    return measured


def ratio(above, below, digits=2):
    """The geometric mean of the rounds' ratios and, in brackets, its 95% interval."""
    logs = np.log(np.divide(above, below))
    mean = f"{np.exp(logs.mean()):.{digits}f}"
    if len(logs) < 2:
        return mean
    low, high = np.exp(stats.ttest_1samp(logs, 0).confidence_interval())
    return f"{mean} ({low:.{digits}f} to {high:.{digits}f})"
