"""The curve of loss against size on unseen rows, from the fronts of the folds' searches."""

from collections.abc import Sequence

import numpy as np

from ..plan import Plan
from ..problem import Problem
from ..records import Member, Outcome
from ..searches import search_class
from .rule import TOLERANCE, smallest_sound

_LEVEL = 0.05  # Without unseen rows, a search score within this share of the best is taken for as good.


def point_at(front: Sequence[Member], bound: float) -> int:
    """The largest within the bound, or else the smallest."""
    return max((n for n, member in enumerate(front) if member.bound <= bound), default=0)


def _point_for(front: Sequence[Member], bound: float, plan: Plan) -> Member:
    """A model's own size varies with its rows. So the next larger point stands in for one that a front lacks."""
    if plan.measure.of_model:
        return next((member for member in front if member.bound >= bound), front[-1])
    return front[point_at(front, bound)]


def offered(problem: Problem, front: Sequence[Member]) -> list[Member]:
    """The points that are within the user's caps."""
    return [member for member in front if problem.allows(member.features)]


def by_search_score(front: Sequence[Member]) -> int:
    """The choice without unseen rows: of a run that was cut short, and of a fold for the test of signal."""
    best = min((member.score for member in front), default=0.0)
    return next((n for n, member in enumerate(front) if member.score <= best + _LEVEL * abs(best)), 0)


def chosen(problem: Problem, plan: Plan, outcomes: Sequence[Outcome], search: int) -> Member:
    """A search's subset of the size that the folds choose. A fold has no say in its own.

    Nor have the folds that test any of its rows, as repeated ones do, unless all the others are such.
    """
    own = outcomes[search]
    if search_class(problem.settings.search).chooses:
        return own.front[own.choice]
    tests = [test for _, test in problem.folds]
    others = [fold for fold in range(len(tests)) if fold + 1 != search]
    if search and sum(map(len, tests)) > len(np.unique(np.concatenate(tests))):
        others = [fold for fold in others if not np.isin(tests[fold], tests[search - 1]).any()] or others
    rows = np.concatenate([tests[fold] for fold in others])
    folds = [outcomes[fold + 1] for fold in others]
    repeats = len(rows) / np.count_nonzero(np.bincount(rows))
    tolerance = TOLERANCE if problem.settings.tolerance is None else problem.settings.tolerance

    def among(front: Sequence[Member], fronts: Sequence[Sequence[Member]], capped: bool) -> Member:
        tested = [
            (f, points)
            for f, whole in zip(folds, fronts, strict=True)
            if (points := [m for m in whole if m.test_scores])
        ]
        if not tested:
            return front[by_search_score(front)]
        bounds = sorted({member.bound for _, points in tested for member in points})
        scores = [
            [s for _, points in tested for s in _point_for(points, b, plan).test_scores] for b in bounds
        ]
        if capped:  # No size within the cap is sound, so the best of them is the nearest.
            return _point_for(front, bounds[np.mean(scores, axis=1).argmin()], plan)
        guess = float(np.mean([fold.guess for fold, _ in tested]))
        return _point_for(front, bounds[smallest_sound(np.array(scores), guess, tolerance, repeats)], plan)

    # A cap has no say unless it binds, and neither has the point that was added for it.
    fronts = [own.front, *(fold.front for fold in folds)]
    usual = [[member for member in front if member.bound in plan.bounds] or front for front in fronts]
    free = among(usual[0], usual[1:], False)
    if problem.allows(free.features):
        return free
    return among(offered(problem, own.front), [offered(problem, front) for front in fronts[1:]], True)
