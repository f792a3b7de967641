"""Skerry's learners as a scikit-learn estimator, for the peers that wrap one.

Peers take numeric arrays only. So they are handed an array of cell numbers, from which the estimator reads
which rows and columns are meant; nominal features and missing values then reach the learner intact.
"""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import cross_val_score

from benchmarks.common import cpu_seconds
from skerry.interfaces.estimators import as_frame
from skerry.selection.learners import LEARNERS
from skerry.selection.learners.scorer import scorer_of
from skerry.selection.metrics import ACCURACY

QUICK = ("linear", "nb", "knn")  # With `kernel` or `boost`, the wrappers would need days.


class Bench:
    """The training rows of one outer fold, and the quick learner that does best on all their features."""

    def __init__(self, table, splits):
        self.table, self.splits, self.frame = table, splits, as_frame(table.values, table)
        everything = np.ones((1, table.features), bool)
        scorers = {
            name: scorer_of(LEARNERS[name], table, np.arange(table.features), splits, ACCURACY)
            for name in QUICK
        }
        self.learner = min(QUICK, key=lambda name: scorers[name].errors(everything)[0, 0])
        self.cells = np.arange(table.rows * table.features, dtype=float).reshape(table.rows, -1)
        self.asked = []  # The subsets that went through the shortcut.
        self._scorer = self.scorer(np.arange(table.features), splits)

    def __deepcopy__(self, memo):
        return self

    def scorer(self, columns, splits):
        return scorer_of(LEARNERS[self.learner], self.table, columns, splits, ACCURACY)

    def accuracy(self, masks):
        return 1 - self._scorer.errors(masks)[:, 0]

    def cross_val_score(self, estimator, cells, *args, **kwargs):
        """Stands in for scikit-learn's, on the same folds, without its milliseconds of overhead."""
        mask = np.zeros((1, self.table.features), bool)
        mask[0, cells[0].astype(int)] = True
        self.asked.append(mask[0])
        return self.accuracy(mask)

    def seconds_spared(self):
        """What the subsets asked for would have cost through scikit-learn, from timing five of them."""
        asked, self.asked = [mask for mask in self.asked if mask.any()], []
        if not asked:
            return 0.0
        some = [asked[i] for i in np.linspace(0, len(asked) - 1, 5).astype(int)]
        learner, y = CellClassifier(self), self.table.target
        seconds, _ = cpu_seconds(
            lambda: [cross_val_score(learner, self.cells[:, m], y, cv=self.splits) for m in some]
        )
        return seconds / len(some) * len(asked)

    def cross_validate(self, estimator, cells, *args, **kwargs):
        scores = self.cross_val_score(estimator, cells).repeat(len(self.splits))
        return {"test_score": scores, "fit_time": scores * 0, "score_time": scores * 0}


class CellClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, bench):
        self.bench = bench

    def fit(self, cells, y):
        self.classes_ = np.unique(y)
        self.rows_ = self._rows(cells)
        return self

    def predict(self, cells):
        columns = cells[0].astype(int) % self.bench.table.features
        scorer = self.bench.scorer(columns, [(self.rows_, self._rows(cells))])
        return scorer.forecast(np.ones(len(columns), bool)).predictions.astype(int)

    def _rows(self, cells):
        return cells[:, 0].astype(int) // self.bench.table.features
