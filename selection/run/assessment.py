"""The one place where a search's choice meets its outer fold's test rows."""

import zlib

import numpy as np

from .. import memory
from ..arrays import Floats, Ints, Masks, Split
from ..data.folds import sample
from ..learners import Learner
from ..learners.base import Forecast, ScorerFactory
from ..problem import Problem
from ..randomness import stream
from ..records import FAILED, Assessment
from ..searches.scored import LOSS, SIZE


class OuterTest:
    """Trains on the rows of one search, and tests on the outer fold that it left out."""

    def __init__(self, problem: Problem, search: int, learner: Learner, factory: ScorerFactory):
        self._problem = problem
        self._search = search
        self._learner = learner
        self._factory = factory
        self._train, self._test = problem.outer[search - 1]

    def losses(self, columns: Ints, masks: Masks) -> list[tuple[float | None, float]]:
        """The test loss and size of each of some subsets of `columns`."""
        used = masks.any(axis=0)
        splits = self._splits(int(used.sum()))
        table, metric = self._problem.table, self._problem.metric
        masks = np.ascontiguousarray(masks[:, used])
        scores = np.array([self._factory(table, columns[used], [s], metric).score(masks) for s in splits])
        return [(_mean(scores[:, m, LOSS]), float(scores[0, m, SIZE])) for m in range(len(masks))]

    def assess(self, features: Ints, factory: ScorerFactory | None = None) -> tuple[Assessment, Floats]:
        """One subset's assessment, and its evidence for each test row."""
        table, metric = self._problem.table, self._problem.metric
        columns = features if len(features) else np.zeros(1, dtype=np.int64)
        mask = np.full(len(columns), len(features) > 0)
        splits = self._splits(len(columns))
        forecasts: list[Forecast] = [
            (factory or self._factory)(table, columns, [split], metric).forecast(mask) for split in splits
        ]
        predictions, evidence = (
            np.empty(len(self._test)),
            np.empty((len(self._test), forecasts[0].evidence.shape[1])),
        )
        for start, forecast in enumerate(forecasts):
            predictions[start :: len(forecasts)] = forecast.predictions
            evidence[start :: len(forecasts)] = forecast.evidence
        assessment = Assessment(
            loss=_mean(np.array([forecast.losses[0] for forecast in forecasts])),
            size=forecasts[0].size,
            rows=len(splits[0][0]),
            predictions=zlib.compress(predictions.astype("<f8").tobytes()),
        )
        return assessment, evidence

    def _splits(self, columns: int) -> list[Split]:
        """One split, unless that would pass the memory budget: then the test rows go in interleaved parts."""
        if not self._learner.sampled:
            return [(self._train, self._test)]
        table = self._problem.table
        most = min(self._learner.training_rows, max(200, memory.PASSING_CELLS // columns))
        train = sample(
            table, self._train, most, stream(self._problem.settings.seed, "training", self._search)
        )
        cells = len(self._test) * columns * max(len(table.classes), 2)
        count = min(len(self._test), -(-cells // memory.PASSING_CELLS))
        return [(train, self._test[start::count]) for start in range(count)]


def _mean(losses: Floats) -> float | None:
    defined = losses[losses < FAILED]
    return float(defined.mean()) if len(defined) else None
