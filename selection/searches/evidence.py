"""The last step of a search: its choice must rest on evidence, and not on the luck of its folds."""

import math
from bisect import bisect

import numpy as np

from ..arrays import Ints, Masks
from ..data.association import associations
from ..learners.base import Probe
from ..records import FAILED, Path
from .choice import CLEAR, paired_error, selection_luck, shortness, worth
from .space import Memo, SearchSpace, Tally

# The q-values at which a feature may stay in a choice, and at which it may be added to one.
SUPPORTED, CERTAIN = 0.25, 0.05
_STEADIED_ROWS = 1_000
_NOISE = 2.0  # Of a path's scores: so many stakes over the root of the rows.
_DOUBT = 0.2
_SURELY = 3.0  # Paired standard errors.
_FAR_BEHIND = 4.0  # Likewise, for a subset against one that was picked for its score.
_NEAR_COPY = 0.95


def settled(memo: Memo, choice: Masks, tally: Tally) -> tuple[Masks, Probe] | None:
    """The subset to recommend instead of `choice`, if any."""
    space, path, jury = memo.space, memo.space.brief.path, _Jury(memo, tally)
    order = _completed(space.genes_of(path.steps[-1].features) if path else jury.tested, space.genes)
    held = order[choice[order]]
    # A user who sets a cap, costs or a budget wants the best that the ring can find.
    free = not (space.limited or space.priced or space.settings.evaluations)
    if path and path.nested and path.stake and free and len(space.rows) < _STEADIED_ROWS:
        held = jury.steadied(held, order, _steady_size(path, space))
    held = jury.supported(held)
    if np.array_equal(mask := space.mask_of(held), choice) or jury.probe(held).score >= FAILED:
        return None
    return mask, jury.probe(held)


def optimism_at(size: float, path: Path, space: SearchSpace) -> float:
    return float(np.interp(size, *np.array([(space.size(s.features), s.optimism) for s in path.steps]).T))


class _Jury:
    """Compares subsets, which are genes with the most important first."""

    def __init__(self, memo: Memo, tally: Tally):
        self._memo, self._space, self._tally = memo, memo.space, tally
        self._probes: dict[bytes, Probe] = {}
        self.tested = memo.space.genes_of(memo.space.brief.supported)

    def probe(self, genes: Ints) -> Probe:
        mask = self._space.mask_of(genes)
        if (key := mask.tobytes()) not in self._probes:
            self._probes[key] = self._memo.probe(mask, self._tally)
        return self._probes[key]

    def steadied(self, held: Ints, order: Ints, size: int) -> Ints:
        """On few rows, the path's order and its best size both jump about with the noise. So the order is blended
        with that of the tests, and cut at an averaged `size`, unless `held` speaks for itself."""
        space, brief = self._space, self._space.brief
        head = _blended(order, self.tested, shortness(space))[:size]
        head = head[np.isin(head, [*held, *space.genes_of(brief.supported[: brief.certain])])]
        if not len(head):
            return held
        alike = associations(space.part([space.gene_features[g][0] for g in head])) >= _NEAR_COPY
        alike &= ~np.outer(np.isin(head, held), np.isin(head, held))
        head = head[~np.tril(alike, -1).any(axis=1)]
        if set(head) == set(held) or self._trails(head, held, _FAR_BEHIND) > 0:
            return held
        needed = (self._trails(np.delete(held, place), held, _SURELY) > 0 for place in range(len(held))[::-1])
        return held if self._trails(held, head, 0.5) <= 0 and all(needed) else head

    def supported(self, held: Ints) -> Ints:
        """A gene that no test supports stays only if the subset is clearly worse without it, luck allowed for."""
        space, path = self._space, self._space.brief.path
        sure, doubtful = held[np.isin(held, self.tested)], held[~np.isin(held, self.tested)]

        def enough(count: int) -> bool:
            genes = np.concatenate([sure, doubtful[:count]])
            flattery = abs(self.probe(held).score) * selection_luck(space)[len(doubtful) - count]
            if path and path.nested:
                flattery = min(flattery, optimism_at(len(space.features(space.mask_of(held))), path, space))
            return bool(len(genes) or space.forced) and self._trails(genes, held, CLEAR) <= flattery

        if not len(doubtful) or enough(0):
            return sure
        return np.concatenate([sure, doubtful[: bisect(range(len(doubtful)), False, 1, key=enough)]])

    def _trails(self, genes: Ints, standard: Ints, errors: float) -> float:
        """By how much more than so many paired standard errors."""
        ours, theirs = self.probe(genes), self.probe(standard)
        return ours.score - theirs.score - errors * paired_error(ours.parts, theirs.parts)


def _steady_size(path: Path, space: SearchSpace) -> int:
    """In genes: the mean of all sizes, each weighted by how well it does against the noise.

    Sizes beyond a quarter of the rows count for little, or a very wide table would get hundreds of features.
    """
    sizes, rows = np.arange(1, space.candidates + 1), len(space.rows)
    known = [math.log(max(len(step.features) - space.forced, 1) / space.widths.mean()) for step in path.steps]
    scores = np.interp(np.log(sizes), known, [step.score + step.optimism for step in path.steps])
    charged = worth(scores, sizes.astype(float), path.stake, space, _DOUBT)
    noise = _NOISE * shortness(space) * path.stake / math.sqrt(rows)
    odds = np.exp((charged.min() - charged) / noise) / (1 + (4 * sizes / rows) ** 2)
    return round(math.exp(np.average(np.log(sizes), weights=odds)))


def _blended(order: Ints, tested: Ints, say: float) -> Ints:
    """By the weighted geometric mean of a gene's places. For the tests, the unsupported come last."""
    own = np.argsort(order) + 1
    theirs = np.argsort(_completed(np.concatenate([tested, order]), len(order))) + 1
    return np.argsort(np.round((1 - say) * np.log(own) + say * np.log(theirs), 9), kind="stable")


def _completed(order: Ints, genes: int) -> Ints:
    return np.array(list(dict.fromkeys([*order.tolist(), *range(genes)])))
