"""The few subsets that a user's estimator is fitted on, from what the built-in learners found."""

import math
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ...problem import Problem
from ...records import Step, Trial
from .. import budget

# Sizes to offer, against the size of the winner's choice: the estimator may need more features than it, or fewer.
_FACTORS = (1.4, 0.7, 2, 0.5, 3, 0.3, 6, 0.15, 1.2, 0.85, 12, 0.05)


def shortlist(problem: Problem, trials: Sequence[Trial], supported: Sequence[int]) -> tuple[Step, ...]:
    """Largest first. Only their features and their optimism are of use."""
    steps, backed = dict[frozenset[int], Step](), set(supported)
    backed = {*problem.forced, *(f for gene in problem.genes if backed.intersection(gene) for f in gene)}
    for step in _offers(problem, sorted(trials, key=lambda trial: trial.score), backed):
        if step.features and problem.allows(step.features) and len(steps) < budget.SHORTLIST:
            steps.setdefault(frozenset(step.features), replace(step, features=tuple(sorted(step.features))))
    size = problem.cost_of if problem.priced else len
    return tuple(sorted(steps.values(), key=lambda step: -size(step.features)))


def _offers(problem: Problem, trials: Sequence[Trial], backed: set[int]) -> Iterator[Step]:
    """But for all features and the finalists' own choices, they hold only features that a test has `backed`."""

    def bare(*features: int) -> Step:
        return Step(
            features=tuple({*problem.forced, *features}), score=0.0, loss=0.0, optimism=0.0, margin=0.0
        )

    def nearest(trial: Trial, factor: float) -> Step:
        size = len(trial.features) * factor
        steps = trial.path.steps if trial.path else [bare(*trial.features)]
        return min(
            steps,
            key=lambda step: (
                abs(math.log(len(step.features) / size)),
                set(step.features) != set(trial.features),
            ),
        )

    table, entered = problem.table, [trial for trial in trials if trial.features]
    yield bare(*(feature for gene in problem.genes for feature in gene))
    yield from (nearest(trial, 1) for trial in entered[:2])
    # The built-in learners see nothing in free text, which the estimator may read.
    if text := [f for gene in problem.genes if table.arity[list(gene)].max() > table.rows / 2 for f in gene]:
        yield from (bare(*text), bare(*text, *(entered[0].features if entered else ())))
    for trial in entered:
        for step in (nearest(trial, factor) for factor in _FACTORS):
            yield replace(step, features=tuple(backed.intersection(step.features)) or step.features)
