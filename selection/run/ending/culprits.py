"""The features that make a learner fail whenever a subset holds them."""

import numpy as np

from ...arrays import Ints, Masks
from ...records import FAILED
from ...searches.scored import SCORE
from ...searches.space import SearchSpace, Tally

_MOST_FITS = 60


def culprits(space: SearchSpace, working: Masks, tally: Tally) -> tuple[int, ...]:
    """Found by halving the other genes, each half added to a subset that works."""
    memo, found, spent = space.memo_on(space.splits[:1]), list[int](), tally.evaluations

    def fails(mask: Masks) -> bool:
        tally.evaluations += 1
        return bool(memo.scorer.score(space.feature_masks(mask[None]))[0, SCORE] >= FAILED)

    def seek(genes: Ints) -> None:
        mask = space.mask_of(genes)
        if not len(genes) or tally.evaluations - spent >= _MOST_FITS or not fails(working | mask):
            return
        if len(genes) > 1:
            seek(genes[: len(genes) // 2])
            seek(genes[len(genes) // 2 :])
        elif fails(mask):  # Or it may only have been one feature too many.
            found.extend(space.brief.genes[genes[0]])

    if not fails(working):
        seek(np.flatnonzero(~working))
    return tuple(found)
