"""The compiled operators of the `islands` search. Subsets are rows of booleans, best first."""

import numpy as np

from ..arrays import Floats, Ints, Masks, kernel

DRAWS = 12  # Uniform random numbers that one child uses.


@kernel
def breed(population: Masks, archive: Masks, appeal: Floats, draws: Floats) -> Masks:
    """One child per row of `draws`: a step from a point of the front, or from a cross of two members.

    `appeal` is the cumulative chance that each gene is the one added.
    """
    genes = population.shape[1]
    children = np.empty((len(draws), genes), np.bool_)
    held = np.empty(genes, np.int64)
    for n in range(len(draws)):
        draw, child = draws[n], children[n]
        # The lower of two places wins a tournament.
        mother = population[int(min(draw[0], draw[1]) * len(population))]
        father = population[int(min(draw[2], draw[3]) * len(population))]
        if draw[4] < 0.3 and len(archive):
            mother = father = archive[int(draw[0] * len(archive))]
        elif draw[4] < 0.5:
            father = mother
        bits = np.uint64(draw[5] * 2.0**53) | np.uint64(1)
        count = 0
        for g in range(genes):
            if g % 64 == 0:
                bits ^= bits << np.uint64(13)
                bits ^= bits >> np.uint64(7)
                bits ^= bits << np.uint64(17)
            child[g] = mother[g] if (bits >> np.uint64(g % 64)) & np.uint64(1) else father[g]
            held[count] = g
            count += child[g]
        # Add a gene, drop one or swap one; now and then two of them.
        for step in range(2 if draw[6] < 0.25 else 1):
            if draw[7] < 0.65:
                g = min(np.searchsorted(appeal, draw[8 + step]), genes - 1)
                for _ in range(genes):
                    if not child[g]:
                        break
                    g = (g + 1) % genes
                child[g] = True
            if draw[7] > 0.3 and count:
                child[held[int(draw[10 + step] * count)]] = False
    return children


@kernel
def survivors(masks: Masks, order: Ints, fitness: Floats, most: int) -> Ints:
    """The first `most` distinct subsets in `order`, which sorts `fitness`."""
    kept = np.empty(most, np.int64)
    count = 0
    for candidate in order:
        twin = False
        k = count - 1
        while k >= 0 and not twin and fitness[kept[k]] == fitness[candidate]:
            twin = True
            for g in range(masks.shape[1]):
                twin &= masks[kept[k], g] == masks[candidate, g]
            k -= 1
        if not twin:
            kept[count] = candidate
            count += 1
            if count == most:
                break
    return kept[:count]
