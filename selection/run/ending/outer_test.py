"""The one place where a search's subsets meet the rows that its fold left out."""

import dataclasses
from collections.abc import Sequence
from typing import cast

import numpy as np
from msgspec.structs import replace

from ... import memory
from ...arrays import Floats, Ints, Split
from ...data.cells import tamed
from ...errors import InputError
from ...learners.base import Forecast, ScorerFactory
from ...learners.scorer import forecast_of
from ...model.training import guess, trained
from ...plan import SEARCH_ROWS
from ...problem import Problem
from ...records import Member, Part
from ...searches import extremes_of

BATCHES = (
    20  # A fold's rows are scored in so many, which give the standard error of a difference between sizes.
)


class OuterTest:
    """Trains on the rows of one search, and tests on others."""

    def __init__(self, problem: Problem, split: Split, estimator: ScorerFactory | None, sizing: bool = False):
        """With `sizing`, its scores are those by which a size is chosen."""
        self._by_loss = sizing and problem.metric.sizes_by_loss
        self._problem, self._estimator, (self._train, self.test) = problem, estimator, split
        self._extremes, table = extremes_of(problem.settings), problem.table
        self._judge, self._weights = problem.metric.judge(table, [split]), table.test_weights()[self.test]
        self.taught = tamed(table, self._train) if self._extremes is False else table
        # A wild target would decide between the sizes alone. The loss that is reported keeps it.
        tame = tamed(table, np.concatenate(split)) if self._extremes is False else table
        self._tame_judge = (
            None if np.array_equal(tame.target, table.target) else problem.metric.judge(tame, [split])
        )

    def forecast(
        self, features: Sequence[int], blend: Sequence[Part], most_rows: int | None = None
    ) -> tuple[Forecast, int]:
        """With the number of rows that the model learned from."""
        problem, table = self._problem, self._problem.table
        if not features:
            guessed = np.repeat(guess(self.taught, self._train)[:, None], len(self.test), axis=1)
            try:
                return self._judged(guessed), len(self._train)
            except InputError:  # A user's scorer may need their own estimator.
                if not problem.learner.imports:
                    raise
                undefined = np.full(len(self.test), np.nan)
                return Forecast(undefined, guessed.T, undefined[:1], undefined[:1]), len(self._train)
        if problem.learner.imports:
            assert self._estimator
            scorer = self._estimator(table, np.array(features), [(self._train, self.test)], problem.metric)
            return scorer.forecast(np.ones(len(features), bool)), len(self._train)
        model = trained(table, self._train, features, blend, problem.metric, self._extremes, most_rows)
        pieces = np.array_split(self.test, -(-len(self.test) * len(features) // memory.PASSING_CELLS))
        outputs = np.vstack([model.outputs(table.take(rows, np.array(features)).values) for rows in pieces])
        if model.baseline:
            outputs = np.hstack(
                [outputs, model.baseline.survival(outputs[:, 0], table.kind.times(table.target))]
            )
        return self._judged(outputs.T), model.rows

    def member(self, member: Member) -> Member:
        """With how it does on the test rows. On a long table, it learns from as many rows as a search uses."""
        forecast, _ = self.forecast(member.features, member.blend, SEARCH_ROWS)
        table, confusion = self._problem.table, []
        if self._problem.metric.pooled and table.classes and np.isfinite(forecast.predictions).all():
            classes = len(table.classes)
            cells = np.bincount(
                table.target[self.test] * classes + forecast.predictions.astype(np.int64), self._weights
            )
            confusion = [(*divmod(c, classes), float(cells[c])) for c in np.flatnonzero(cells).tolist()]
        return replace(
            member,
            test_loss=self.loss(forecast),
            test_scores=self.scores(forecast),
            confusion=tuple(confusion),
        )

    def loss(self, forecast: Forecast) -> float | None:
        table, metric, loss = self._problem.table, self._problem.metric, float(forecast.losses[0])
        if metric.pooled and table.copies and np.isfinite(forecast.predictions).all():
            loss = metric.pooled(
                table.target[self.test], forecast.predictions, self._weights, metric.positive
            )
        return float(loss) if np.isfinite(loss) else None

    def scores(self, forecast: Forecast) -> tuple[float, ...]:
        """The search score of each batch, or none if it is undefined. Their mean is that of all the rows."""
        parts = forecast.parts
        if len(parts) == len(self.test):
            batches = self._batches()
            parts = np.bincount(batches, parts) * (batches.max() + 1) / len(parts)
        return tuple(float(f"{part:.7g}") for part in parts) if np.isfinite(parts).all() else ()

    def _batches(self) -> Ints:
        """Neighbours in time, and groups, stay together, since they may err together."""
        groups = self._problem.table.groups
        units = (
            np.arange(len(self.test))
            if groups is None
            else np.unique(groups[self.test], return_inverse=True)[1]
        )
        count = int(units.max()) + 1
        return units * min(BATCHES, count) // count if self._problem.in_time_order else units % BATCHES

    def _judged(self, outputs: Floats) -> Forecast:
        outputs = np.ascontiguousarray(
            outputs, np.float32 if self._problem.table.kind.nominal else np.float64
        )
        forecast = forecast_of(self._judge, outputs)
        if self._by_loss:
            return dataclasses.replace(forecast, parts=cast(Floats, self._judge.parts(outputs[None])))
        if self._tame_judge is None:
            return forecast
        return dataclasses.replace(forecast, parts=forecast_of(self._tame_judge, outputs).parts)
