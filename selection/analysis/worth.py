"""What each recommended feature is worth on unseen rows, and what can take its place.

Each outer fold changed its own choice, which its test rows had no part in. So a feature's figures come from the folds
that chose it too.
"""

from collections import Counter, defaultdict

import msgspec
import numpy as np

from ..problem import Problem
from .base import Finished
from .estimate import spread_of_folds

_NEGLIGIBLE = 0.02  # Of the loss.


class Swap(msgspec.Struct, frozen=True):
    feature: str  # The one that takes the other's place.
    rise: float  # Of the loss.
    interval: tuple[float, float] | None  # 95%. A single fold gives none.
    folds: int
    # Whether it surely costs next to nothing, or else wins back most of what dropping costs and perhaps all.
    works: bool


class Worth(msgspec.Struct, frozen=True):
    feature: str
    rise: (
        float | None
    )  # Of the loss, without it and those that it goes together with. None if no fold tried that.
    interval: tuple[float, float] | None
    folds: int
    swaps: tuple[Swap, ...]  # The best first.

    @property
    def substitutes(self) -> tuple[str, ...]:
        return tuple(swap.feature for swap in self.swaps if swap.works)


def worth(run: Finished) -> tuple[Worth, ...] | None:
    """Those that are surely needed come first, by their worth, and the others by how many folds chose them."""
    if not run.folds:
        return None
    problem, names, chosen = run.problem, run.problem.table.names, set(run.whole.chosen)
    rises: dict[int, dict[int | None, list[float]]] = defaultdict(lambda: defaultdict(list))
    for change in (change for outcome in run.folds for change in outcome.changes):
        rises[change.feature][change.substitute].append(change.rise)
        # A fold that chose the substitute has tried the same swap, from the other side.
        if change.substitute is not None:
            rises[change.substitute][change.feature].append(-change.rise)
    losses = [o.selected.loss for o in run.folds if o.selected and o.selected.loss is not None]
    negligible = _NEGLIGIBLE * abs(float(np.mean(losses or [0])))
    found = []
    for bundle in (bundle for bundle in problem.bundles if chosen.intersection(bundle)):
        own, swaps = rises[bundle[0]], []
        dropped, interval = _summary(own[None], problem) if own[None] else (None, None)
        for other, values in own.items():
            if other is not None and other not in chosen:
                rise, bounds = _summary(values, problem)
                level = (bounds[0] if bounds else rise) <= negligible + (dropped or 0) / 10
                restores = (dropped or 0) > max(2 * rise, negligible)
                works = (level and restores) or (bounds is not None and bounds[1] <= negligible)
                swaps.append(Swap(names[other], rise, bounds, len(values), works))
        swaps.sort(key=lambda swap: swap.rise)
        found += [
            Worth(names[f], dropped, interval, len(own[None]), tuple(swaps)) for f in bundle if f in chosen
        ]
    votes = Counter(names[feature] for outcome in run.folds for feature in outcome.chosen)

    def standing(entry: Worth) -> tuple[float, float]:
        sure = entry.interval is not None and entry.interval[0] > 0
        return -(np.inf if sure else votes[entry.feature]), -(entry.rise or 0)

    return tuple(sorted(found, key=standing))


def _summary(rises: list[float], problem: Problem) -> tuple[float, tuple[float, float] | None]:
    mean = float(np.mean(rises))
    if len(rises) < 2:
        return mean, None
    spread = spread_of_folds(np.array(rises), problem)
    if problem.metric.fraction:  # Folds may all agree by luck, where a loss moves a row at a time.
        spread = max(spread, 2 / (len(rises) * len(problem.outer[0][1])))
    return mean, (mean - spread, mean + spread)
