"""Sets of two to five features that matter only together.

A screen tries every set of a size on bits. Its best few are tested as a factorial experiment is: by the interaction of
all their members, with Bonferroni's rule over all the sets that were tried.
"""

from collections.abc import Iterator
from math import comb
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from ...arrays import Floats, Ints, Masks
from ...data.folds import sample
from ...data.table import Table
from ...randomness import stream
from ..base import Verdict
from . import directions
from .bit_sets import MOST_LEVELS, WORD, Bits, bits_of, screen
from .chance import Chance

# The chance that a table of noise has a set. It is low, as a run searches many times and counts finds as related.
LEVEL = 0.01
MOST_SETS = 5
# The words that the screen may count for each size. A larger set is rarer in nature, and gets less.
_WORDS = {2: 1_000_000_000, 3: 200_000_000, 4: 40_000_000, 5: 10_000_000}
_WORDS_A_SET = 8  # What a set costs beside its own words.
_MOST_BITS = 9_000  # Whose pairs fit in that budget.
_SCREENED_ROWS, _FEWEST_SCREENED_ROWS = 2_048, 512
_TESTED_ROWS, _FEWEST_TESTED_ROWS, _TESTED_CELLS = 4_000, 1_000, 4_000_000
_MOST_CLASSES = 3  # The commonest, each of which stands against the rest.
_CANDIDATES = 24  # The bits whose best set is tested, for each size.
_CELL_ROWS = 5  # The fewest that a chi-squared test asks of a cell.
_STRONGEST = 1 / 3  # A size is tried only if a set that explains this share of the variance would pass.
_DOMINANCE = 2  # How many times more an interaction must explain than any subset of its members.


class _Round(NamedTuple):
    """The screen of one size."""

    size: int
    bits: Bits
    rows: int
    tried: int  # Sets, for all scores of the target.


def pairs(table: Table, rows: Ints | None = None, in_time_order: bool = False, fdr: float = LEVEL) -> Verdict:
    """A feature's score is the chi-squared of its best pair, or of the set in which it was found."""
    rows = np.arange(table.rows) if rows is None else rows
    most = min(_TESTED_ROWS, max(_FEWEST_TESTED_ROWS, _TESTED_CELLS // table.features))
    rows = rows if len(rows) <= most else sample(table, rows, most, stream(0, "set rows"))
    bare, scores = table.take(rows, np.arange(0)), np.zeros(table.features)
    targets = _targets(bare)
    if not len(targets):
        return Verdict(scores, ())
    bits, chance = _bits(table, rows, targets[0]), Chance(bare, in_time_order)
    rounds = [plan for size in _WORDS if (plan := _round(size, bits, len(targets)))]
    found: dict[tuple[int, ...], float] = {}
    for target in targets if rounds else ():
        for members, p_value in _finds(bits, rounds, target, chance, scores):
            if p_value <= min(fdr, LEVEL):
                found[members] = min(p_value, found.get(members, 1))
    # A set that outweighs all its subsets is why they seemed to matter.
    whole = (members for members in found if not any(set(members) < set(other) for other in found))
    sets = sorted(whole, key=found.__getitem__)[:MOST_SETS]
    for members in sets:
        scores[list(members)] = np.maximum(
            scores[list(members)], chdtri(1, found[members] / rounds[-1].tried)
        )
    selected = tuple(sorted({feature for members in sets for feature in members}))
    return Verdict(scores.round(4), selected, sets=tuple(sets), p_values=tuple(found[s] for s in sets))


def pair_scores(table: Table) -> Floats:
    """The screen of pairs alone, with no test."""
    targets, scores = _targets(table), np.zeros(table.features)
    if len(targets) and (plan := _round(2, _bits(table, np.arange(table.rows), targets[0]), len(targets))):
        for target in targets:
            np.maximum.at(scores, plan.bits.owner, screen(plan.bits, target, 2, plan.rows)[0])
    return scores


def _targets(table: Table) -> Floats:
    """Scores x rows: a number's rank, or an indicator of each common class."""
    return directions.of_target(table).scores.T[: _MOST_CLASSES if table.kind.nominal else 1].copy()


def _bits(table: Table, rows: Ints, target: Floats) -> Bits:
    """Of too many, each feature's first, and then those that say most alone."""
    bits = bits_of(table, rows)
    if len(bits.owner) <= _MOST_BITS:
        return bits
    alone = screen(bits, target, 1, len(rows))[0]
    return bits.only(np.sort(np.lexsort((-alone, bits.place))[:_MOST_BITS]))


def _round(size: int, bits: Bits, targets: int) -> _Round | None:
    """To fit the budget, the screen gives up the bits of rarer values, then rows, and then the size altogether."""
    rows = bits.values.shape[1]
    if rows < 2**size * _CELL_ROWS or np.count_nonzero(np.diff(bits.owner)) + 1 < size:
        return None
    for levels in range(MOST_LEVELS, 0, -1):
        tried = comb(int(np.count_nonzero(bits.place < levels)), size) * targets
        afforded = (_WORDS[size] // max(tried, 1) - _WORDS_A_SET) * WORD
        # Pairs are always tried, however many classes share their budget.
        afforded = max(afforded, _FEWEST_SCREENED_ROWS) if size == 2 and levels == 1 else afforded
        enough = afforded >= min(rows, _SCREENED_ROWS if levels > 1 else _FEWEST_SCREENED_ROWS)
        if tried and enough and chdtri(1, LEVEL / tried) <= _STRONGEST * rows:
            return _Round(size, bits.only(bits.place < levels), min(afforded, _SCREENED_ROWS), tried)
    return None


def _finds(
    bits: Bits, rounds: list[_Round], target: Floats, chance: Chance, scores: Floats
) -> Iterator[tuple[tuple[int, ...], float]]:
    """Sets and their corrected p-values. Each pair's chi-squared raises the `scores` of its features.

    Whatever clearly matters is taken out of the target, from single bits upwards. So it neither hides a larger set, nor
    comes back as a superset or through features that stand in for its own.
    """
    weights = chance.weights[:, 0]
    rest = target = target - (target * weights).mean()
    for size, some, rows, tried in (_Round(1, bits, _SCREENED_ROWS, 1), *rounds):
        price = tried * len(rounds)
        bar = chdtri(1, LEVEL / price)
        rough, sets = screen(some, rest * weights, size, rows)
        if size == 2:
            np.maximum.at(scores, some.owner, rough)
        best = np.argsort(-rough, kind="stable")[:_CANDIDATES]
        # The screen may understate a set, as it sees fewer rows and takes no heed of uneven bits.
        for held in dict.fromkeys(map(tuple, sets[best[rough[best] > bar / 3]].tolist())):
            cells = _Cells(some.values[list(held)], weights)
            if not cells.filled or cells.interaction(rest) <= bar * (rest * rest * weights).mean():
                continue
            if size > 1 and cells.interaction(target) > _DOMINANCE * cells.best_subset(target):
                p_value = max(cells.p_value(rest, chance) * price, 1e-300)
                # Rounded, since libraries differ in the last digits of a tail.
                yield tuple(some.owner[list(held)].tolist()), float(f"{p_value:.3g}")
            rest = cells.without(rest)


class _Cells:
    """The rows, parted by the values of a set's k bits into 2^k cells."""

    def __init__(self, bits: Masks, weights: Floats):
        self._bits, self._weights, cell = bits, weights, np.zeros(bits.shape[1], np.uint8)
        for bit in bits:
            cell = cell + cell + bit
        self._cell = cell.astype(np.intp)
        self._sizes = np.bincount(self._cell, weights, 2 ** len(bits))
        self._signs = _SIGNS[: len(self._sizes)]
        self.filled = self._sizes.min() > 0

    def _sums(self, target: Floats) -> np.ndarray:
        return np.bincount(self._cell, target * self._weights)

    def interaction(self, target: Floats) -> float:
        """The sum of squares that only all the bits together explain."""
        return float((self._signs * self._sums(target) / self._sizes).sum() ** 2 / (1 / self._sizes).sum())

    def best_subset(self, target: Floats) -> float:
        """The largest sum of squares that is explained without one of the bits."""
        shape = (2,) * len(self._bits)
        sums, sizes = self._sums(target).reshape(shape), self._sizes.reshape(shape)
        return max(float((sums.sum(axis) ** 2 / sizes.sum(axis)).sum()) for axis in range(len(shape)))

    def without(self, target: Floats) -> Floats:
        return target - (self._sums(target) / self._sizes)[self._cell]

    def p_value(self, target: Floats, chance: Chance) -> float:
        """Of the interaction. The target may be independent of the set, or any one member of all the rest."""
        contrast = (self._signs / self._sizes)[self._cell]
        members = self._bits - (self._bits * self._weights).mean(axis=1, keepdims=True)
        first, second = np.vstack([contrast, members]), np.vstack([target, contrast * target / members])
        return float(chance.of_each(first.T, second.T).max())


_SIGNS = np.array([(-1.0) ** cell.bit_count() for cell in range(2 ** max(_WORDS))])
