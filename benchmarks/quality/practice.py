"""What practitioners do: LightGBM with its defaults, and selection by a model's importances."""

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold, StratifiedKFold

from skerry.selection.metrics import metric_named


def splits(y, metric, seed, count=3):
    kind = StratifiedKFold if metric_named(metric).kind.nominal else KFold
    return list(kind(count, shuffle=True, random_state=seed).split(y, y))


def lightgbm(X, y, metric):
    kind = LGBMClassifier if metric_named(metric).kind.nominal else LGBMRegressor
    least = min(20, max(3, len(y) // 20))
    return kind(importance_type="gain", random_state=0, min_child_samples=least, n_jobs=1, verbose=-1).fit(
        X, y
    )


def loss(model, X, y, metric):
    return metric_named(metric).as_loss(get_scorer(metric)(model, X, y))


def elimination(X, y, metric):
    """The columns that LightGBM does best with, on the way down by its gains, a quarter at a time."""
    columns, inner, tried = list(X.columns), splits(y, metric, seed=1), []
    while columns:
        part = X[columns]
        models = [lightgbm(part.iloc[train], y.iloc[train], metric) for train, _ in inner]
        losses = [
            loss(m, part.iloc[test], y.iloc[test], metric) for m, (_, test) in zip(models, inner, strict=True)
        ]
        tried.append((np.mean(losses), len(columns), columns))
        gains = sum(model.feature_importances_ for model in models)
        count = min(len(columns) - max(1, len(columns) // 4), np.count_nonzero(gains))
        columns = [columns[place] for place in np.sort(np.argsort(-gains, kind="stable")[:count])]
    return min(tried)[2]


def forest_importance(X, y, metric):
    """The head of a default random forest's importances, at the size that it cross-validates best with."""
    kind = RandomForestClassifier if metric_named(metric).kind.nominal else RandomForestRegressor
    values, y = filled(X), np.asarray(y)
    sizes = np.unique(np.geomspace(1, X.shape[1], 8).round().astype(int))

    def order(rows):
        return np.argsort(
            -kind(random_state=0).fit(values[rows], y[rows]).feature_importances_, kind="stable"
        )

    losses = np.zeros(len(sizes))
    for train, test in splits(y, metric, seed=1):
        ranked = values[:, order(train)]
        for place, size in enumerate(sizes):
            model = kind(random_state=0).fit(ranked[train, :size], y[train])
            losses[place] += loss(model, ranked[test, :size], y[test], metric)
    return list(X.columns[np.sort(order(slice(None))[: sizes[losses.argmin()]])])


def filled(X):
    """Nominal values as their codes, and the median for a missing number."""
    coded = X.apply(lambda column: column.cat.codes if column.dtype == "category" else column).astype(float)
    return coded.fillna(coded.median()).fillna(0).round(6).to_numpy()
