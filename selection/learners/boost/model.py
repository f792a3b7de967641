"""Boosted trees for many subsets, from bins that are made once for each fold."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Floats, Ints, Masks, Split
from ...data.table import Table
from ...numerics.vectors import SINGLES, aligned, padded
from ...randomness import stream
from ..base import NEVER, SplitBySplit, Tuning
from . import growth
from .binning import FINE, Bins, learn_bins

_MOST_HISTOGRAM_CELLS = 2**25
FIRST, ABSENT = -1, -2
_FAVOURS = 127  # Draws of favoured features, which the rounds go through in turn.
# From the truth, the weights, the first round, the trees so far and the rounds to go, to the trees that were added.
Grower = Callable[[Floats, Floats, int, int, int], int]


@dataclass(frozen=True)
class Rules:
    rounds: int  # The most, for one output. Many get up to six times as many.
    rate: float
    leaves: int
    # The share of features whose gains count in full in a round. The others' count for as little, so that they win
    # only where they are far better. That spreads a model over features that say much the same.
    favoured: float = 1.0
    evidence: float = 0.5  # A split must gain so many times what one at random would.


# Subsets are compared by few trees that split only on clear evidence, and so are small on a noisy table.
QUICK = Rules(rounds=30, rate=0.3, leaves=16, evidence=6.0)
# The model that is handed over follows finer detail, which the smooth learners of a blend lack. Its part in the blend
# comes from a draft of it.
THOROUGH = Rules(rounds=100, rate=0.1, leaves=48, favoured=0.35)
DRAFT = Rules(rounds=50, rate=0.2, leaves=24)
SHARE = 0.5  # Of the rows, for each tree.
PRIOR_ROWS = 2.0  # The ridge, in rows of average weight.
FEWEST_ROWS = 2.0  # In a leaf, likewise.


@dataclass(frozen=True)
class Trees:
    """Laid out as `growth.add_trees` takes them. An output is `scale` x (its start + its trees' leaves) + `mean`."""

    splits: Ints
    counts: Ints
    values: Floats
    gains: Floats  # Of each feature of the subset.
    start: Floats
    mean: float
    scale: float
    outputs: (
        Ints  # For classes: the output behind each, or FIRST if it stands at 0 against the other, or ABSENT.
    )

    def apply(self, codes: Ints) -> Floats:
        raw = np.repeat(self.start.astype(np.float32)[:, None], codes.shape[1], axis=1)
        growth.add_trees(
            codes, self.splits, self.counts, self.values, np.empty(codes.shape[1], np.uint8), raw
        )
        if not len(self.outputs):
            return raw.astype(np.float64) * self.scale + self.mean
        fixed = np.where(self.outputs == FIRST, 0, NEVER).astype(np.float32)[:, None]
        return np.where(self.outputs[:, None] >= 0, raw[np.maximum(self.outputs, 0)], fixed)


class Booster:
    """The bins and targets of some training rows."""

    def __init__(self, table: Table):
        self.bins = learn_bins(table)
        self._codes = self.bins.code(table.values)
        self._regression, self._classes = not table.kind.nominal, len(table.classes)
        self._prior_rows, self._fewest_rows = PRIOR_ROWS, FEWEST_ROWS
        weights, self._mean, self._scale = table.row_weights(), 0.0, 1.0
        self._outputs = np.full(self._classes, ABSENT)
        if self._regression:
            self._mean = (table.target * weights).mean()
            self._scale = math.sqrt(((table.target - self._mean) ** 2 * weights).mean()) or 1.0
            truth, self._start = (table.target[None] - self._mean) / self._scale, np.zeros(1)
        else:
            counts = np.bincount(table.target, weights, self._classes)
            self._present = np.flatnonzero(counts)
            self._live = self._present[-1:] if len(self._present) <= 2 else self._present
            truth = table.target == self._live[:, None]
            self._outputs[self._present], self._outputs[self._live] = FIRST, np.arange(len(self._live))
            self._start = np.array(
                [math.log(count / counts[self._present[0]]) for count in counts[self._live]]
            )
        self._truth = aligned((len(truth), padded(table.rows, SINGLES)), np.float32)
        self._truth[:, : table.rows] = truth
        self._weights = aligned(self._truth.shape[1:], np.float32)
        self._weights[: table.rows] = weights

    def grow(self, picks: Ints, rules: Rules) -> Trees:
        codes, starts, usual = self._codes[picks], self.bins.starts[picks], self.bins.usual[picks]
        rows, outputs = codes.shape[1], len(self._truth)
        tops = np.zeros(padded(len(picks), SINGLES), np.int64)
        tops[: len(picks)] = (starts < FINE).sum(axis=1)
        bases = (
            np.concatenate([[0], np.cumsum(tops.reshape(-1, SINGLES).max(axis=1, initial=0))]) * growth.LINE
        )
        leaves = max(2, min(rules.leaves, _MOST_HISTOGRAM_CELLS // max(bases[-1], 1)))
        rounds = round(rules.rounds * min(math.sqrt(outputs), 6)) if len(picks) else 0
        cells, ends = np.empty(codes.size + 1, np.uint32), np.empty(rows + 1, np.uint32)
        growth.lay_out(codes, starts, usual, bases, np.empty((len(picks), FINE), np.int32), cells, ends)
        raw = aligned(self._truth.shape, np.float32)
        raw[:] = self._start[:, None]
        # Zeros, since a model is handed on, and what a small tree leaves unwritten might else hold training rows.
        splits, counts = np.zeros((rounds, leaves - 1, 3), np.int32), np.empty(rounds, np.int64)
        values, gains = np.zeros((rounds, outputs, leaves), np.float32), np.zeros(len(picks))
        favours = np.ones((1, len(tops)), np.float32)
        if rules.favoured < 1:
            draws = stream(0, "favours").random((_FAVOURS, len(tops)), np.float32)
            favours = np.where(draws < rules.favoured, np.float32(1), np.float32(rules.favoured))
        room = (
            aligned((outputs, 2 * raw.shape[1]), np.float32),
            np.empty(rows + 1, np.uint32),
            np.empty(rows + 1, np.uint32),
            np.empty(rows, np.uint8),
            aligned((leaves, bases[-1]), np.float32),
            np.empty((leaves, 7), np.float32),
            np.empty((leaves, 3), np.int64),
            aligned((max(2 * FINE, leaves * SINGLES),), np.float32),
        )

        def grow(truth: Floats, weights: Floats, first: int, trees: int, more: int) -> int:
            rest: Any = (*room, splits[trees:], counts[trees : trees + more], values[trees:], gains, first)
            return growth.grow_trees(
                *(codes, starts, usual, bases, cells, ends, truth, weights, raw, self._regression),
                *(rules.rate, SHARE, self._prior_rows, self._fewest_rows, rules.evidence, favours),
                *rest,
            )

        count = self._grown(grow, raw, rounds, rules.rate)
        grown = splits[:count], counts[:count], values[:count], gains
        return Trees(*grown, self._start, self._mean, self._scale, self._outputs)

    def _grown(self, grow: Grower, raw: Floats, rounds: int, rate: float) -> int:
        return grow(self._truth, self._weights, 0, 0, rounds)


class Boost(SplitBySplit):
    booster = Booster

    def __init__(self, table: Table, splits: Sequence[Split]):
        self.logarithmic, self._splits = table.kind.nominal, len(splits)
        self._boosters = [self.booster(table.take(train)) for train, _ in splits]
        self._testing = [
            b.bins.code(table.values[test]) for b, (_, test) in zip(self._boosters, splits, strict=True)
        ]

    def tune(self, mask: Masks, start: Tuning) -> tuple[Floats, Tuning]:
        return np.hstack([self._weigh(mask, split, DRAFT)[0] for split in range(self._splits)]), (
            THOROUGH.rounds,
        )

    def _weigh(self, mask: Masks, split: int, rules: Rules = QUICK) -> tuple[Floats, Floats]:
        picks, importances = np.flatnonzero(mask), np.zeros(len(mask))
        trees = self._boosters[split].grow(picks, rules)
        importances[picks] = trees.gains
        return trees.apply(self._testing[split][picks]), importances


@dataclass(frozen=True)
class BoostFit:
    bins: Bins
    trees: Trees
    logarithmic: bool

    def outputs(self, values: Floats) -> Floats:
        return self.trees.apply(self.bins.code(values))


def fit(table: Table, tuning: Tuning) -> BoostFit:
    """A tuning is the number of rounds."""
    booster, rules = Booster(table), replace(THOROUGH, rounds=int(tuning[0]))
    return BoostFit(booster.bins, booster.grow(np.arange(table.features), rules), table.kind.nominal)
