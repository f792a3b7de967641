"""What is decided once for a problem, and is then the same in every search.

It follows from the table's shape and the settings, never from the machine.
"""

from dataclasses import dataclass

import numpy as np

from . import memory
from .arrays import Floats
from .learners import AUTO, ESTIMATOR, Learner, blended
from .problem import Problem
from .sizes import Measure, measure_of

# A ring searches among the filters' best genes: one for every three rows, within these limits. Among more, as in
# Fan and Lv's sure screening, it would mostly find lucky ones.
FEWEST_GENES, MOST_GENES, ROWS_A_GENE = 64, 512, 3
EPOCHS = 12
ISLANDS = 3  # Of a learner that was named.
FEWEST_FOLDS, MOST_FOLDS = 3, 5  # Inner ones.
# Scoring a subset should take about so many training rows, over all inner folds. Budgets are stated for that.
FITTED_ROWS = 4_000
# A search uses up to so many rows, or so many cells if those are more rows.
SEARCH_ROWS, SEARCH_CELLS = 20_000, 4_000_000
_LONGEST_EPOCH = 10  # In default ones. Only between epochs can a search be saved or stopped.
_FEWEST_ROWS = 200
_FEWEST_GENES_TO_PROPOSE = 5  # Of fewer, a user's estimator can try every subset itself.


@dataclass(frozen=True, eq=False)
class Plan:
    learners: tuple[Learner, ...]  # One for each island, in the order of the ring.
    proposals: tuple[int, ...]  # Likewise.
    epochs: int
    measure: Measure
    bounds: Floats  # Of the front's sizes.
    genes: int  # The most that a search keeps.
    rows: int  # Likewise. It takes a sample of more.
    folds: int  # A search cuts its rows into so many,
    tested_folds: int  # and tests on so many of them.
    past_cap: bool  # Whether a search ignores the cap, which then only cuts its front.

    @property
    def distinct(self) -> tuple[Learner, ...]:
        return tuple(dict.fromkeys(self.learners))

    def learner_of(self, island: int) -> Learner:
        return self.learners[island % len(self.learners)]


def plan_for(problem: Problem, ring: bool = True) -> Plan:
    """A search that is not the `ring` has one learner, sees every gene and keeps within the caps."""
    table, settings = problem.table, problem.settings
    learners = _ring(problem) if ring else (problem.learner,)
    genes = int(np.clip(table.rows // ROWS_A_GENE, FEWEST_GENES, MOST_GENES)) if ring else len(problem.genes)
    columns = table.features if len(problem.genes) <= genes else genes + len(problem.forced)
    own = not learners[0].model  # Whether a user's estimator does all the searching.
    rows = min(
        len(problem.training_rows(0)),
        max(_rows_for(each, problem, columns) for each in learners if each.model or own),
    )
    folds = settings.inner or (
        FEWEST_FOLDS if own else int(np.clip(1 + FITTED_ROWS // rows, FEWEST_FOLDS, MOST_FOLDS))
    )
    fitted = rows * (folds - 1) / folds
    tested = folds if settings.inner or own else int(np.clip(round(FITTED_ROWS / fitted), 1, folds))
    usual = [_proposals(learner, problem, tested * fitted) for learner in learners]
    share = settings.evaluations / sum(usual) if settings.evaluations else 1
    measure = measure_of(problem, problem.learner)
    return Plan(
        learners=learners,
        proposals=tuple(max(1, int(count * share)) for count in usual),
        epochs=max(EPOCHS, int(EPOCHS * share / _LONGEST_EPOCH)),
        measure=measure,
        bounds=measure.bounds(problem),
        genes=genes,
        rows=rows,
        folds=folds,
        tested_folds=tested,
        past_cap=ring
        and not own
        and measure.cap is not None
        and None in (settings.max_features, settings.max_cost),
    )


def proposes_for_estimator(problem: Problem) -> bool:
    """Whether built-in learners search on behalf of a user's estimator. Given a budget, it searches itself.

    So it does where the table has free text, in which they would see nothing.
    """
    table = problem.table
    return bool(
        problem.learner.imports
        and not problem.settings.evaluations
        and len(problem.genes) >= _FEWEST_GENES_TO_PROPOSE
        and table.arity.max() <= table.rows / 2
    )


def _ring(problem: Problem) -> tuple[Learner, ...]:
    learner, islands = problem.learner, problem.settings.islands
    if proposes_for_estimator(problem):
        kinds = blended(problem.table)
        return (*(kinds[i % len(kinds)] for i in range(max((islands or 0) - 1, len(kinds)))), learner)
    if learner.name != AUTO:
        return (learner,) * (islands or (ISLANDS if learner.model else 1))
    kinds = blended(problem.table)
    return tuple(kinds[i % len(kinds)] for i in range(islands or len(kinds)))


def _rows_for(learner: Learner, problem: Problem, columns: int) -> int:
    if not learner.sampled:
        return problem.table.rows
    room = memory.CELLS // (columns * max(len(problem.table.classes), 1))
    return max(_FEWEST_ROWS, min(learner.rows, room, max(SEARCH_ROWS, SEARCH_CELLS // columns)))


def _proposals(learner: Learner, problem: Problem, fitted_rows: float) -> float:
    if not learner.model:
        return learner.proposals
    # A metric that calls scikit-learn makes any learner as slow as a user's.
    most = (
        learner.proposals
        if problem.metric.compiled
        else min(learner.proposals, ESTIMATOR.proposals / ISLANDS)
    )
    return most * min(1, FITTED_ROWS / fitted_rows)
