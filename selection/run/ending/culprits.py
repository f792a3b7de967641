"""The features that make a learner fail whenever a subset holds them."""

import numpy as np

from ...arrays import Ints, Masks
from ...records import FAILED
from ...searches.space import SearchSpace, Tally

_MOST_FITS = 60


def culprits(space: SearchSpace, working: Masks, tally: Tally) -> tuple[int, ...]:
    """Found by halving the other genes, each half added to a subset that works."""
    memo, found, spent = space.memo(space.inner_splits()[:1]), list[int](), tally.evaluations

    def fails(mask: Masks) -> bool:
        return memo.probe(mask, tally).score >= FAILED

    def seek(genes: Ints) -> None:
        mask = space.mask_of(genes)
        if not len(genes) or tally.evaluations - spent >= _MOST_FITS or not fails(working | mask):
            return
        if len(genes) > 1:
            seek(genes[: len(genes) // 2])
            seek(genes[len(genes) // 2 :])
        elif fails(mask):  # Or it may only have been one feature too many.
            found.extend(space.gene_features[genes[0]])

    if not fails(working):
        seek(np.flatnonzero(~working))
    return tuple(found)
