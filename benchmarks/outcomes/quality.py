"""Harrell's C, deviance and the features kept, on the shared tables of survival times and counts.

    python -m benchmarks.outcomes.quality [TABLE ...]

Three folds, stratified by whether a row has an event or a claim. The peers' figures come with the tables.
"""

import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import mean_poisson_deviance
from sklearn.model_selection import StratifiedKFold
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

from benchmarks.common import DATASETS, cpu_seconds, print_table
from skerry import IslandSelector

OUTCOMES = DATASETS / "outcomes"


def splits_of(name):
    frame = pd.read_parquet(OUTCOMES / f"{name}.parquet")
    strata = frame["event"] if "event" in frame else frame["count"] > 0
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(frame, strata):
        yield frame.iloc[train], frame.iloc[test]


def as_survival(frame):
    return frame.drop(columns=["event", "time"]), Surv.from_arrays(frame["event"] == 1, frame["time"])


def as_counts(frame):
    return frame.drop(columns=["count", "exposure"]), frame["count"], frame["exposure"]


def survival_fold(train, test):
    seconds, selector = cpu_seconds(partial(IslandSelector(outer=0, n_jobs=1).fit, *as_survival(train)))
    X, y = as_survival(test)
    return (
        concordance_index_censored(y["event"], y["time"], selector.predict(X))[0],
        selector.support_.sum(),
        seconds,
    )


def count_fold(train, test):
    (X, counts, exposure), (later, truth, years) = as_counts(train), as_counts(test)
    seconds, selector = cpu_seconds(
        partial(IslandSelector(outer=0, n_jobs=1).fit, X, counts, exposure=exposure)
    )
    return mean_poisson_deviance(truth, selector.predict(later) * years), selector.support_.sum(), seconds


def survival_rows(peers):
    found = []
    for name, peer in peers.iterrows():
        c, kept, seconds = np.mean([survival_fold(*split) for split in splits_of(name)], axis=0)
        found.append((c, peer.lasso, peer.forest, np.log(kept / peer.lasso_kept)))
        figures = (f"{figure:.3f}" for figure in found[-1][:3])
        yield name, *figures, f"{kept:.1f} of {peer.lasso_kept:.1f}", f"{seconds:.1f}"
    *means, ratio = np.mean(found, axis=0)
    yield "**Mean**", *(f"{mean:.3f}" for mean in means), f"{np.exp(ratio):.2f} of 1", ""


def count_rows(peers):
    for name, peer in peers.iterrows():
        deviance, kept, seconds = np.mean([count_fold(*split) for split in splits_of(name)], axis=0)
        best, (X, counts, exposure) = (
            min(peer.glm, peer.lightgbm),
            as_counts(pd.read_parquet(OUTCOMES / f"{name}.parquet")),
        )
        p_value = IslandSelector(n_jobs=1).fit(X, counts, exposure=exposure).estimate_.p_value
        share = (peer.constant - deviance) / (peer.constant - best)
        figures = (f"{figure:.4f}" for figure in (deviance, best, peer.constant))
        yield (
            name,
            *figures,
            f"{share:.2f}",
            f"{kept:.1f} of {X.shape[1]}",
            f"{p_value:.0e}",
            f"{seconds:.1f}",
        )


def peers_of(kind, names):
    peers = pd.read_csv(OUTCOMES / f"{kind}_peers.csv", index_col="table")
    return peers[peers.index.isin(names)] if names else peers


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if len(peers := peers_of("survival", sys.argv[1:])):
        print_table(
            ["Table", "C", "Cox lasso", "Forest", "Kept, against the lasso", "CPU s"], survival_rows(peers)
        )
    if len(peers := peers_of("count", sys.argv[1:])):
        header = ["Table", "Deviance", "Better peer", "Constant", "Share of its gain", "Kept", "p", "CPU s"]
        print_table(header, count_rows(peers))
