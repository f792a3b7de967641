"""The subsets with which an island begins: the filters' heads, its learner's elimination, and forward steps."""

from itertools import chain, zip_longest
from typing import cast

import numpy as np

from ..arrays import Floats, Ints, Masks
from ..learners.scorer import ModelScorer
from ..records import FAILED, Brief
from ..sizes import EVERY_SIZE, ladder
from .scored import SCORE, SIZE, Scored
from .space import Memo, SearchSpace, Tally


def in_turn(brief: Brief, *first: Ints) -> Ints:
    """All genes: the best of each order, then the second best of each, and so on. Sets lead, as a whole."""
    orders = zip_longest(*(order.tolist() for order in first), *brief.orders.values())
    genes = dict.fromkeys(chain(*brief.sets, *orders, range(len(brief.genes))))
    return np.array([gene for gene in genes if gene is not None])


def counts(genes: int) -> list[int]:
    """The numbers of genes at which an order is cut, largest first."""
    return [genes, *map(int, ladder(genes, genes)[-2:0:-1])]


def heads(space: SearchSpace, whole: bool) -> Masks:
    """In the order to try them: all genes if `whole`, the sets, the heads of all filters in turn, and of each."""
    brief, lengths = space.brief, counts(space.genes)[::-1]
    orders = [in_turn(brief).tolist(), *brief.orders.values()]
    found = [
        *[range(space.genes)] * whole,
        *brief.sets,
        *[()] * bool(space.forced),
        *(order[:count] for order in orders for count in lengths),
    ]
    return np.array([space.mask_of(list(genes)) for genes in dict.fromkeys(map(frozenset, found))])


def eliminated(memo: Memo, tally: Tally) -> tuple[Scored, Ints]:
    """The steps from all genes down to one, each without the least important for their price; and that order."""
    space, order = memo.space, in_turn(memo.space.brief)
    prices, steps = space.prices + 1e-3 * (space.prices.max() or 1), {}
    for count in counts(space.genes):
        mask = space.mask_of(order[:count])[None]
        scores, importances = cast(ModelScorer, memo.scorer).weigh(space.feature_masks(mask)[0])
        scores[SIZE] = space.sizes(mask, scores[SIZE:])[0]
        steps[count] = Scored(mask, scores[None])
        worth = space.by_gene(importances) / prices
        order[:count] = order[np.argsort(-worth[order[:count]], kind="stable")]
    tally.evaluations += len(steps)
    # A long step may have passed over the best place to cut. It is sought by halving.
    best = min(steps, key=lambda count: (steps[count].scores[0, SCORE], count))
    stride = (min((count for count in steps if count > best), default=best * 5 // 4) - best) // 2
    while stride and best > EVERY_SIZE:
        near = [count for count in (best - stride, best + stride) if count < space.genes]
        steps |= {count: memo.score(space.mask_of(order[:count])[None], tally) for count in near}
        best, stride = (
            min([best, *near], key=lambda count: (steps[count].scores[0, SCORE], count)),
            stride // 2,
        )
    found = Scored.joined(list(steps.values()))
    return found[space.within_caps(found.masks)], order


def forward(memo: Memo, order: Ints, budget: int, tally: Tally) -> Scored:
    """Steps up to ten genes. Each tries the first genes of the order that are not yet in, and keeps the best."""
    space, steps = memo.space, min(EVERY_SIZE, memo.space.genes)
    mask, tried = np.zeros(space.genes, bool), []
    for _ in range(steps):
        added = order[~mask[order]][: max(1, budget // steps)]
        tried.append(memo.score(mask | (added[:, None] == np.arange(space.genes)), tally))
        scores: Floats = tried[-1].scores[:, SCORE]
        if scores.min() >= FAILED:
            order = order[~np.isin(order, added)]
            if mask[order].all():
                break
        else:
            mask = tried[-1].masks[scores.argmin()]
    return Scored.joined(tried)
