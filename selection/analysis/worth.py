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

NEGLIGIBLE = 0.1  # Of the loss or, if that is less, of what the features gain over guessing.


class Swap(msgspec.Struct, frozen=True):
    feature: str  # The one that takes the other's place.
    rise: float  # Of the loss.
    interval: tuple[float, float] | None  # 95%. A single fold gives none.
    folds: int
    works: bool  # Whether the whole interval lies below a negligible rise.
    together: tuple[str, ...] = ()  # The others of that feature's group, which come in with it.

    @property
    def name(self) -> str:
        return " + ".join((self.feature, *self.together))


class Worth(msgspec.Struct, frozen=True):
    feature: str
    rise: (
        float | None
    )  # Of the loss, without it and those that it goes together with. None if no fold tried that.
    interval: tuple[float, float] | None
    folds: int
    swaps: tuple[Swap, ...]  # The best first.
    together: tuple[str, ...] = ()  # The others of its group, which are dropped and swapped with it.

    @property
    def name(self) -> str:
        return " + ".join((self.feature, *self.together))

    @property
    def substitutes(self) -> tuple[str, ...]:
        return tuple(swap.name for swap in self.swaps if swap.works)


def worth(run: Finished) -> tuple[Worth, ...] | None:
    """Those that are surely needed come first, by their worth, and the others by how many folds chose them."""
    if not run.folds:
        return None
    problem, names, chosen = run.problem, run.problem.table.names, set(run.choice.features)
    rises: dict[int, dict[int | None, list[float]]] = defaultdict(lambda: defaultdict(list))
    for change in (change for outcome in run.folds for change in outcome.changes):
        rises[change.feature][change.substitute].append(change.rise)
        # A fold that chose the substitute has tried the same swap, from the other side.
        if change.substitute is not None:
            rises[change.substitute][change.feature].append(-change.rise)
    pairs = ((fold.selected.loss, fold.no_features.loss) for fold in run.folds)
    loss, guess = np.array([pair for pair in pairs if None not in pair] or [(0, 0)]).mean(axis=0)
    negligible = NEGLIGIBLE * max(0.0, min(abs(loss), guess - loss))
    found, group = [], {feature: bundle for bundle in problem.bundles if bundle[1:] for feature in bundle}

    def mates(feature: int) -> tuple[str, ...]:
        return tuple(names[other] for other in group.get(feature, ()) if other != feature)

    for bundle in (bundle for bundle in problem.bundles if chosen.intersection(bundle)):
        own, swaps = rises[bundle[0]], []
        dropped, interval = _summary(own[None], problem) if own[None] else (None, None)
        for other, values in own.items():
            if other is not None and other not in chosen:
                rise, bounds = _summary(values, problem)
                # A swap that changed no fold's loss at all is harmless, however few rows there are.
                works = bounds is not None and bool(bounds[1] <= negligible or not any(values))
                swaps.append(Swap(names[other], rise, bounds, len(values), works, mates(other)))
        swaps.sort(key=lambda swap: swap.rise)
        found += [
            Worth(names[f], dropped, interval, len(own[None]), tuple(swaps), mates(f))
            for f in bundle
            if f in chosen
        ]
    votes = Counter(names[feature] for member in run.choices for feature in member.features)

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


class Substitute(msgspec.Struct, frozen=True):
    """As 0.1.0 stored them: inferred from correlation, and not tested."""

    feature: str
    other: str
    association: float  # From 0, unrelated, to 1, each determines the other.
    # How many searches chose `feature` without `other`, `other` without `feature`, and both.
    only_feature: int
    only_other: int
    both: int
