"""How a ring improves on a path: by small steps from its best subsets, and with nothing to gain from noise."""

import math

import numpy as np

from ..arrays import Masks
from ..records import FAILED, Path
from .choice import selection_luck
from .scored import SCORE, SIZE, Scored
from .space import SearchSpace

_DROP, _SWAP = 0.6, 0.25  # The shares of children that lose a gene, and that swap one. The rest gain one.


class Refinement:
    def __init__(self, path: Path, space: SearchSpace):
        self._sizes, self._optimism = np.array(
            [(space.size(step.features), step.optimism) for step in path.steps]
        ).T
        place = {feature: place for place, feature in enumerate(path.steps[-1].features)}
        self._order = np.argsort(
            [place.get(gene[0], len(place)) for gene in space.brief.genes], kind="stable"
        )
        # What the luckiest of all genes would gain by chance, as a share of the score.
        self._luck = 3.0 * math.log(space.candidates + 1) / space.effective_rows * path.nested
        self._least = selection_luck(space) * space.priced  # A path of bargains has no order to depart from.

    def handicapped(self, scored: Scored) -> Scored:
        """A subset is as optimistic as the path is at its size, and more so for each gene that the path ranks lower."""
        scores, ranked = scored.scores.copy(), scored.masks[:, self._order]
        swaps = (ranked & (np.arange(ranked.shape[1]) >= ranked.sum(axis=1, keepdims=True))).sum(axis=1)
        sound = scores[:, SCORE] < FAILED
        optimism = np.interp(scores[sound, SIZE], self._sizes, self._optimism)
        optimism = np.maximum(optimism, np.abs(scores[sound, SCORE]) * self._least[ranked[sound].sum(axis=1)])
        scores[sound, SCORE] += (
            optimism + (np.abs(scores[sound, SCORE]) + optimism) * self._luck * swaps[sound]
        )
        return Scored(scored.masks, scores)

    def children(self, population: Masks, count: int, rng: np.random.Generator) -> Masks:
        """Each is a tournament's winner with one gene changed, more often one near the cut in the path's order."""
        children = population[rng.integers(len(population), size=(count, 2)).min(axis=1)]
        for child, (move, out, into) in zip(children, rng.random((count, 3)), strict=True):
            held, lacking = self._order[child[self._order]], self._order[~child[self._order]]
            if move < _DROP + _SWAP and len(held):
                child[held[-1 - int(out * out * len(held))]] = False
            if move > _DROP and len(lacking):
                child[lacking[int(into * into * into * len(lacking))]] = True
        return children
