"""A built-in learner's model and a judge, joined into a scorer."""

from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from ..arrays import Floats, Ints, Masks, Split
from ..data.cells import Mending
from ..data.folds import sample
from ..data.table import Table
from ..metrics.base import Judge, Metric
from ..randomness import stream
from ..records import FAILED
from .base import Forecast, Tuner, Tuning, Weigher
from .entry import Learner
from .tuning import probabilities

# Outputs per batch. They stay in the processor's cache between the model and the judge.
_BATCH_CELLS = 2**18


class Folded:
    """Some columns of the rows that some splits use, as all learners on those splits see them."""

    def __init__(
        self,
        table: Table,
        columns: Ints,
        splits: Sequence[Split],
        metric: Metric,
        extremes: bool | None = None,
    ):
        """Cells are mended as `Mending.learn` does with `extremes`. If that is None, they are taken as they are."""
        used, trained = np.zeros((2, table.rows), dtype=bool)
        for train, test in splits:
            used[train] = used[test] = trained[train] = True
        place = np.cumsum(used) - 1
        self.table = table.take(np.flatnonzero(used), columns)
        self.owner: Ints = np.arange(len(columns))
        self.splits = [(place[train], place[test]) for train, test in splits]
        self.judge = metric.judge(self.table, self.splits)
        if extremes is not None:
            mending = Mending.learn(self.table, place[trained], extremes)
            self.table, self.owner = mending.table(self.table), mending.owner


class ModelScorer:
    """Masks refer to the columns that were folded. One that marks a feature's gaps goes with that feature."""

    def __init__(self, learner: Learner, folded: Folded, most_rows: int | None = None):
        table, rng = folded.table, stream(0, "learner's rows")
        splits = [
            (sample(table, train, most_rows or len(train), rng, in_proportion=True), test)
            for train, test in folded.splits
        ]
        self.learner, self.model, self.judge = learner, learner.model_of(table, splits), folded.judge
        self._owner, self._classes = folded.owner, len(table.classes)
        self._batch = max(8, _BATCH_CELLS // (len(self.judge.truth) * max(self._classes, 1)))

    def score(self, masks: Masks) -> Floats:
        scores = np.empty((len(masks), 3))
        for span, outputs, sizes in self._outputs(masks):
            scores[span, :2], scores[span, 2] = judged(self.judge, outputs, self.model.logarithmic), sizes
        return scores

    def errors(self, masks: Masks) -> Floats:
        """Subsets x 2: the plain error, or RMSE, and the size. It needs no probabilities, so it is quicker."""
        scores = np.empty((len(masks), 2))
        for span, outputs, sizes in self._outputs(masks):
            scores[span, 0], scores[span, 1] = self.judge.loss(outputs), sizes
        return scores

    def forecast(self, mask: Masks) -> Forecast:
        return forecast_of(self.judge, self.outputs(mask))

    def outputs(self, mask: Masks) -> Floats:
        """Outputs x test rows. For classes they are probabilities."""
        ((_, outputs, _),) = self._outputs(mask[None])
        return self._plain(outputs[0])

    def tuned(self, mask: Masks, start: Tuning) -> tuple[Floats, Tuning]:
        """The same under the settings that suit the subset best, and those settings."""
        if not self.learner.tunes:
            return self.outputs(mask), ()
        outputs, tuning = cast(Tuner, self.model).tune(mask[self._owner], start)
        return self._plain(outputs), tuning

    def weigh(self, mask: Masks) -> tuple[Floats, np.ndarray]:
        """A subset's row of `score`, and each feature's share of the importance, added up over the splits."""
        outputs, importances = cast(Weigher, self.model).weigh(mask[self._owner])
        shares = importances / np.maximum(np.abs(importances).sum(axis=1, keepdims=True), 1e-300)
        scores = np.append(judged(self.judge, outputs[None], self.model.logarithmic), mask.sum())
        return scores, np.bincount(self._owner, shares.sum(axis=0))

    def _plain(self, outputs: Floats) -> Floats:
        return probabilities(outputs, self.model.logarithmic) if self._classes else outputs

    def _outputs(self, masks: Masks) -> Iterator[tuple[slice, Floats, Floats]]:
        """The model's raw outputs and sizes, batch by batch."""
        for start in range(0, len(masks), self._batch):
            some = masks[span := slice(start, start + self._batch)]
            mended = some if len(self._owner) == some.shape[1] else some[:, self._owner]
            outputs, sizes = self.model.predict(np.require(mended, bool, ["C", "W"]))
            yield span, outputs, sizes if self.learner.own_size else np.count_nonzero(some, axis=1)


def scorer_of(
    learner: Learner, table: Table, columns: Ints, splits: Sequence[Split], metric: Metric
) -> ModelScorer:
    """On cells as they are, and on all the splits' rows."""
    return ModelScorer(learner, Folded(table, columns, splits, metric))


def judged(judge: Judge, outputs: Floats, logarithmic: bool = False) -> Floats:
    """Subsets x (search score, loss). The outputs are used up."""
    judge.settle(outputs, logarithmic)
    loss = judge.loss(outputs)
    scores = np.column_stack([judge.score(outputs, loss), loss])
    scores[~np.isfinite(scores[:, 1]), 1] = FAILED
    scores[~np.isfinite(scores[:, 0])] = FAILED
    return scores


def forecast_of(judge: Judge, outputs: Floats) -> Forecast:
    """From one subset's probabilities, or its predicted numbers."""
    judge.settle(settled := outputs[None].copy(), False)
    losses, parts = (
        np.array([judge.loss(settled, span)[0] for span in judge.spans]),
        judge.score_parts(settled),
    )
    return Forecast(judge.predictions(settled)[0], outputs.T, losses, losses if parts is None else parts)
