"""Naive Bayes as a scikit-learn classifier."""

import numpy as np

from ...selection.arrays import Floats
from ...selection.data.table import Table
from ...selection.learners.bayes.likelihoods import learn
from .classifier import TableClassifier


class NaiveBayesClassifier(TableClassifier):
    """The learner `nb`, which agrees with Weka's NaiveBayes. It takes categories and missing values as they are.

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> NaiveBayesClassifier().fit(X, y).score(X, y)
    0.96
    """

    def _learn(self, table: Table) -> None:
        self._likelihoods = learn(
            table.values, table.arity, table.target, len(table.classes), table.row_weights()
        )

    def _probabilities(self, values: Floats) -> Floats:
        logs = self._likelihoods.log_joint(values)
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)
