"""Fayyad and Irani's discretisation: cut a numeric feature for as long as a cut shortens the description."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints, Masks, kernel


@dataclass(frozen=True)
class Bins:
    cuts: Floats  # Those of each feature, ascending, end to end.
    first: Ints  # Feature f owns cuts[first[f] : first[f + 1]].
    numeric: Ints  # The features that were numeric.
    arity: Ints  # Of every feature, now that all are nominal.

    def code(self, values: Floats) -> Floats:
        """Rows x features, with each known number replaced by its bin. One equal to a cut is in the lower."""
        coded = np.array(values, dtype=np.float64, order="C")
        _code(coded, self.numeric, self.cuts, self.first)
        return coded


def learn_bins(values: Floats, arity: Ints, target: Ints, *, count_candidates: bool) -> Bins:
    """Naming a cut costs log(rows - 1) bits or, with `count_candidates` (Weka's -E), log(candidates)."""
    numeric = np.flatnonzero(arity == 0)
    columns = np.ascontiguousarray(values.T[numeric])
    order = np.argsort(columns, axis=1)
    ordered = columns.take(order + np.arange(len(order))[:, None] * len(target))
    counts = np.arange(len(target) + 1)
    bits = counts * np.log2(np.maximum(counts, 1))
    unit = (bits[-1] + 1) / 2**61
    after = np.zeros(ordered.shape, dtype=bool)
    _mark_cuts(
        ordered,
        target.astype(np.int32)[order],
        np.rint(bits / unit).astype(np.int64),
        unit,
        count_candidates,
        np.zeros((2, target.max(initial=0) + 1), np.int64),
        np.zeros((len(counts), 2), np.int64),
        after,
    )
    feature, place = np.divmod(np.flatnonzero(after), len(target))
    low, high = ordered[feature, place], ordered[feature, place + 1]
    middle = low / 2 + high / 2
    cuts = np.bincount(numeric[feature], minlength=len(arity))
    return Bins(
        cuts=np.where(middle < high, middle, low),
        first=np.concatenate([[0], np.cumsum(cuts)]),
        numeric=numeric,
        arity=np.where(arity == 0, cuts + 1, arity),
    )


@kernel
def _mark_cuts(
    ordered: Floats,
    labels: Ints,
    bits: Ints,
    unit: float,
    count_candidates: bool,
    sides: Ints,
    pending: Ints,
    after: Masks,
) -> None:
    """Set `after` where a cut follows a place of `ordered`: features x rows, ascending with NaN last.

    `bits[n]` is n log n in multiples of `unit`. Being whole numbers, the running sums of a scan never drift,
    so equal cuts tie. `sides` (2 x classes) and `pending` (a stack of intervals) are scratch space.
    """
    for f in range(len(ordered)):
        known = ordered.shape[1]
        while known and math.isnan(ordered[f, known - 1]):
            known -= 1
        pending[0, 0], pending[0, 1], depth = 0, known, 1
        while depth:
            depth -= 1
            start, end = pending[depth, 0], pending[depth, 1]
            n = end - start
            for c in range(sides.shape[1]):
                sides[0, c] = sides[1, c] = 0
            for r in range(start, end):
                sides[1, labels[f, r]] += 1
            left = right = on_left = present = 0
            for c in range(sides.shape[1]):
                right += bits[sides[1, c]]
                present += sides[1, c] > 0
            if present < 2:
                continue
            whole = best = bits[n] - right
            tie = int(1e-12 * n / unit)
            on_right, cut, candidates, price = present, 0, 0, 0.0
            for r in range(start, end - 1):
                c = labels[f, r]
                a, b = sides[0, c], sides[1, c]
                sides[0, c], sides[1, c] = a + 1, b - 1
                left += bits[a + 1] - bits[a]
                right += bits[b - 1] - bits[b]
                on_left += a == 0
                on_right -= b == 1
                if ordered[f, r] < ordered[f, r + 1]:
                    candidates += 1
                    below, above = bits[r + 1 - start] - left, bits[end - r - 1] - right
                    if below + above < best - tie:
                        best, cut = below + above, r + 1
                        price = on_left * (below / (cut - start)) + on_right * (above / (end - cut))
            if not cut:
                continue
            price = (price - present * (whole / n)) * unit
            price += present * math.log2(3.0) + math.log2(1 - 2 / 3.0 ** float(present))
            price += math.log2(float(candidates if count_candidates else n - 1))
            if (whole - best) * unit > price:
                after[f, cut - 1] = True
                pending[depth, 1] = cut
                pending[depth + 1, 0], pending[depth + 1, 1] = cut, end
                depth += 2


@kernel
def _code(values: Floats, numeric: Ints, cuts: Floats, first: Ints) -> None:
    for r in range(len(values)):
        for f in numeric:
            if not math.isnan(values[r, f]):
                below = 0
                for c in range(first[f], first[f + 1]):
                    below += cuts[c] < values[r, f]
                values[r, f] = below
