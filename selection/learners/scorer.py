"""A built-in learner's model and a judge, joined into a scorer."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..arrays import Floats, Ints, Masks, Split
from ..data.table import Table
from ..metrics.base import Metric
from ..records import FAILED
from .base import Forecast, Model, Probe

# Outputs per batch. They stay in the processor's cache between the model and the judge.
_BATCH_CELLS = 2**18


class ModelScorer:
    def __init__(
        self,
        model: Callable[[Table, Sequence[Split]], Model],
        table: Table,
        columns: Ints,
        splits: Sequence[Split],
        metric: Metric,
    ):
        used = np.zeros(table.rows, dtype=bool)
        for train, test in splits:
            used[train] = used[test] = True
        place = np.cumsum(used) - 1
        part = table.take(np.flatnonzero(used), columns)
        local = [(place[train], place[test]) for train, test in splits]
        self.model = model(part, local)
        self.judge = metric.judge(part, local)
        self._batch = max(8, _BATCH_CELLS // (len(self.judge.truth) * max(len(table.classes), 1)))

    def score(self, masks: Masks) -> Floats:
        scores = np.empty((len(masks), 3))
        for span, outputs, sizes in self._outputs(masks):
            self.judge.settle(outputs, self.model.logarithmic)
            scores[span, 1] = loss = self.judge.loss(outputs)
            scores[span, 0] = self.judge.score(outputs, loss)
            scores[span, 2] = sizes
        scores[~np.isfinite(scores[:, 0]), :2] = FAILED
        return scores

    def errors(self, masks: Masks) -> Floats:
        """Subsets x 2: the plain error, or RMSE, and the size. It needs no probabilities, so it is quicker."""
        scores = np.empty((len(masks), 2))
        for span, outputs, sizes in self._outputs(masks):
            scores[span, 0], scores[span, 1] = self.judge.loss(outputs), sizes
        return scores

    def forecast(self, mask: Masks) -> Forecast:
        ((_, outputs, sizes),) = self._outputs(mask[None])
        self.judge.settle(outputs, self.model.logarithmic)
        losses = np.array([self.judge.loss(outputs, span)[0] for span in self.judge.spans])
        parts = self.judge.parts(outputs)
        return Forecast(
            predictions=self.judge.predictions(outputs)[0],
            evidence=outputs[0].T,
            losses=losses,
            parts=losses if parts is None else parts,
            size=float(sizes[0]),
        )

    def probe(self, masks: Masks) -> Probe:
        splits = len(self.judge.spans)
        if weigh := getattr(self.model, "weigh", None):
            each = np.broadcast_to(masks, (splits, masks.shape[-1]))
            parts, importances = zip(*map(weigh, each, range(splits)), strict=True)
            outputs = np.hstack(parts)[None]
        else:
            ((_, outputs, _),), importances = self._outputs(masks[None]), (np.zeros(len(masks)),) * splits
        self.judge.settle(outputs, self.model.logarithmic)
        loss = self.judge.loss(outputs)
        score, shares = self.judge.score(outputs, loss), self.judge.parts(outputs)
        if shares is None:
            shares = np.array([self.judge.loss(outputs, span)[0] for span in self.judge.spans])
        if not np.isfinite(score[0]):
            score = loss = np.array([FAILED])
        return Probe(float(score[0]), float(loss[0]), shares, np.array(importances))

    def _outputs(self, masks: Masks) -> Iterator[tuple[slice, Floats, Floats]]:
        """The model's raw outputs and sizes, batch by batch."""
        masks = np.require(masks, dtype=bool, requirements=["C", "W"])
        for start in range(0, len(masks), self._batch):
            span = slice(start, start + self._batch)
            yield span, *self.model.predict(masks[span])
