"""The changes to its choice that an outer fold tries: a feature dropped, or swapped for one that looks like it."""

from typing import NamedTuple

import numpy as np

from ...data.association import associations
from ...problem import Problem
from ...records import Appraise

_LEAST_ASSOCIATION = 0.5
_LOOKALIKES = 3  # For each feature.
_MOST_CANDIDATES = 400
_GOLDEN = 0.6180339887
Bundle = tuple[int, ...]


class Trade(NamedTuple):
    out: Bundle
    into: Bundle = ()

    def applied(self, features: Bundle) -> Bundle:
        return tuple(sorted({*features, *self.into}.difference(self.out)))


def trades(problem: Problem, task: Appraise, most: int) -> list[Trade]:
    """Those that the search's own rows suggest. Of more than `most`, the folds take different ones in turn."""
    bundle_of = {feature: bundle for bundle in problem.bundles for feature in bundle}
    brief, chosen = task.brief, task.front[task.point].features
    # The most important features are those that the front takes up first.
    by_importance, taken = dict.fromkeys(f for member in task.front for f in member.features), set(chosen)
    ranked = [feature for feature in by_importance if feature in taken]
    # Beyond so many, a feature would have its turn in too few folds.
    held = list(dict.fromkeys(bundle_of[feature] for feature in ranked))[: most * len(problem.outer) // 4 + 1]
    genes = (brief.genes[g] for order in (*brief.orders.values(), range(len(brief.genes))) for g in order)
    pool = [feature for gene in genes for feature in gene]
    others = [f for f in dict.fromkeys(pool) if f not in taken][:_MOST_CANDIDATES]
    swaps = []
    if others:
        columns = np.array([*(bundle[0] for bundle in held), *others])
        strengths = associations(problem.table, problem.training_rows(brief.search), columns)
        for bundle, strength in zip(held, strengths[:, len(held) :], strict=False):
            best = np.argsort(-strength, kind="stable")[:_LOOKALIKES]
            swaps += [
                (rank, Trade(bundle, bundle_of[others[other]]))
                for rank, other in enumerate(best)
                if strength[other] >= _LEAST_ASSOCIATION
            ]

    def turn(trade: Trade) -> float:
        return (trade.out[0] * _GOLDEN + brief.search / len(problem.outer)) % 1

    drops = sorted(map(Trade, held), key=turn)[: max(most - len(swaps), 2 * most // 3)]
    swaps.sort(key=lambda swap: swap[0] / 2 + turn(swap[1]))
    return list(dict.fromkeys([*drops, *(trade for _, trade in swaps)]))[:most]
