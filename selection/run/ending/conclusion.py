"""From what a search ends with to its outcome."""

import numpy as np
from msgspec.structs import replace

from ...choice.curve import by_search_score, offered
from ...data.cells import Mending
from ...errors import InputError
from ...learners.base import ScorerFactory
from ...records import FAILED, Conclude, Member, Outcome
from ...searches.base import Search
from ...searches.space import SearchSpace, Tally
from .beyond import beyond_the_ring
from .culprits import culprits
from .outer_test import OuterTest

_SMALLEST_TREE = 3  # Nodes.


def concluded(task: Conclude, search: Search, estimator: ScorerFactory | None) -> Outcome:
    space, problem, tally = search.space, search.space.problem, Tally()
    front, choice = search.conclude(task.islands, tally)
    if not offered(problem, front):
        if estimator and not getattr(estimator, "last_failure", None):  # Other agents may have seen them all.
            space.memo(problem.learner).score(space.mask_of([0])[None], tally)
        cause = getattr(estimator, "last_failure", None)
        raise InputError(
            f"No subset could be scored: {task.brief.learner} failed on every one. The last cause was {cause}"
            if cause
            else f"No subset could be scored: {problem.metric.name} was undefined on every one. A class may have too "
            "few rows for the folds."
        )
    if space.genes < len(problem.genes) and not space.limited:
        front += beyond_the_ring(front[-1], space, estimator)
    if problem.learner.explainer:
        front = [_explained(member, space) for member in front]
    if space.plan.measure.of_model and not search.chooses:
        # A lone leaf uses no feature. It is the guess that the estimate is compared with, and no answer.
        front = [member for member in front if member.size >= _SMALLEST_TREE] or front
        # Nor is a larger model that does no better.
        front = [m for n, m in enumerate(front) if all(m.score < smaller.score for smaller in front[:n])]
    if not search.chooses:
        within = offered(problem, front)
        choice = front.index(within[by_search_score(within)])
    # Under a time limit a failure may be a fit that hung, which is not worth waiting for again.
    blames = not (task.search or space.settings.time_limit) and any(i.failures for i in task.islands)
    outcome = Outcome(
        search=task.search,
        learner=task.brief.learner,
        front=tuple(front),
        choice=choice,
        rows=len(space.rows),
        failing=culprits(space, space.mask(front[0].features), tally) if blames else (),
        evaluations=tally.evaluations,
    )
    if not task.search:
        return outcome
    test = OuterTest(problem, problem.folds[task.search - 1], estimator, sizing=True)
    guess = float(np.mean(test.scores(test.forecast((), ())[0]) or -FAILED))
    return replace(outcome, front=tuple(map(test.member, front)), guess=guess)


def _explained(member: Member, space: SearchSpace) -> Member:
    """Without the features that its model of the search's rows never uses and, on all rows, with that model."""
    features, learner = member.features, space.problem.learner
    while np.isin(features, space.columns).all():
        part = space.part(features)
        owner: np.ndarray = np.arange(len(features))
        if space.extremes is not None:
            mending = Mending.learn(part, np.arange(part.rows), space.extremes)
            part, owner = mending.table(part), mending.owner
        text, _, used = learner.explain(part)
        needed = space.features(space.mask([features[place] for place in owner[used]]))
        if needed in (features, ()):
            size = member.size if space.plan.measure.of_model else space.problem.cost_of(features)
            return replace(member, features=features, size=size, tree=None if space.brief.search else text)
        features = needed
    return member
