"""Features that a point of the front holds only because its size has room for them. They go unless they clearly help.

A point keeps its place on the front, so this has no say in which size is chosen.
"""

from bisect import bisect

import numpy as np

from ..arrays import Floats, Ints, Masks
from ..sizes import EVERY_SIZE
from .operators import rungs_of
from .scored import SIZE, Scored
from .space import Memo, Tally

CLEAR = 2.0  # Paired standard errors of the search score.


def pruned(memo: Memo, point: Scored, genes: Ints, tally: Tally) -> Scored:
    """`genes` are the point's, the most important first. All features together are left as they are."""
    space, mask = memo.space, point.masks[0]
    if len(genes) == len(space.problem.genes):
        return point
    if len(genes) > EVERY_SIZE:
        mask = _without_unrelated(memo, genes)
    if np.ptp(space.prices / space.widths) and mask.sum() <= 2 * EVERY_SIZE:
        mask = _without_cheap_extras(memo, mask, genes[mask[genes]], point.scores[:, SIZE])
    return point if np.array_equal(mask, point.masks[0]) else memo.score(mask[None], tally)


def _without_unrelated(memo: Memo, genes: Ints) -> Masks:
    """The veto. Of the genes that no test relates to the target, only those stay that the subset clearly needs.

    They are taken to be the most important ones, so that the last of them can be found by halving.
    """
    space, mask = memo.space, memo.space.mask_of(genes)
    if not len(unrelated := genes[~np.isin(genes, space.brief.related)]):
        return mask
    whole = _parts(memo, mask)

    def needless(gene: int) -> bool:
        return not _clearly_lower(whole, _parts(memo, mask & ~space.mask_of([gene])))

    kept = mask & ~space.mask_of(unrelated[bisect(unrelated.tolist(), False, key=needless) :])
    return kept if kept.any() else space.mask_of(genes[:1])


def _without_cheap_extras(memo: Memo, mask: Masks, genes: Ints, size: Floats) -> Masks:
    """Where prices differ, a cheap gene may fit beside a dear one without taking the subset past its bound."""
    space, whole = memo.space, _parts(memo, mask)
    for gene in genes[::-1]:
        smaller = mask & ~space.mask_of([gene])
        rungs = rungs_of(np.append(size, space.sizes(smaller[None], size)), space.plan.bounds)
        if smaller.any() and rungs[0] == rungs[1] and not _clearly_lower(whole, _parts(memo, smaller)):
            mask = smaller
    return mask


def _parts(memo: Memo, mask: Masks) -> Floats:
    return memo.scorer.forecast(memo.space.feature_masks(mask[None])[0]).parts


def _clearly_lower(ours: Floats, theirs: Floats) -> bool:
    gains = theirs - ours
    return bool(gains.mean() > CLEAR * gains.std() / np.sqrt(len(gains)))
