"""From the islands' archives to one front: the best subset of each size, with a model of its own."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from ..arrays import Masks
from ..learners import Learner
from ..learners.base import Tuning
from ..learners.scorer import ModelScorer, judged
from ..learners.tuning import Validation
from ..model.blending import blend_of
from ..records import FAILED, Island, Member, Part
from .operators import rungs_of, survivors
from .pruning import pruned
from .scored import SCORE, SIZE, Scored
from .seeds import in_turn
from .space import SearchSpace, Tally

_SAMPLED_SIZES = (2, 5)  # At which a user's estimator compares the islands.


def front_of_ring(space: SearchSpace, islands: Sequence[Island], tally: Tally) -> list[Member]:
    """All learners were scored on the same rows, so at each size the lowest score of any island wins."""
    archives = [Scored.from_points(island.archive, space.genes) for island in islands]
    bounds, own = space.plan.bounds, space.problem.learner.imports
    best = survivors(_preferred(space, archives, tally) if own else Scored.joined(archives), bounds, 1)
    describe, front, last = _Describer(space, tally), dict[float, Member](), -np.inf
    for place, bound in enumerate(bounds[rungs_of(best.scores[:, SIZE], bounds)].tolist()):
        point = best[place : place + 1]
        finder = int(np.argmin([_score_in(archive, point.masks[0]) for archive in archives]))
        if (learner := space.plan.learners[finder]).model:
            order = np.array(islands[finder].order)
            point = pruned(space.memo(learner), point, order[point.masks[0, order]], tally)
            point = (
                space.memo(space.problem.learner).score(point.masks, tally)
                if own and not space.brief.search
                else point
            )
        if point.scores[0, SIZE] > last and point.scores[0, SCORE] < FAILED:
            front[bound], last = describe(point, bound), point.scores[0, SIZE]
    # Quick models may see little in a set, which then has its chance with the tuned ones.
    for found in space.brief.sets if space.plan.learners[-1].model else ():
        scored = space.memo(space.plan.learners[0]).score(space.mask_of(found)[None], tally)
        if scored.scores[0, SCORE] < FAILED:
            rival = describe(scored, float(bounds[rungs_of(scored.scores[:, SIZE], bounds)[0]]))
            front[rival.bound] = min(front.get(rival.bound, rival), rival, key=lambda member: member.score)
    if (cap := space.plan.measure.cap) is not None and len(
        capped := _at_cap(space, islands, best, cap, tally)
    ):
        front[cap] = describe(capped, cap)
    return [front[bound] for bound in sorted(front)]


class _Describer:
    """Tunes and blends the plan's learners for one subset after another. Each begins from the last one's tuning."""

    def __init__(self, space: SearchSpace, tally: Tally):
        self._space, self._tally, self._known = (
            space,
            tally,
            dict[bytes, tuple[float, float, tuple[Part, ...]]](),
        )
        self._tunings: Sequence[Tuning] = [()] * len(space.plan.distinct)

    def __call__(self, scored: Scored, bound: float) -> Member:
        (mask,), ((score, loss, size),) = scored.masks, scored.scores.tolist()
        blend: tuple[Part, ...] = (Part(learner=self._space.problem.learner.name, weight=1.0),)
        if not self._space.problem.learner.imports:
            if mask.tobytes() not in self._known:
                self._known[mask.tobytes()] = self._blended(mask, self._space.plan.distinct)
            score, loss, blend = self._known[mask.tobytes()]
        return Member(
            features=self._space.features(mask), score=score, loss=loss, size=size, bound=bound, blend=blend
        )

    def _blended(self, mask: Masks, learners: Sequence[Learner]) -> tuple[float, float, tuple[Part, ...]]:
        space, folded = self._space, self._space.folded
        features = space.feature_masks(mask[None])[0]
        scorers = (cast(ModelScorer, space.memo(learner).scorer) for learner in learners)
        tuned = (scorer.tuned(features, start) for scorer, start in zip(scorers, self._tunings, strict=True))
        outputs, tunings = zip(*tuned, strict=True)
        self._tunings = tunings
        self._tally.evaluations += len(learners)
        parts = [
            Part(learner=each.name, weight=1.0, tuning=own)
            for each, own in zip(learners, tunings, strict=True)
        ]
        blend, mean = blend_of(parts, outputs, Validation(folded.table, folded.splits))
        score, loss = judged(folded.judge, np.ascontiguousarray(mean[None]))[0].tolist()
        return score, loss, blend


def _score_in(archive: Scored, mask: Masks) -> float:
    return float(archive.scores[(archive.masks == mask).all(axis=1), SCORE].min(initial=FAILED))


def _at_cap(space: SearchSpace, islands: Sequence[Island], best: Scored, cap: float, tally: Tally) -> Scored:
    """If a cap lies between two sizes of the front, the next larger point with its least important genes cut off."""
    beyond = best[best.scores[:, SIZE] > cap * (1 + 1e-12)][:1]
    if not len(beyond) or cap in space.plan.bounds:
        return best[:0]
    order = in_turn(space.brief, *(np.array(island.order, np.int64) for island in islands))
    mask = space.head_within_caps(order[beyond.masks[0, order]])[None]
    scored = space.memo(space.plan.learners[0]).score(mask, tally)
    larger = scored.scores[:, SIZE] > best.scores[best.scores[:, SIZE] <= cap, SIZE].max(initial=-1)
    return scored[larger & (scored.scores[:, SCORE] < FAILED)]


def _preferred(space: SearchSpace, archives: Sequence[Scored], tally: Tally) -> Scored:
    """What a user's estimator found itself or, if it left the search to others, the archive that suits it best."""
    own = [
        archive for archive, learner in zip(archives, space.plan.learners, strict=True) if not learner.model
    ]
    if sum(map(len, own)) or len(own) == len(archives):
        return Scored.joined(own)
    memo = space.memo(space.problem.learner)

    def suits(archive: Scored) -> float:
        places = np.searchsorted(archive.masks.sum(axis=1), _SAMPLED_SIZES).clip(max=len(archive) - 1)
        return float(memo.score(archive.masks[places], tally).scores[:, SCORE].sum())

    return min(filter(len, archives), key=suits)
