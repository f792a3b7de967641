"""A path for features that have costs. Importances alone would keep a dear feature that two cheap ones can replace."""

import numpy as np

from ..arrays import Masks
from ..records import FAILED, Path
from .choice import choice_along
from .elimination import Steps, descent, path_of
from .scored import front_of
from .space import Memo, SearchSpace, Tally

_MOST_BANS = 6


def cheapest_path(memo: Memo, steps: Steps, tally: Tally) -> Path:
    """`steps` are those of the plain elimination, and are added to.

    The learner goes down again by importance for the money. Then each dear gene of the choice is banned in turn, with
    all unchosen ones that cost as much, so that the learner must show what it can do with the cheap ones.
    """
    space = memo.space
    prices = space.costs + 1e-3 * (space.costs.max() or 1)

    def descend(start: Masks) -> None:
        first = steps.probes[0] if start.all() else memo.probe(start, tally)
        if first.score < FAILED:
            masks, probes, optimism, _ = descent(memo, start, first, steps.guess, 0.0, tally, prices)
            steps.features.extend(map(space.features, masks))
            steps.probes.extend(probes)
            steps.optimism.extend(optimism)

    allowed, tried = np.ones(space.genes, bool), np.zeros(space.genes, bool)
    if np.ptp(space.costs):
        descend(allowed)
    held = _choice(steps, space)
    for _ in range(_MOST_BANS):
        replaceable = held & ~tried & (space.costs > space.costs[allowed].min())
        if not replaceable.any():
            break
        dearest = int(np.argmax(np.where(replaceable, space.costs, -1)))
        tried[dearest] = True
        rest = allowed & (held | (space.costs < space.costs[dearest])) & (np.arange(space.genes) != dearest)
        descend(rest)
        held = _choice(steps, space)
        allowed[dearest] = held[dearest]
    return _path(steps, space)


def _path(steps: Steps, space: SearchSpace) -> Path:
    """Of the front within the caps, and all features."""
    scores = np.array(
        [
            (probe.score + optimism if space.allows(features) else FAILED, 0, space.size(features))
            for features, probe, optimism in zip(steps.features, steps.probes, steps.optimism, strict=True)
        ]
    )
    front = front_of(scores, np.zeros(len(scores), np.int64))[::-1].tolist()
    kept = [0, *(place for place in front if len(steps.features[place]) < len(steps.features[0]))]
    return path_of(
        [steps.features[place] for place in kept],
        [steps.probes[place] for place in kept],
        [steps.optimism[place] for place in kept],
        steps.guess,
        nested=False,
        standard=steps.probes[front[0]] if front else None,
    )


def _choice(steps: Steps, space: SearchSpace) -> Masks:
    return space.mask(choice_along(_path(steps, space), space)[0].features)
