"""`boost` against LightGBM with the same bins, leaves, rate and rounds: random subsets per CPU-second, and their loss.

    python -m benchmarks.speed.boost        # Needs the `benchmarks` extra.

Both bin each fold outside the timing. LightGBM's data sets are made for each subset, also outside it. It gets as many
rounds as `boost` went on for, on the same share of the rows, and its predictions are timed as those of `boost` are.
"""

import json
from functools import partial

import lightgbm
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.common import DATASETS, cpu_seconds, print_table
from skerry.interfaces.tables.dataframes import to_table
from skerry.selection.data.folds import folds
from skerry.selection.learners.boost import model
from skerry.selection.learners.boost.binning import FINE

TABLES = ["telco", "caravan", "ozone", "biodeg", "chess", "robot", "cells", "alzheimer", "ames", "cpu", "pol"]
SUBSETS = 12


def loss(table, test, outputs):
    """RMSE, or log loss. `outputs` are rows x values or probabilities."""
    if not table.kind.nominal:
        return np.sqrt(np.mean((outputs[:, 0] - table.target[test]) ** 2))
    return -np.log(outputs[np.arange(len(test)), table.target[test]] / outputs.sum(axis=1)).mean()


def theirs(table, train, test, picks, rounds):
    classes, rules = len(table.classes), model.QUICK
    options = {
        "objective": "regression" if not classes else "binary" if classes == 2 else "multiclass",
        "num_class": classes if classes > 2 else 1,
        "max_bin": FINE - 1,
        "num_leaves": rules.leaves,
        "learning_rate": rules.rate,
        "bagging_fraction": model.SHARE,
        "bagging_freq": 1,
        "num_threads": 1,
        "verbose": -1,
    }
    values, nominal = table.values[:, picks], np.flatnonzero(table.arity[picks]).tolist()
    data = lightgbm.Dataset(
        values[train], table.target[train], categorical_feature=nominal, params=options
    ).construct()
    # Of many classes, `boost` grows one tree in a round, and LightGBM one for each.
    rounds = max(1, round(rounds / options["num_class"]))
    seconds, outputs = cpu_seconds(lambda: lightgbm.train(options, data, rounds).predict(values[test]))
    outputs = np.column_stack([1 - outputs, outputs]) if classes == 2 else outputs.reshape(len(test), -1)
    return seconds, loss(table, test, outputs)


def row(name, metric):
    X = pd.read_parquet(DATASETS / "field" / f"{name}.parquet")
    table = to_table(X, X.pop("target"), regression=metric.startswith("neg_"))
    rng = np.random.default_rng(0)
    train, test = folds(table, np.arange(table.rows), 3, rng)[0]
    ours, booster, figures = model.Boost(table, [(train, test)]), model.Booster(table.take(train)), []
    for mask in rng.random((SUBSETS, table.features)) < 0.5:
        picks = np.flatnonzero(mask)
        rounds = len(booster.grow(picks, model.QUICK).counts)
        ours.predict(mask[None])
        seconds, (outputs, _) = cpu_seconds(partial(ours.predict, mask[None]))
        outputs = outputs[0].T if not table.kind.nominal else np.exp(outputs[0].T.astype(float))
        figures.append((seconds, loss(table, test, outputs), *theirs(table, train, test, picks, rounds)))
    seconds, own, their_seconds, their_loss = np.mean(figures, axis=0)
    return 1 / seconds, 1 / their_seconds, their_seconds / seconds, own / their_loss


if __name__ == "__main__":
    metrics = json.loads((DATASETS / "field" / "metrics.json").read_text())
    with threadpool_limits(1):
        rows = {name: row(name, metrics[name]) for name in TABLES}
    rows["**Geometric mean**"] = np.exp(np.log(list(rows.values())).mean(axis=0))
    print_table(
        ["Table", "`boost`", "LightGBM", "Ratio", "Loss, against LightGBM's"],
        (
            [name, f"{a:.0f}", f"{b:.0f}", f"{ratio:.1f}x", f"{worse:.2f}"]
            for name, (a, b, ratio, worse) in rows.items()
        ),
    )
