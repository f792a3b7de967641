"""The CPU time of one selection on DLBCL, beside that of a Cox lasso whose penalty is chosen on five folds.

python -m benchmarks.outcomes.speed
"""

import warnings
from functools import partial

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from threadpoolctl import threadpool_limits

from benchmarks.common import cpu_seconds, print_table
from benchmarks.outcomes.quality import as_survival, splits_of
from skerry import IslandSelector


def lasso(X, y):
    """scikit-survival's default path. Each fold fits that path once, and tests every penalty on it."""
    X = scale(X.to_numpy(float))
    path, scores = CoxnetSurvivalAnalysis(l1_ratio=1).fit(X, y), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y["event"]):
        own = CoxnetSurvivalAnalysis(l1_ratio=1, alphas=path.alphas_).fit(X[train], y[train])
        risks = (own.predict(X[test], alpha=alpha) for alpha in path.alphas_)
        scores.append([concordance_index_censored(y["event"][test], y["time"][test], r)[0] for r in risks])
    return path.coef_[:, np.mean(scores, axis=0).argmax()]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    X, y = as_survival(next(splits_of("DLBCL"))[0])
    select = IslandSelector(outer=0, n_jobs=1).fit
    select(X.iloc[:100, :70], y[:100])  # So that the kernels are loaded.
    with threadpool_limits(1):
        (ours, _), (theirs, _) = cpu_seconds(partial(select, X, y)), cpu_seconds(partial(lasso, X, y))
    print_table(
        ["Skerry, s", "Lasso, s", "Ratio"], [(f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}")]
    )
