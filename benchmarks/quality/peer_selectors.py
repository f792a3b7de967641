"""The other selectors. Each takes a Bench and a seed, and returns a mask of features."""

import random
import time
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import pandas as pd
from boruta import BorutaPy
from mlxtend.feature_selection import SequentialFeatureSelector as MlxtendSelector
from mrmr import mrmr_classif
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SequentialFeatureSelector, f_classif, mutual_info_classif
from sklearn_genetic import GAFeatureSelectionCV
from sklearn_genetic.callbacks.base import BaseCallback

from benchmarks.quality import practice
from benchmarks.quality.peer_learner import CellClassifier

GENETIC_SECONDS = 2
MOST_FEATURES = 40  # For mlxtend and mRMR, which need to be told.


def shortcut(bench):
    """While this is open, the wrappers get their cross-validated accuracies from Skerry's kernels."""
    stack = ExitStack()
    stack.enter_context(patch("sklearn_genetic.genetic_search.cross_validate", bench.cross_validate))
    stack.enter_context(patch("mlxtend.feature_selection.utilities.cross_val_score", bench.cross_val_score))
    stack.enter_context(patch("sklearn.feature_selection._sequential.cross_val_score", bench.cross_val_score))
    return stack


def genetic(bench, seed):
    random.seed(seed)
    np.random.seed(seed)
    selector = GAFeatureSelectionCV(CellClassifier(bench), cv=bench.splits, verbose=False, refit=False)
    deadline = time.process_time() + GENETIC_SECONDS
    selector.fit(bench.cells, bench.table.target, callbacks=[stop_at(deadline)])
    return selector.support_


def stop_at(deadline):
    class Stop(BaseCallback):
        def on_step(self, record=None, logbook=None, estimator=None):
            return time.process_time() > deadline

    return Stop()


def mlxtend_sequential(bench, seed):
    sizes = (1, min(bench.table.features, MOST_FEATURES))
    selector = MlxtendSelector(CellClassifier(bench), k_features=sizes, cv=bench.splits, scoring="accuracy")
    selector.fit(bench.cells, bench.table.target)
    return np.isin(np.arange(bench.table.features), selector.k_feature_idx_)


def sklearn_sequential(bench, seed):
    selector = SequentialFeatureSelector(CellClassifier(bench), tol=1e-4, cv=bench.splits)
    return selector.fit(bench.cells, bench.table.target).get_support()


def boruta(bench, seed):
    forest = RandomForestClassifier(max_depth=5, class_weight="balanced")
    selector = BorutaPy(forest, random_state=seed).fit(practice.filled(bench.frame), bench.table.target)
    return selector.ranking_ <= max(2, selector.ranking_.min())  # Confirmed and tentative.


def mrmr(bench, seed):
    X, y = pd.DataFrame(practice.filled(bench.frame)), pd.Series(bench.table.target)
    order = mrmr_classif(X, y, K=min(X.shape[1], MOST_FEATURES), n_jobs=1, show_progress=False)
    return _best_head(bench, [order])


def k_best(bench, seed):
    """SelectKBest, with k and the score function chosen by cross-validation."""
    X, y = practice.filled(bench.frame), bench.table.target
    information = mutual_info_classif(X, y, discrete_features=bench.table.arity > 0, random_state=seed)
    return _best_head(bench, [np.argsort(-np.nan_to_num(s)) for s in (f_classif(X, y)[0], information)])


def _on_frame(select):
    return lambda bench, seed: bench.frame.columns.isin(
        select(bench.frame, pd.Series(bench.table.target), "accuracy")
    )


def _best_head(bench, orders):
    heads = sorted((order[:k] for order in orders for k in range(1, len(order) + 1)), key=len)
    masks = np.array([np.isin(np.arange(bench.table.features), head) for head in heads])
    return masks[bench.accuracy(masks).argmax()]


PEERS = {
    "LightGBM elimination": _on_frame(practice.elimination),
    "Random-forest importance": _on_frame(practice.forest_importance),
    "Boruta": boruta,
    "sklearn-genetic-opt": genetic,
    "mlxtend sequential": mlxtend_sequential,
    "scikit-learn sequential": sklearn_sequential,
    "mRMR": mrmr,
    "SelectKBest": k_best,
}
