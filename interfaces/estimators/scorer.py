"""From a worker's predictions to scores. The judges of the built-in learners do the counting."""

from collections.abc import Callable, Sequence

import numpy as np

from ...selection.arrays import Floats, Ints, Masks, Split
from ...selection.data.table import Table
from ...selection.learners.base import Forecast
from ...selection.metrics.base import Judge, Metric
from ...selection.records import FAILED
from .fitting import Answer, Failure, Request

# With a rare class, a model may predict the majority from any subset. A trace of Brier's score then tells
# the subsets apart, and is too small to outweigh a real difference in the metric.
_TIE_BREAK = 1e-3


class EstimatorScorer:
    def __init__(
        self,
        ask: Callable[[Request], Answer | Failure],
        table: Table,
        columns: Ints,
        splits: Sequence[Split],
        metric: Metric,
        scored: Callable[[Ints, float, float], None] | None = None,
    ):
        """`scored` is told the features, score and loss of each subset as soon as they are known."""
        self._scored = scored
        self._ask, self._columns, self._splits, self._metric = ask, columns, splits, metric
        self._kind, self._times = table.kind, table.kind.times(table.target) if table.kind.over_time else None
        self._classes = np.arange(len(table.classes))
        self._judge = metric.judge(table, splits) if metric.scorer is None else Judge(table, splits, metric)
        self._counted = bool(
            table.classes and metric.pooled
        )  # Whether the metric looks only at predicted classes.

    def score(self, masks: Masks) -> Floats:
        scores = np.full((len(masks), 3), FAILED)
        scores[:, 2] = masks.sum(axis=1)
        wanted = self._metric.scorer is None if self._kind.nominal else self._metric.needs_probabilities
        for row, mask in enumerate(masks):
            scores[row, :2] = self._scores(mask, self._answer(mask, evidence=wanted))
        return scores

    def works(self) -> bool:
        """Whether all the columns together get a score."""
        return bool(self.score(np.ones((1, len(self._columns)), dtype=bool))[0, 0] < FAILED)

    def forecast(self, mask: Masks) -> Forecast:
        return self._forecast(self._answer(mask, evidence=True))

    def _scores(self, mask: Masks, answer: Answer | Failure) -> tuple[float, float]:
        if isinstance(answer, Failure) or not np.isfinite(loss := self._loss(answer)):
            return FAILED, FAILED
        score = loss + float(self._tie_break(answer).mean())
        if self._scored:
            self._scored(self._columns[mask], score, loss)
        return score, loss

    def _forecast(self, answer: Answer | Failure) -> Forecast:
        if isinstance(answer, Failure):
            rows, undefined = len(self._judge.truth), np.full(len(self._splits), np.nan)
            evidence = np.zeros((rows, max(len(self._classes), 1)))
            return Forecast(np.full(rows, np.nan), evidence, undefined, undefined)
        losses, ties, spans = self._losses(answer), self._tie_break(answer), self._judge.spans
        parts = self._judge.parts(self._outputs(answer)) if self._metric.compiled else None
        return Forecast(
            predictions=answer.predictions,
            evidence=answer.predictions[:, None] if answer.evidence is None else answer.evidence,
            losses=losses,
            parts=losses + [ties[span].mean() for span in spans] if parts is None else parts + ties,
        )

    def _answer(self, mask: Masks, evidence: bool) -> Answer | Failure:
        times = self._times if evidence else None
        return self._ask(Request(self._columns[mask], self._splits, self._metric, evidence, times))

    def _loss(self, answer: Answer) -> float:
        if self._metric.scorer is None:
            return float(self._judge.loss(self._outputs(answer))[0])
        losses = self._losses(answer)
        return np.nan if np.isnan(losses).all() else float(np.nanmean(losses))

    def _losses(self, answer: Answer) -> Floats:
        if answer.scores is not None:
            return np.array([self._metric.as_loss(score) for score in answer.scores])
        outputs = self._outputs(answer)
        return np.array([self._judge.loss(outputs, span)[0] for span in self._judge.spans])

    def _outputs(self, answer: Answer) -> Floats:
        """1 x classes x rows, as a built-in learner would give them, but true to the estimator's `predict`."""
        if answer.evidence is None:
            return self._kind.outputs(answer.predictions)[None, None]
        outputs = answer.evidence.T
        if not self._kind.nominal:
            return outputs[None]
        if self._counted:
            outputs = self._classes[:, None] == answer.predictions
        elif self._metric.needs_order and self._metric.two_classes:
            # The judge ranks rows by the odds of the positive class. Ranks survive float32, and margins may not.
            outputs = np.ones_like(outputs)
            positive = answer.evidence[:, self._metric.positive]
            outputs[self._metric.positive] = np.unique(positive, return_inverse=True)[1]
        return np.ascontiguousarray(outputs[None], dtype=np.float32)

    def _tie_break(self, answer: Answer) -> Floats:
        if answer.evidence is None or not (answer.probabilities and self._counted):
            return np.zeros(len(answer.predictions))
        gaps = answer.evidence - (self._judge.truth[:, None] == self._classes)
        return _TIE_BREAK * (gaps**2).sum(axis=1) / 2
