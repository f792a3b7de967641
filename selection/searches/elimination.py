"""A learner's way down from all features, by its own importances, and how far each step flatters itself."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Masks
from ..learners.base import Probe
from ..records import FAILED, Path, Step
from .choice import CLEAR, paired_error, selection_luck
from .space import Memo, SearchSpace, Tally

# Shares of the best score: within the first a step is level with it, and past the second it is out of the question.
_LEVEL, _CLIFF = 0.05, 0.25
_TRIFLING = 0.02  # Of the stake. If choosing cannot flatter by more, that is not worth measuring.


class Steps(NamedTuple):
    """Largest first. The first has all features, in the reverse order of their elimination."""

    features: list[tuple[int, ...]]
    probes: list[Probe]
    optimism: list[float]
    guess: float  # The score of no features.


def eliminate(memo: Memo, head: Masks | None, tally: Tally) -> Steps | None:
    """`head` is the best that the filters offer. None if the learner fails on all features.

    Where that head beats every step, the importances were blind to something, such as a pair of features among
    thousands. The path then goes straight to it, and on from there.
    """
    space, luck = memo.space, selection_luck(memo.space)
    everything = np.ones(space.genes, bool)
    first = memo.probe(everything, tally)
    if first.score >= FAILED:
        return None
    guess = memo.probe(~everything, Tally()).score
    masks, probes, optimism, order = descent(memo, everything, first, guess, 0.0, tally)
    if head is not None and not head.all():
        probe = memo.probe(head, tally)
        flattery = abs(probe.score) * luck[head.sum()]
        steps = zip(masks, probes, optimism, strict=True)
        allowed = (p.score + o for mask, p, o in steps if space.allows(space.features(mask)))
        if probe.score + flattery < min(allowed, default=FAILED):
            masks, probes, optimism, inner = descent(memo, head, probe, guess, flattery, tally)
            masks, probes, optimism = [everything, *masks], [first, *probes], [0.0, *optimism]
            order = np.concatenate([inner, order[~head[order]]])
    features = [space.features(mask) for mask in masks]
    genes = space.gene_features
    features[0] = (*space.features(~everything), *(feature for gene in order for feature in genes[gene]))
    return Steps(features, probes, optimism, guess)


def path_of(
    features: Sequence[tuple[int, ...]],
    probes: Sequence[Probe],
    optimism: Sequence[float],
    guess: float,
    nested: bool = True,
    standard: Probe | None = None,
) -> Path:
    """From its steps, largest first. Those on which the learner failed are left out.

    Margins are against the `standard`, or else the largest step.
    """
    sound = [place for place, probe in enumerate(probes) if probe.score < FAILED]
    steps = [
        Step(
            features=features[place],
            score=probes[place].score,
            loss=probes[place].loss,
            optimism=float(optimism[place]),
            margin=CLEAR * paired_error(probes[place].parts, (standard or probes[sound[0]]).parts),
        )
        for place in sound
    ]
    best = min(step.score + step.optimism for step in steps)
    return Path(steps=tuple(steps[::-1]), stake=stake_of(best, guess), nested=nested)


def descent(
    memo: Memo,
    start: Masks,
    first: Probe,
    guess: float,
    flattery: float,
    tally: Tally,
    prices: Floats | float = 1.0,
) -> tuple[list[Masks], list[Probe], list[float], Ints]:
    """The steps from `start` down to one gene, their probes and optimism, and those genes, best first.

    The folds' importances are added up, so each fold's test rows help to choose the next step. To see what that is
    worth, each fold also goes down alone, where no test row has a say. Genes are ranked by importance for
    their `prices`.
    """
    space, order = memo.space, np.flatnonzero(start)
    count, probed = len(order), {len(order): first}

    def head(size: int) -> Masks:
        return space.mask_of(order[:size])

    while count > 1:
        importances = _shares(probed[count].importances).sum(axis=0) / prices
        order[:count] = _ranked(order[:count], importances)
        count = _next_size(order[:count], int(np.count_nonzero(importances)), space)
        probed[count] = memo.probe(head(count), tally)
    # A long step may have gone over a cliff. Its edge is found by halving.
    best = min(probe.score for probe in probed.values())
    above = min(size for size, probe in probed.items() if probe.score <= best + _LEVEL * abs(best))
    below = max((size for size in probed if size < above), default=above)
    while above - below > max(1, above // 25) and probed[below].score > best + _CLIFF * abs(best):
        middle = (above + below) // 2
        probed[middle] = probe = memo.probe(head(middle), tally)
        above, below = (middle, below) if probe.score <= best + _LEVEL * abs(best) else (above, middle)
    sizes = sorted(probed, reverse=True)
    scores = np.array([probed[size].score for size in sizes])
    most = np.where(scores < FAILED, np.abs(scores), 0) * selection_luck(space)[sizes]
    if most[scores.argmin() :: -1].max() <= _TRIFLING * stake_of(best, guess):
        optimism: Floats = most / 3
    else:
        optimism = _gaps(memo, start, first, sizes, scores, prices, tally)
    if space.genes < space.candidates:
        # The filters that screened the genes saw every fold, so no fold shows how lucky the unsupported ones are.
        lucky = np.cumsum(~np.isin(order, space.genes_of(space.brief.supported)))[np.array(sizes) - 1]
        optimism = optimism + np.where(scores < FAILED, np.abs(scores), 0) * selection_luck(space)[lucky]
    return (
        [head(size) for size in sizes],
        [probed[size] for size in sizes],
        (optimism + flattery).tolist(),
        order,
    )


def _gaps(
    memo: Memo,
    start: Masks,
    probe: Probe,
    sizes: list[int],
    scores: Floats,
    prices: Floats | float,
    tally: Tally,
) -> Floats:
    """By how much the folds do worse at each size when each goes down alone, smoothed over neighbouring sizes."""
    orders: list[Ints] = [np.flatnonzero(start)] * len(probe.importances)
    gaps, best = np.zeros(len(sizes)), probe.score
    for place, size in enumerate(sizes[1:], 1):
        if scores[place:].min() > best + _CLIFF * abs(best):  # None of the rest can be chosen.
            gaps[place:] = gaps[place - 1]
            break
        orders = [
            _ranked(order, own / prices)[:size] for order, own in zip(orders, probe.importances, strict=True)
        ]
        probe = memo.probe(np.array([memo.space.mask_of(order) for order in orders]), tally)
        if max(probe.score, scores[place]) < FAILED:
            gaps[place], best = max(probe.score - scores[place], 0), min(best, probe.score)
    gaps[1:-1] = (gaps[:-2] + 2 * gaps[1:-1] + gaps[2:]) / 4
    return gaps


def stake_of(best: float, guess: float) -> float:
    return max(0.0, min(abs(best), guess - best))


def _shares(importances: Floats) -> Floats:
    return importances / np.maximum(np.abs(importances).sum(axis=1, keepdims=True), 1e-300)


def _ranked(order: Ints, importances: Floats) -> Ints:
    """Ties keep the order that they had."""
    return order[np.argsort(-importances[order], kind="stable")]


def _next_size(order: Ints, used: int, space: SearchSpace) -> int:
    """Steps are longer among many genes, where the fits left many unused, and where few rows could not tell short
    ones apart. One lands on the cap."""
    count = len(order)
    shares = ((count > 1_024, 1 / 2), (count > 128, 1 / 3), (len(space.rows) < 1_000, 1 / 4))
    share = next((share for applies, share in shares if applies), space.learner.stride)
    size = min(count - max(1, int(count * share)), max(used, count // 4, 1))
    fitting = space.fitting(order)
    return max(size, fitting) if fitting < count else size
