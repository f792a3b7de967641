"""The points of a front that a screened ring cannot spell: ever more of the related features, and all features.

They are not searched, and one inner split must do for their scores.
"""

from itertools import chain
from typing import cast

import numpy as np
from msgspec.structs import replace

from ... import memory
from ...data.folds import sample
from ...learners.base import ScorerFactory
from ...learners.scorer import ModelScorer
from ...learners.tuning import Validation
from ...model.blending import blend_of
from ...model.training import trained
from ...records import FAILED, Member, Part
from ...searches.space import SearchSpace
from .outer_test import OuterTest

_LEAST_STEP = 1.5  # From one size to the next.
_BLEND_ROWS = 1_000  # On either side of the split that weighs the learners on all features.


def beyond_the_ring(largest: Member, space: SearchSpace, estimator: ScorerFactory | None) -> list[Member]:
    """`largest` is the ring's last point. Those that add related features to it keep its model."""
    problem, measure, further = space.problem, space.plan.measure, space.brief.further
    sizes, points = (
        largest.size + np.cumsum([measure.prices[list(gene)].sum() for gene in further]),
        [largest],
    )
    for bound in () if measure.of_model else space.plan.bounds[:-1].tolist():
        count = int(np.searchsorted(sizes, bound, side="right"))
        if count and bound > largest.bound and sizes[count - 1] >= _LEAST_STEP * points[-1].size:
            features = tuple(sorted(chain(largest.features, *further[:count])))
            points.append(replace(largest, features=features, size=float(sizes[count - 1]), bound=bound))
    # A model is dense. On all features of a large sparse table it could learn from only a few of the rows.
    if not problem.table.sparse or problem.table.rows * problem.table.features <= memory.CELLS:
        everything = tuple(sorted(chain(problem.forced, *problem.genes)))
        size = largest.size if measure.of_model else measure.most
        blend = largest.blend if problem.learner.imports else _blend_of_all(everything, space)
        points.append(replace(largest, features=everything, size=size, bound=measure.most, blend=blend))
    if space.brief.search:  # Only the search on all rows shows its scores.
        return points[1:]
    tested = map(OuterTest(problem, space.splits[0], estimator).member, points[1:])
    return [
        replace(
            point,
            score=float(np.mean(own.test_scores or FAILED)),
            loss=FAILED if own.test_loss is None else own.test_loss,
        )
        for point, own in zip(points[1:], tested, strict=True)
    ]


def _blend_of_all(everything: tuple[int, ...], space: SearchSpace) -> tuple[Part, ...]:
    """Each learner is tuned on all the ring's genes. Those were picked on these very rows, which flatters a learner
    that uses them all. So the weights come from fits on all features."""
    table, metric, columns = space.problem.table, space.problem.metric, np.ones(len(space.columns), bool)
    parts = [
        Part(
            learner=each.name,
            weight=1.0,
            tuning=cast(ModelScorer, space.memo(each).scorer).tuned(columns, ())[1],
        )
        for each in space.plan.distinct
    ]
    if len(parts) == 1:
        return tuple(parts)
    train, test = (sample(table, side, _BLEND_ROWS, space.stream("all features")) for side in space.splits[0])
    model = trained(table, train, everything, parts, metric, space.extremes)
    step = max(1, memory.PASSING_CELLS // len(everything))
    pieces = (
        table.take(test[start : start + step], np.array(everything)).values
        for start in range(0, len(test), step)
    )
    outputs = list(
        np.concatenate([[part.outputs(values) for part in model.parts] for values in pieces], axis=2)
    )
    return blend_of(parts, outputs, Validation(space.table, [(train, test)]))[0]
