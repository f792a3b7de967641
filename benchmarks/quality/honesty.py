"""False alarms and coverage over generated tables, half of them with no signal.

    python -m benchmarks.quality.honesty [--learner nb] [--tables 200]

The truth is the loss, on 5,000 fresh rows, of the search's choice when it is trained on the whole table.
"""

import argparse

import numpy as np

from benchmarks.common import answer, print_table
from skerry.interfaces.tables.dataframes import to_table
from skerry.selection.learners import LEARNERS
from skerry.selection.metrics import metric_named
from skerry.selection.searches.scored import LOSS

FRESH = 5_000


def generate(number):
    """A table whose first rows are for the run, and their count. Odd numbers have signal."""
    rng = np.random.default_rng(number)
    rows, features = rng.choice([60, 100, 200]), rng.choice([20, 50, 200])
    shares = [[0.5, 0.5], [0.7, 0.3], [0.88, 0.12], [0.4, 0.3, 0.3]][rng.integers(4)]
    y = rng.choice(len(shares), size=rows + FRESH, p=shares)
    X = rng.normal(size=(len(y), features)) + rng.choice([0, 0.7]) * rng.normal(size=(len(y), 1))
    if number % 2:
        useful = rng.integers(1, 9)
        X[:, :useful] += rng.normal(scale=rng.uniform(0.3, 1.0), size=(len(shares), useful))[y]
    return to_table(X, y), rows


def trial(number, learner):
    table, rows = generate(number)
    result = answer(table.take(np.arange(rows)), learner=learner, seed=number)
    columns = np.flatnonzero(np.isin(table.names, result.front[result.choice].features))
    split = np.arange(rows), np.arange(rows, table.rows)
    scorer = LEARNERS[result.learner].tester(table, columns, [split], metric_named(result.metric))
    truth = scorer.score(np.ones((1, len(columns)), bool))[0, LOSS]
    low, high = result.estimate.interval
    seen = result.front[result.choice].search_loss
    return result.estimate.signal, low <= truth <= high, high - low, seen, result.estimate.selected, truth


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learner", default="auto")
    parser.add_argument("--tables", type=int, default=200)
    args = parser.parse_args()
    trials = np.array([trial(number, args.learner) for number in range(args.tables)])
    kinds = {"no signal": trials[::2], "signal": trials[1::2]}
    print_table(
        ["Tables", "Signal claimed", "Interval covers", "Its width", "Search saw", "Estimate", "Fresh rows"],
        ([f"{len(part)}, {kind}", *(f"{x:.1%}" for x in part.mean(axis=0))] for kind, part in kinds.items()),
    )
