"""How much work a search gets. It follows from the table's shape, never from the machine."""

from ..learners import ESTIMATOR, Learner
from ..problem import Problem

# A search that screens keeps this many genes.
POOL = 300
RACE_ROWS = 2_500


def evaluations(problem: Problem, learner: Learner, genes: int) -> int:
    """The number of proposals in one search."""
    if problem.settings.evaluations:
        return problem.settings.evaluations
    # A metric that calls scikit-learn makes any learner as slow as a user's.
    own = learner if problem.metric.compiled else ESTIMATOR
    budget = int(own.evaluations * min(1, own.small / min(problem.table.rows, own.rows)))
    # A tiny space is covered long before that.
    return min(budget, max(400, 2 * 2 ** min(genes, 20)))
