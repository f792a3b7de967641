"""Naive Bayes as Weka defines it: what is learned from training rows, and the likelihoods that follow."""

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Ints, kernel

FLOOR = 1e-75


@dataclass(frozen=True)
class Likelihoods:
    """Everything per class has classes as its last axis."""

    log_prior: Floats
    arity: Ints
    precision: Floats  # Per numeric feature: the mean gap between its distinct values.
    means: Floats
    deviations: Floats
    first_value: Ints  # Where each nominal feature's rows start in `nominal`.
    nominal: Floats  # Log likelihoods, one row per declared value.

    def log_terms(self, values: Floats, features: slice = slice(None)) -> Floats:
        """Features x classes x rows, for rows x those features. A missing value adds nothing."""
        return _log_terms(
            np.ascontiguousarray(values.T),
            self.arity[features],
            self.precision[features],
            self.means[features],
            self.deviations[features],
            self.first_value[features],
            self.nominal,
        )

    def log_joint(self, values: Floats) -> Floats:
        """Rows x classes: the log of prior times likelihood."""
        total = np.tile(self.log_prior[:, None], len(values))
        step = max(1, 2**20 // max(total.size, 1))
        for start in range(0, values.shape[1], step):
            block = slice(start, start + step)
            total += self.log_terms(values[:, block], block).sum(axis=0)
        return total.T


def learn(values: Floats, arity: Ints, target: Ints, classes: int, weights: Floats) -> Likelihoods:
    columns = np.ascontiguousarray(values.T)
    first_value = np.cumsum(arity) - arity
    precision, means, deviations, nominal = _learn(
        columns,
        np.sort(columns, axis=1),
        arity,
        first_value,
        np.ascontiguousarray(target, np.int64),
        classes,
        weights,
    )
    prior = (np.bincount(target, weights, classes) + 1) / (len(target) + classes)
    return Likelihoods(np.log(prior), arity, precision, means, deviations, first_value, nominal)


@kernel
def _learn(
    columns: Floats,
    ordered: Floats,
    arity: Ints,
    first_value: Ints,
    target: Ints,
    classes: int,
    weights: Floats,
) -> tuple[Floats, Floats, Floats, Floats]:
    features, rows = columns.shape
    precision = np.ones(features)
    means = np.zeros((features, classes))
    deviations = np.zeros((features, classes))
    nominal = np.zeros((arity.sum(), classes))
    known = np.empty(classes)
    for f in range(features):
        column = columns[f]
        known[:] = 0
        if arity[f]:
            for r in range(rows):
                if not math.isnan(column[r]):
                    nominal[first_value[f] + int(column[r]), target[r]] += weights[r]
                    known[target[r]] += weights[r]
            for v in range(first_value[f], first_value[f] + arity[f]):
                for c in range(classes):
                    nominal[v, c] = math.log((nominal[v, c] + 1) / (known[c] + arity[f]))
            continue
        # The gaps are added one by one. Their sum's last bit decides how halves round below.
        span, gaps = 0.0, 0
        for r in range(1, rows):
            if ordered[f, r] > ordered[f, r - 1]:
                span += ordered[f, r] - ordered[f, r - 1]
                gaps += 1
        step = precision[f] = span / gaps if gaps else 0.01
        for r in range(rows):
            if not math.isnan(column[r]):
                means[f, target[r]] += np.rint(column[r] / step) * step * weights[r]
                known[target[r]] += weights[r]
        for c in range(classes):
            known[c] = known[c] or 1.0
            means[f, c] /= known[c]
        for r in range(rows):
            if not math.isnan(column[r]):
                deviations[f, target[r]] += (
                    (np.rint(column[r] / step) * step - means[f, target[r]]) / step
                ) ** 2 * weights[r]
        for c in range(classes):
            deviations[f, c] = step * max(math.sqrt(deviations[f, c] / known[c]), 1 / 6)
    return precision, means, deviations, nominal


@kernel
def _normal_cdf(t: float) -> float:
    # The upper tail is left to round to 1, as it does in Weka.
    if t > 9:
        return 1.0
    if t < -20:
        return 0.0
    return math.erfc(-t / math.sqrt(2)) / 2 if t <= 0 else 1 - math.erfc(t / math.sqrt(2)) / 2


@kernel
def _log_terms(
    columns: Floats,
    arity: Ints,
    precision: Floats,
    means: Floats,
    deviations: Floats,
    first_value: Ints,
    nominal: Floats,
) -> Floats:
    features, rows = columns.shape
    classes = means.shape[1]
    terms = np.zeros((features, classes, rows))
    # A value rounds to a multiple of the precision, and measurements repeat them: this notes a row of each.
    seen = np.empty(1024, np.int64)
    for f in range(features):
        step = precision[f]
        seen[:] = -1
        for r in range(rows):
            value = columns[f, r]
            if math.isnan(value):
                continue
            if arity[f]:
                for c in range(classes):
                    terms[f, c, r] = nominal[first_value[f] + int(value), c]
                continue
            multiple = np.rint(value / step)
            slot = int(min(max(multiple, -1e18), 1e18)) & 1023
            twin, seen[slot] = seen[slot], r
            if twin >= 0 and np.rint(columns[f, twin] / step) == multiple:
                for c in range(classes):
                    terms[f, c, r] = terms[f, c, twin]
                continue
            for c in range(classes):
                gap = multiple * step - means[f, c]
                upper = _normal_cdf((gap + step / 2) / deviations[f, c])
                mass = upper - _normal_cdf((gap - step / 2) / deviations[f, c])
                terms[f, c, r] = math.log(mass if mass > FLOOR else FLOOR)
    return terms
