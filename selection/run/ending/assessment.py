"""The one place where a search's choice meets its outer fold's test rows."""

import zlib
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from ... import memory
from ...arrays import Floats, Ints, Split
from ...data.folds import sample
from ...learners import Learner
from ...learners.base import Forecast, ScorerFactory
from ...problem import Problem
from ...randomness import stream
from ...records import Assessment, Member

_FEWEST_ROWS = 5_000


class OuterTest:
    """Trains on the rows of one search, and tests on the outer fold that it left out."""

    def __init__(self, problem: Problem, search: int, learners: Sequence[Learner], widest: int = 0):
        """All the `learners`' models learn from the same rows, whatever their features, so that they compare.

        Only if all features of a sparse table would leave very few rows do models of up to `widest` features get more.
        """
        self._problem, table = problem, problem.table
        self._train, self._test = problem.outer[search - 1]
        self._weights = table.test_weights()
        self._sampled = any(learner.sampled for learner in learners)
        if self._sampled:
            room = max(200, memory.CELLS // table.features)
            if widest and table.sparse and room < _FEWEST_ROWS:
                room = max(room, min(memory.CELLS // widest, 10 * _FEWEST_ROWS))
            most = min(room, *(learner.training_rows for learner in learners))
            self._train = sample(table, self._train, most, stream(problem.settings.seed, "training", search))
        self._table = learners[0].taming(
            table, self._train
        )  # The test rows keep their targets, however wild.

    def members(self, front: Sequence[Member], factory: ScorerFactory) -> tuple[Member, ...]:
        """The front, with how each member does on the test rows."""
        table, metric, tested = self._table, self._problem.metric, []
        forecasts = self._forecasts([member.features for member in front], factory)
        for member, (rows, parts, predictions) in zip(front, forecasts, strict=True):
            confusion = []
            if metric.pooled and table.classes and np.isfinite(predictions).all():
                classes = len(table.classes)
                cells = np.bincount(
                    table.target[rows] * classes + predictions.astype(np.int64), self._weights[rows]
                )
                confusion = [(*divmod(c, classes), float(cells[c])) for c in np.flatnonzero(cells).tolist()]
            loss = self._loss(parts, rows, predictions)
            tested.append(
                replace(member, test_loss=loss, test_size=parts[0].size, confusion=tuple(confusion))
            )
        return tuple(tested)

    def losses(self, subsets: Sequence[Sequence[int]], factory: ScorerFactory) -> list[float | None]:
        forecasts = self._forecasts(subsets, factory) if subsets else []
        return [self._loss(parts, rows, predictions) for rows, parts, predictions in forecasts]

    def _forecasts(
        self, subsets: Sequence[Sequence[int]], factory: ScorerFactory
    ) -> list[tuple[Ints, Sequence[Forecast], Floats]]:
        """For each subset: the test rows, its forecast for each part of them, and its predictions."""
        columns = np.unique(np.concatenate(subsets))
        splits = self._splits(len(columns))
        scorers = (factory(self._table, columns, [split], self._problem.metric) for split in splits)
        forecasts = [[scorer.forecast(np.isin(columns, subset)) for subset in subsets] for scorer in scorers]
        rows = np.concatenate([test for _, test in splits])
        return [
            (rows, parts, np.concatenate([part.predictions for part in parts]))
            for parts in zip(*forecasts, strict=True)
        ]

    def assess(
        self, features: Sequence[int], factory: ScorerFactory, piecemeal: bool = False
    ) -> tuple[Assessment, Floats]:
        """One subset's assessment, and its evidence for each test row. A `piecemeal` scorer takes them all at once."""
        table, metric = self._table, self._problem.metric
        columns = np.array(features or (0,))
        mask = np.full(len(columns), len(features) > 0)
        splits = self._splits(1 if piecemeal else len(columns))
        forecasts = [factory(table, columns, [split], metric).forecast(mask) for split in splits]
        predictions, evidence = (
            np.empty(len(self._test)),
            np.empty((len(self._test), forecasts[0].evidence.shape[1])),
        )
        for start, forecast in enumerate(forecasts):
            predictions[start :: len(forecasts)] = forecast.predictions
            evidence[start :: len(forecasts)] = forecast.evidence
        assessment = Assessment(
            loss=self._loss(forecasts, self._test, predictions),
            size=forecasts[0].size,
            rows=len(splits[0][0]),
            predictions=zlib.compress(predictions.astype("<f8").tobytes()),
        )
        return assessment, evidence

    def _loss(self, parts: Sequence[Forecast], rows: Ints, predictions: Floats) -> float | None:
        metric, losses = self._problem.metric, np.array([part.losses[0] for part in parts])
        if metric.pooled and (len(parts) > 1 or self._table.copies) and np.isfinite(predictions).all():
            losses = np.array(
                [metric.pooled(self._table.target[rows], predictions, self._weights[rows], metric.positive)]
            )
        return float(losses[np.isfinite(losses)].mean()) if np.isfinite(losses).any() else None

    def _splits(self, columns: int) -> list[Split]:
        """One split, unless that would pass the memory budget: then the test rows go in interleaved parts."""
        cells = len(self._test) * columns * max(len(self._problem.table.classes), 2)
        count = min(len(self._test), -(-cells // memory.CELLS)) if self._sampled else 1
        return [(self._train, self._test[start::count]) for start in range(count)]
