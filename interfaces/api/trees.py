"""C4.5 as a scikit-learn classifier."""

from ...selection.arrays import Floats
from ...selection.data.table import Table
from ...selection.learners.c45.model import Tree
from .classifier import TableClassifier


class C45Classifier(TableClassifier):
    """The learner `c45`, which agrees with Weka's J48. It takes categories and missing values as they are.

    Once fitted, `tree_` prints as text and has `size` (all nodes) and `leaves`.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> print(C45Classifier().fit(X[["petal width (cm)"]], y).tree_)
    petal width (cm) <= 0.6: 0 (50.0)
    petal width (cm) > 0.6
    |   petal width (cm) <= 1.7: 1 (54.0/5.0)
    |   petal width (cm) > 1.7: 2 (46.0/1.0)
    """

    def _learn(self, table: Table) -> None:
        self.tree_ = Tree.learn(table)

    def _probabilities(self, values: Floats) -> Floats:
        return self.tree_.probabilities(values)
