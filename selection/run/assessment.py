"""The one place where a search's choice meets its outer fold's test rows."""

import zlib
from collections.abc import Sequence

import numpy as np

from .. import memory
from ..arrays import Floats, Split
from ..data.folds import sample
from ..learners import Learner
from ..learners.base import ScorerFactory
from ..problem import Problem
from ..randomness import stream
from ..records import FAILED, Assessment
from ..searches.scored import LOSS, SIZE


class OuterTest:
    """Trains on the rows of one search, and tests on the outer fold that it left out."""

    def __init__(self, problem: Problem, search: int, learners: Sequence[Learner]):
        """All the `learners`' models learn from the same rows, whatever their features, so that they compare."""
        self._problem, table = problem, problem.table
        self._train, self._test = problem.outer[search - 1]
        self._sampled = any(learner.sampled for learner in learners)
        if self._sampled:
            most = min(
                max(200, memory.CELLS // table.features), *(learner.training_rows for learner in learners)
            )
            self._train = sample(table, self._train, most, stream(problem.settings.seed, "training", search))

    def losses(
        self, subsets: Sequence[Sequence[int]], factory: ScorerFactory
    ) -> list[tuple[float | None, float]]:
        """The test loss and size of each."""
        table, metric = self._problem.table, self._problem.metric
        columns = np.unique(np.concatenate(subsets))
        masks = np.array([np.isin(columns, subset) for subset in subsets])
        scores = np.array(
            [factory(table, columns, [s], metric).score(masks) for s in self._splits(len(columns))]
        )
        return [(_mean(scores[:, m, LOSS]), float(scores[0, m, SIZE])) for m in range(len(masks))]

    def assess(self, features: Sequence[int], factory: ScorerFactory) -> tuple[Assessment, Floats]:
        """One subset's assessment, and its evidence for each test row."""
        table, metric = self._problem.table, self._problem.metric
        columns = np.array(features or (0,))
        mask = np.full(len(columns), len(features) > 0)
        splits = self._splits(len(columns))
        forecasts = [factory(table, columns, [split], metric).forecast(mask) for split in splits]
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
        cells = len(self._test) * columns * max(len(self._problem.table.classes), 2)
        count = min(len(self._test), -(-cells // memory.CELLS)) if self._sampled else 1
        return [(self._train, self._test[start::count]) for start in range(count)]


def _mean(losses: Floats) -> float | None:
    defined = losses[losses < FAILED]
    return float(defined.mean()) if len(defined) else None
