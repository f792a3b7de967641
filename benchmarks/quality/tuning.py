"""The default procedure on the tuning tables: run it before and after a change to a default.

python -m benchmarks.quality.tuning [--seeds 10]
"""

import argparse

import numpy as np

from benchmarks.common import answer, print_table
from benchmarks.quality.tuning_tables import TABLES, tuning_table
from skerry.selection.learners import LEARNERS
from skerry.selection.metrics import metric_named
from skerry.selection.searches.scored import LOSS


def trial(name, seed):
    table, split = tuning_table(name, seed)
    result = answer(table.take(split[0]), seed=seed, outer=0)
    scorer = LEARNERS[result.learner].tester(
        table, np.arange(table.features), [split], metric_named(result.metric)
    )
    chosen = np.isin(table.names, result.selected)
    return *scorer.score(np.array([chosen, chosen | True]))[:, LOSS], chosen.mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    means = {name: np.mean([trial(name, seed) for seed in seeds], axis=0) for name in TABLES}
    means["mean"] = np.mean(list(means.values()), axis=0)
    print_table(
        ["Table", "Held-out error", "All features", "Kept"],
        ([name, *(f"{figure:.1%}" for figure in figures)] for name, figures in means.items()),
    )
