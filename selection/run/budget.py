"""How much work a search gets. It follows from the table's shape, never from the machine."""

from ..learners import ESTIMATOR, Learner
from ..problem import Problem

POOL = 300  # A search that screens keeps this many genes.
HEAT_ROWS = 1_200
SHORTLIST = 10  # Subsets that a user's estimator decides among.


def evaluations(problem: Problem, learner: Learner, genes: int, after_path: bool = False) -> int:
    """The number of proposals in one search."""
    if problem.settings.evaluations:
        return problem.settings.evaluations
    rows = min(problem.table.rows, learner.rows)
    if after_path:
        # On few rows its gains would be lost in noise, and on many each proposal is costly. A handful are all tried.
        budget = int(learner.refinements * min(1, 6_000 / rows, rows / 1_500 + 0.15))
        # Elimination is weakest where few features are left, and blind to costs.
        if problem.priced or (problem.settings.max_features or genes) < genes:
            budget = max(budget, min(6 * learner.refinements, 96, 600_000 // rows))
        if problem.priced:
            budget = max(budget, int(6 * learner.refinements * min(1, learner.small / rows)))
        budget = max(budget, 2**genes) if learner.refinements and genes <= 4 else budget
    else:
        budget = int(learner.evaluations * min(1, learner.small / rows))
    # A metric that calls scikit-learn makes any learner as slow as a user's.
    budget = budget if problem.metric.compiled else min(budget, ESTIMATOR.evaluations)
    # A tiny space is covered long before that.
    return min(budget, max(400, 2 * 2 ** min(genes, 20)))
