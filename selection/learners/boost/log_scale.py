"""Boosted trees on a log scale. A few trees at a time make a damped Newton step on the likelihood."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Floats, Masks, Split
from ...data.table import Table
from ...numerics.vectors import aligned
from ..base import Tuning
from ..tuning import Validation
from ..working import linearised
from . import growth
from .model import Boost, Booster, BoostFit, Grower, Rules, Trees

# An event says little, so the trees are small, and the inner folds choose how many there are.
DRAFT = Rules(rounds=60, rate=0.2, leaves=5, favoured=0.35)
THOROUGH = replace(DRAFT, rate=0.1)
_REACH = 0.6  # The share of a Newton step that trees may take before the gradients are worked out again.
_STAGE = 4  # Rounds of a draft between two looks at the test rows.
_PRIOR_EVENTS, _FEWEST_EVENTS = 5.0, 3.0  # The ridge and the lightest leaf, unless those for rows are more.


class LogBooster(Booster):
    def __init__(self, table: Table):
        self._likelihood = likelihood = table.likelihood()
        working = linearised(table, likelihood, np.full(table.rows, likelihood.start))
        super().__init__(working)
        assert working.weights is not None
        self._rows, self._start, self._mean, self._scale = table.rows, np.zeros(1), likelihood.start, 1.0
        self._prior_rows = max(self._prior_rows, _PRIOR_EVENTS / working.weights.mean())
        self._fewest_rows = max(self._fewest_rows, _FEWEST_EVENTS / working.weights.mean())

    def _grown(self, grow: Grower, raw: Floats, rounds: int, rate: float) -> int:
        truth, weights = aligned(raw.shape, np.float32), aligned(raw.shape[1:], np.float32)
        likelihood, rows, stretch = self._likelihood, self._rows, max(1, round(_REACH / rate))
        outputs, trees, idle, grown = np.full(rows, likelihood.start), 0, 0, 1
        for turn in range(0, rounds, stretch):
            if grown:
                slopes, curves = likelihood.gradients(outputs)
                truth[0, :rows], weights[:rows], raw[:] = slopes / curves, curves / likelihood.dispersion, 0
            grown = grow(truth, weights, turn, trees, min(stretch, rounds - turn))
            outputs += raw[0, :rows]
            trees, idle = trees + grown, 0 if grown else idle + stretch
            if idle > growth.PATIENCE:
                break
        return trees


class LogBoost(Boost):
    booster = LogBooster

    def __init__(self, table: Table, splits: Sequence[Split]):
        super().__init__(table, splits)
        self._validation = Validation(table, splits)

    def tune(self, mask: Masks, start: Tuning) -> tuple[Floats, Tuning]:
        picks = np.flatnonzero(mask)
        pairs = zip(self._boosters, self._testing, strict=True)
        stages = np.concatenate(
            [_stages(own.grow(picks, DRAFT), codes[picks]) for own, codes in pairs], axis=2
        )
        best = int(self._validation.errors(stages).argmin())
        return stages[best], (round((best + 1) * _STAGE * DRAFT.rate / THOROUGH.rate),)


def fit(table: Table, tuning: Tuning) -> BoostFit:
    """A tuning is the number of rounds."""
    booster, rules = LogBooster(table), replace(THOROUGH, rounds=int(tuning[0]))
    return BoostFit(booster.bins, booster.grow(np.arange(table.features), rules), False)


def _stages(trees: Trees, codes: np.ndarray) -> Floats:
    """Stages x 1 x rows: the outputs after each few trees."""
    spans = (slice(first, first + _STAGE) for first in range(0, DRAFT.rounds, _STAGE))
    parts = (
        replace(trees, splits=trees.splits[s], counts=trees.counts[s], values=trees.values[s], mean=0)
        for s in spans
    )
    return np.cumsum([part.apply(codes) for part in parts], axis=0) + trees.mean
