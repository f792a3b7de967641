"""An outer fold's part in the estimate, once the other folds have chosen its size."""

from functools import cache

import numpy as np

from ...data.folds import sample
from ...learners import learner_named
from ...learners.base import Forecast, ScorerFactory
from ...learners.scorer import Folded, ModelScorer
from ...model.predicted import packed, packed_rows
from ...plan import SEARCH_ROWS
from ...problem import Problem
from ...randomness import stream
from ...records import Appraisal, Appraise, Assessment, Change, Member
from ...searches import extremes_of
from .changes import trades
from .outer_test import OuterTest


def appraised(problem: Problem, task: Appraise, estimator: ScorerFactory | None) -> Appraisal:
    test = OuterTest(problem, problem.outer[task.search - 1], estimator)
    forecast, member, own = cache(test.forecast), task.front[task.point], task.front[task.own]
    everything = tuple(range(problem.table.features))
    selected = forecast(member.features, member.blend)
    whole = selected if member.features == everything else forecast(everything, task.front[-1].blend)

    def evidence(point: Member) -> bytes:
        kept = problem.table.kind.evidence(forecast(point.features, point.blend)[0].evidence)
        return packed(kept, "<f4")

    def assessment(forecast: Forecast, rows: int) -> Assessment:
        predictions = packed(forecast.predictions, "<f8")
        return Assessment(loss=test.loss(forecast), rows=rows, predictions=predictions)

    return Appraisal(
        search=task.search,
        selected=assessment(*selected),
        all_features=assessment(*whole),
        no_features=assessment(*forecast((), ())),
        evidence=evidence(member),
        own_evidence=b"" if own.features == member.features else evidence(own),
        rows=packed_rows(test.test),
        changes=_changes(problem, task, estimator),
    )


def _changes(problem: Problem, task: Appraise, estimator: ScorerFactory | None) -> tuple[Change, ...]:
    """They are tried with the quick model of the blend's largest part, and on as many rows as a search uses."""
    member, rng = task.front[task.point], stream(problem.settings.seed, "changes", task.search)
    learner = learner_named(member.blend[0].learner)
    tried = trades(problem, task, learner.appraisals)
    subsets = [member.features, *(trade.applied(member.features) for trade in tried)]
    train, test = (
        sample(problem.table, rows, SEARCH_ROWS, rng, in_proportion=True) if learner.sampled else rows
        for rows in problem.outer[task.search - 1]
    )
    outer_test, scorer = OuterTest(problem, (train, test), estimator), None
    columns = np.array(sorted({feature for subset in subsets for feature in subset}))
    if learner.model:
        folded = Folded(
            outer_test.taught, columns, [(train, test)], problem.metric, extremes_of(problem.settings)
        )
        scorer = ModelScorer(learner, folded, learner.rows)
    before, *afters = (
        outer_test.loss(
            scorer.forecast(np.isin(columns, subset))
            if scorer and subset
            else outer_test.forecast(subset, ())[0]
        )
        for subset in subsets
    )
    return tuple(
        Change(feature=trade.out[0], rise=after - before, substitute=trade.into[0] if trade.into else None)
        for trade, after in zip(tried, afters, strict=True)
        if before is not None and after is not None
    )
