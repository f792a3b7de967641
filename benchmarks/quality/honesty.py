"""False alarms and coverage over generated tables of several kinds, half of them with no signal.

    python -m benchmarks.quality.honesty [--tables 40] [KIND ...]

Each table goes through `IslandSelector` with default settings. The truth is the loss of the model that it hands over,
on 4,000 fresh rows or, for a series, on the stretch of time that follows.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer

from benchmarks.common import print_table
from skerry import IslandSelector
from skerry.selection.metrics import metric_named

FRESH = 4_000


def independent(rng, rows, signal, shares=None):
    """The run's rows, then fresh ones. The signal is often faint."""
    shares = shares or [[0.5, 0.5], [0.7, 0.3], [0.4, 0.3, 0.3]][rng.integers(3)]
    y = np.concatenate(
        [
            rng.permutation(np.searchsorted(np.cumsum(shares), np.arange(rows) / rows, "right")),
            rng.choice(len(shares), FRESH, p=shares),
        ]
    )
    X = rng.normal(size=(len(y), rng.choice([8, 20, 60]))) + rng.choice([0, 0.7]) * rng.normal(
        size=(len(y), 1)
    )
    useful = rng.integers(1, 9)
    X[:, :useful] += signal * rng.normal(scale=rng.uniform(0.3, 1.0), size=(len(shares), useful))[y]
    return split(pd.DataFrame(X).add_prefix("x").assign(y=y), rows)


def split(frame, rows):
    return frame[:rows].copy(), frame[rows:].copy()


def copies(rng, rows, signal):
    known, fresh = independent(rng, rows // 2, signal)
    pool = known if rng.random() < 0.6 else known[known.y == 1]
    again = pool.sample(rows // 2, replace=True, random_state=rng)
    again.iloc[:, :-1] += rng.choice([0, 0.03]) * rng.normal(size=(len(again), again.shape[1] - 1))
    return pd.concat([known, again], ignore_index=True), fresh


def identifiers(rng, rows, signal):
    def visits(people):
        frame = people.loc[people.index.repeat(4)].assign(patient_id=lambda frame: frame.index)
        frame.iloc[:, :-2] += 0.5 * rng.normal(size=(len(frame), frame.shape[1] - 2))
        return frame.reset_index(drop=True)

    return tuple(map(visits, independent(rng, rows // 2, signal)))


def time(rng, rows, signal):
    rows *= 2
    memory, series = rng.choice([0.9, 1]), rng.normal(size=(rows + rows // 20, 9))
    for row in range(1, len(series)):
        series[row] += memory * series[row - 1]
    frame = (
        pd.DataFrame(series[:, 1:]).add_prefix("x").assign(date=pd.date_range("2020", periods=len(series)))
    )
    return split(frame.assign(y=series[:, 0] + signal * 2 * series[:, 1]), rows)


def rare(rng, rows, signal):
    return independent(
        rng, 2 * rows, signal, [[0.94, 0.06], [0.88, 0.12], [0.85, 0.1, 0.05]][rng.integers(3)]
    )


def regression(rng, rows, signal):
    X = rng.normal(size=(rows + FRESH, rng.choice([8, 20, 60])))
    y = signal * rng.uniform(0.3, 1.5) * (X[:, 0] + np.abs(X[:, 1]) - X[:, 2] / 2) + rng.standard_t(8, len(X))
    return split(pd.DataFrame(X).add_prefix("x").assign(y=y), rows)


def wide(rng, rows, signal):
    """Where the choice of a size has the most to flatter."""
    frame = pd.concat(independent(rng, rows, signal))
    noise = pd.DataFrame(rng.normal(size=(len(frame), 300))).add_prefix("z")
    return split(pd.concat([noise, frame], axis=1), rows)


def wild(rng, rows, signal):
    """One cell in as many rows as the run has, in fresh rows too."""
    frame = pd.concat(regression(rng, rows, signal))
    frame.loc[::rows, rng.choice(["x0", "x1", "y"])] = 9999
    return split(frame, rows)


KINDS = {
    "independent": (independent, {}),
    "copies": (copies, {}),
    "identifiers": (identifiers, {}),
    "time": (time, {}),
    "rare": (rare, {}),
    "wild": (wild, {}),
    "regression": (regression, {}),
    "outer-3": (independent, {"outer": 3}),
    "wide": (wide, {}),
}


def trial(kind, number):
    """Odd numbers have signal."""
    make, options = KINDS[kind]
    rng = np.random.default_rng([list(KINDS).index(kind), number])
    known, fresh = make(rng, rng.choice([60, 100, 160]), number % 2)
    selector = IslandSelector(n_jobs=1, random_state=number, **options).fit(known.drop(columns="y"), known.y)
    metric = metric_named(selector.result_.metric)
    truth = metric.as_loss(get_scorer(metric.name)(selector, fresh.drop(columns="y"), fresh.y))
    low, high = selector.estimate_.interval
    return selector.signal_, low <= truth <= high


def rows(kinds, tables):
    found = {}
    for kind in [*kinds, "**All**"]:
        trials = (
            np.array([trial(kind, n) for n in range(tables)])
            if kind in KINDS
            else np.vstack(list(found.values()))
        )
        found[kind], half = trials, len(trials) // 2
        alarms, finds, covered = trials[::2, 0].sum(), trials[1::2, 0].sum(), trials[:, 1].mean()
        yield kind, f"{alarms} of {half}", f"{finds} of {half}", f"{covered:.0%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS)
    parser.add_argument("--tables", type=int, default=40, help="of each kind; an even number")
    args = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        print_table(
            ["Tables", "Signal claimed with none", "With some", "Interval covers the truth"],
            rows(args.kinds, args.tables),
        )
