"""The filters that choose a subset: FCBF, INTERACT and CFS. Their scores are each feature's SU with the class."""

from functools import cache

import numpy as np

from ..arrays import Floats, Ints
from ..data.table import Table
from ..randomness import stream
from .base import Verdict
from .contingency import SU, Coded

_FCBF_TOLERANCE = 1e-8
_LEAST_CONTRIBUTION = 1e-4  # INTERACT's delta.
_QUEUE = _PATIENCE = 5


def fcbf(table: Table) -> Verdict:
    """Best first, each survivor removes the features that it predicts as well as they predict the class."""
    coded = Coded(table)
    relevance = coded.with_class(SU)
    waiting = _falling(relevance)
    waiting = waiting[relevance[waiting] > _FCBF_TOLERANCE]
    selected = []
    while len(waiting):
        best, rest = int(waiting[0]), waiting[1:]
        selected.append(best)
        waiting = rest[coded.redundancy(best, rest) < relevance[rest] - _FCBF_TOLERANCE]
    return Verdict(relevance, tuple(sorted(selected)))


def interact(table: Table) -> Verdict:
    """Worst first, drop each feature without which the rest tell the classes apart just as well."""
    coded = Coded(table)
    relevance = coded.with_class(SU)

    def marks(feature: int) -> Ints:
        tokens = stream(0, "interact", feature).integers(
            2**64, size=coded.arity[feature] + 1, dtype=np.uint64
        )
        return tokens[coded.codes[feature]]

    # Rows that agree on a subset share a 64-bit hash, from which a feature is taken out in one step.
    selected = set(np.flatnonzero(np.ptp(coded.codes, axis=1)).tolist())
    hashes: Ints = np.zeros(table.rows, np.uint64)
    for feature in selected:
        hashes ^= marks(feature)
    current = _inconsistent(hashes, coded.target)
    for feature in _falling(relevance)[::-1].tolist():
        if feature in selected:
            without = hashes ^ marks(feature)
            count = _inconsistent(without, coded.target)
            if (count - current) / table.rows < _LEAST_CONTRIBUTION:
                selected.remove(feature)
                hashes, current = without, count
    return Verdict(relevance, tuple(sorted(selected)))


def cfs(table: Table, locally_predictive: bool = True) -> Verdict:
    """Best-first search for features that correlate with the class and not with one another."""
    coded = Coded(table)
    scores = coded.with_class(SU)
    relevance = scores.astype(np.float32).astype(np.float64)

    @cache
    def correlations(feature: int) -> Floats:
        redundancy = coded.redundancy(feature, np.arange(table.features))
        return np.where(redundancy < 1e-6, 1, redundancy).astype(np.float32)

    queue: list[tuple[float, list[int]]] = [(0.0, [])]
    best_merit, best, stale = 0.0, [], 0
    while queue and stale < _PATIENCE:
        _, subset = queue.pop(0)
        overlap = np.zeros(table.features)
        pairs = 0.0
        for feature in subset:
            pairs += overlap[feature]
            overlap += correlations(feature)
        merits = (relevance[subset].sum() + relevance) / np.sqrt(len(subset) + 1 + 2 * (pairs + overlap))
        merits[subset] = -1
        stale += 1
        for feature in np.flatnonzero(merits > best_merit).tolist():
            if merits[feature] - best_merit > 1e-5:
                best_merit, best, stale = merits[feature], [*subset, feature], 0
        leaders = np.argsort(-merits, kind="stable")[:_QUEUE].tolist()
        queue += [(merits[f], sorted([*subset, f])) for f in leaders if merits[f] >= 0]
        queue = sorted(queue, key=lambda entry: -entry[0])[:_QUEUE]
    if locally_predictive:
        for feature in _falling(relevance).tolist():
            own = relevance[feature]
            if own > 0 and feature not in best and all(correlations(b)[feature] <= own for b in best):
                best.append(feature)
    return Verdict(scores, tuple(sorted(best)))


def _falling(scores: Floats) -> Ints:
    """Of two that differ only by rounding, the earlier comes first."""
    return np.argsort(-scores.round(12), kind="stable")


def _inconsistent(hashes: Ints, target: Ints) -> int:
    """How many rows are outside the commonest class of the rows that share their hash."""
    order = np.lexsort((target, hashes))
    hashes, target = hashes[order], target[order]
    new_group = np.append(True, hashes[1:] != hashes[:-1])
    runs = np.flatnonzero(new_group | np.append(True, target[1:] != target[:-1]))
    largest = np.maximum.reduceat(np.diff(runs, append=len(order)), np.flatnonzero(new_group[runs]))
    return len(order) - int(largest.sum())
