"""How an island breeds, and which subsets it keeps. Subsets are rows of booleans."""

import numpy as np

from ..arrays import Floats, Ints, Masks
from ..records import FAILED
from ..sizes import EVERY_SIZE
from .scored import SCORE, SIZE, Scored

KEPT = 3  # Subsets of each size in a population.
CROSSOVER = 0.3  # The share of children with two parents.
_NEIGHBOURS = 2 * KEPT  # Places in the population within which a father is found.


def rungs_of(sizes: Floats, bounds: Floats) -> Ints:
    """For each size, the first bound that it is within."""
    return np.searchsorted(bounds, sizes * (1 - 1e-12)).clip(max=len(bounds) - 1)


def survivors(scored: Scored, bounds: Floats, most: int = KEPT) -> Scored:
    """The best few distinct subsets within each bound, by bound and then best first. The smaller wins a tie."""
    by_score = np.argsort(scored.scores[:, SCORE], kind="stable")  # Islands differ on one subset's score.
    scored = scored[by_score[scored.scores[by_score, SCORE] < FAILED]]
    packed = np.packbits(scored.masks, axis=1)
    scored = scored[np.sort(np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)[1])]
    rungs = rungs_of(scored.scores[:, SIZE], bounds)
    order = np.lexsort((scored.masks.sum(axis=1), scored.scores[:, SIZE], scored.scores[:, SCORE], rungs))
    place = np.arange(len(order)) - np.searchsorted(rungs[order], rungs[order])
    return scored[order[place < most]]


def breed(population: Masks, order: Ints, count: int, rng: np.random.Generator) -> Masks:
    """Each child is a uniform cross of two subsets of about one size, or a copy that gains, loses or swaps a gene.

    `order` has all genes, best first. The r-th is added with a chance in proportion to 1 / (r + 10), and of a subset's
    genes the lower of two is dropped. Past ten genes a subset is a parent ever less often, as it costs ever more.
    """
    genes, rows = population.shape[1], np.arange(count)
    places = _drawn(1 / np.maximum(population.sum(axis=1), EVERY_SIZE) ** 2, count, rng)
    others = (places + rng.integers(-_NEIGHBOURS, _NEIGHBOURS + 1, count)).clip(0, len(population) - 1)
    mothers, fathers = population[places][:, order], population[others][:, order]
    crossed = (rng.random((count, 1)) < CROSSOVER) & (rng.random((count, genes), np.float32) < 0.5)
    children = np.where(crossed, fathers, mothers)
    copies, move = (
        (children == mothers).all(axis=1) | (children == fathers).all(axis=1),
        rng.integers(3, size=count),
    )
    held = children.cumsum(axis=1)
    lost = (held > (rng.random((count, 2)).max(axis=1) * held[:, -1])[:, None]).argmax(axis=1)
    appeal = (~children / (np.arange(genes) + EVERY_SIZE)).cumsum(axis=1)
    gained = (appeal > (rng.random(count) * appeal[:, -1])[:, None]).argmax(axis=1)
    children[rows, gained] |= copies & (move != 0)
    children[rows, lost] &= ~(copies & (move != 1) & (held[:, -1] > 0))
    return np.ascontiguousarray(children[:, np.argsort(order)])


def _drawn(odds: Floats, count: int, rng: np.random.Generator) -> Ints:
    totals = odds.cumsum()
    return np.searchsorted(totals, rng.random(count) * totals[-1], side="right").clip(max=len(odds) - 1)
