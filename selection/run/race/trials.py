"""One learner's part in the race of one search."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ...arrays import Floats, Masks
from ...filters import FILTERS
from ...records import FAILED, Path, Race, Trial
from ...searches.bargains import cheapest_path
from ...searches.choice import CLEAR, choice_along, selection_luck
from ...searches.elimination import eliminate, path_of, stake_of
from ...searches.scored import SCORE
from ...searches.space import Memo, SearchSpace, Tally

# The lengths of the filters' heads that are tried: few, if the learner can go on to eliminate.
_FEW_HEADS, _MANY_HEADS = (4, 16), (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64)
_OWN_STAKE = 0.25  # A user's estimator is the very model that they deploy, so its loss buys fewer features.
_HURDLE = 3.0  # Over the root of the rows: the share by which a learner must win where it is not favoured.
_LUCK_OF_THE_BEST = 20  # Over the rows: the share by which the best of a learner's subsets flatters it.


class _Entry(NamedTuple):
    features: tuple[int, ...]
    score: float  # Free of optimism.
    everything: float  # The score of all features.
    stake: float
    reach: float = FAILED


def run_trial(race: Race, space: SearchSpace) -> Trial:
    tally, memo = Tally(), space.memo(space.race_splits())
    if race.shortlist:
        return _decide(race, memo, tally)
    path = None
    if space.learner.weighs and not race.heat:
        head = space.mask_of(space.brief.start) if space.brief.start else None
        if steps := eliminate(memo, head, tally):
            path = cheapest_path(memo, steps, tally) if space.priced else path_of(*steps)
    features, score, everything, stake, reach = _along(path, space) if path else _among_heads(memo, tally)
    return Trial(
        search=race.search,
        learner=space.learner.name,
        score=_as_entered(score, stake, space),
        features=features,
        evaluations=tally.evaluations,
        heat=race.heat,
        everything=_as_entered(everything, stake, space),
        path=path,
        reach=reach,
    )


def _decide(race: Race, memo: Memo, tally: Tally) -> Trial:
    """A user's estimator scores its shortlist. If it fails on any of it, it has no path, and must search for itself."""
    space, subsets = memo.space, [step.features for step in race.shortlist]
    probes = [memo.probe(space.mask(subset), tally) for subset in subsets]
    # The built-in learners' optimism is in the units of their own metric.
    optimism = [step.optimism * space.metric.compiled for step in race.shortlist]
    best = int(np.argmin([probe.score for probe in probes]))
    standard = probes[best] if space.priced else None
    path = None if tally.failures else path_of(subsets, probes, optimism, FAILED, False, standard)
    path = path and replace(path, stake=path.stake * _OWN_STAKE)
    return Trial(
        search=race.search,
        learner=space.learner.name,
        score=probes[best].score,
        features=_along(path, space).features if path else subsets[best],
        evaluations=tally.evaluations,
        path=path,
        failures=tally.failures,
    )


def _along(path: Path, space: SearchSpace) -> _Entry:
    step, best = choice_along(path, space)
    # Two learners differ by more, by chance, than two subsets under one learner do.
    score, noise = step.score + step.optimism, CLEAR * path.stake / math.sqrt(space.effective_rows)
    return _Entry(
        tuple(sorted(step.features)),
        best if space.priced else (best + score) / 2,  # Either alone is noisier.
        path.steps[-1].score,
        path.stake,
        score - max(step.margin, noise) if space.priced else FAILED,
    )


def _among_heads(memo: Memo, tally: Tally) -> _Entry:
    space = memo.space
    heads = _heads(space)
    everything = memo.probe(np.ones(space.genes, bool), tally).score
    scores: Floats = memo.score(heads, tally).scores[:, SCORE] if len(heads) else np.empty(0)
    scores = scores + np.abs(np.where(scores < FAILED, scores, 0)) * selection_luck(space)[heads.sum(axis=1)]
    if not space.limited or not len(heads):
        heads, scores = np.vstack([heads, np.ones(space.genes, bool)]), np.append(scores, everything)
    best = int(np.argmin(scores))
    guess = memo.probe(np.zeros(space.genes, bool), Tally()).score
    score = float(scores[best])
    return _Entry(space.features(heads[best]), score, everything, stake_of(score, guess))


def _heads(space: SearchSpace) -> Masks:
    """Of each filter's order, within the caps. What a conclusive filter found leads the others' heads too."""
    orders = space.brief.orders
    sure = [gene for name, order in orders.items() if FILTERS[name].conclusive for gene in order[:2]]
    lists = [list(dict.fromkeys([*sure, *order])) for order in orders.values()]
    heads = dict[frozenset[int], None]()
    for order in lists:
        fitting = space.fitting(order)
        for length in _FEW_HEADS if space.learner.weighs else _MANY_HEADS:
            heads[frozenset(order[: min(length, fitting)])] = None
    chosen = [list(head) for head in heads if 0 < len(head) < space.genes]
    return np.array([space.mask_of(head) for head in chosen], bool).reshape(-1, space.genes)


def _as_entered(score: float, stake: float, space: SearchSpace) -> float:
    """A score as the race counts it. Learners may have seen different numbers of rows."""
    if score >= FAILED:
        return FAILED
    hurdle = (
        0 if space.training_rows <= space.learner.favoured_rows else _HURDLE / math.sqrt(space.effective_rows)
    )
    share = len(space.rows) / space.training_rows
    return score + stake * hurdle + abs(score) * _LUCK_OF_THE_BEST / len(space.rows) * (1 - share)
