"""What became of rows that no search saw, by the risk and the chance of surviving that they were given."""

import msgspec
import numpy as np

from ..arrays import Floats, Ints
from ..model.predicted import unpacked
from ..targets.base import mid_ranks
from ..targets.survival import kaplan_meier
from .base import Finished

_RISK_GROUPS = 3
_STEPS = 100  # Of a curve. They are even, so that it gives away no row's own time.
_MOST_BINS, _EVENTS_A_BIN = 5, 10


class RiskGroup(msgspec.Struct, frozen=True):
    events: int
    surviving: tuple[
        float, ...
    ]  # Kaplan and Meier's estimate at each of the times, for as long as a row is left.
    at_risk: tuple[int, ...]  # The rows that are still followed, at each of the times.


class Calibrated(msgspec.Struct, frozen=True):
    rows: int
    predicted: float  # Their mean chance of surviving to the horizon.
    observed: float  # Kaplan and Meier's estimate of that.


class Survival(msgspec.Struct, frozen=True):
    times: tuple[float, ...]
    groups: tuple[RiskGroup, ...]  # Thirds of each fold's rows, from the lowest risk to the highest.
    horizon: float  # By which about half of the events had come.
    calibration: tuple[Calibrated, ...]  # Empty if the model gives no chances.


def survival(run: Finished) -> Survival | None:
    table = run.problem.table
    if not (table.kind.over_time and run.folds):
        return None
    tests = [test for _, test in run.problem.outer]
    said = [
        unpacked(fold.evidence, "<f4").reshape(len(test), -1)
        for fold, test in zip(run.folds, tests, strict=True)
    ]
    rows, first = np.unique(
        np.concatenate(tests), return_index=True
    )  # A row that is tested again counts once.
    target, weights = table.target[rows], table.test_weights()[rows]
    times, tested = np.linspace(0, target["time"].max(), _STEPS + 1), table.kind.times(table.target)
    horizon = tested[len(tested) // 2]

    def group(some: Ints) -> RiskGroup:
        at_risk = len(some) - np.searchsorted(np.sort(target["time"][some]), times)
        curve = kaplan_meier(target[some], weights[some], times[at_risk > 0])
        return RiskGroup(
            int(target["event"][some].sum()), tuple(curve.round(4).tolist()), tuple(at_risk.tolist())
        )

    def calibrated(some: Ints) -> Calibrated:
        predicted = np.average(chances[some], weights=weights[some])
        observed = kaplan_meier(target[some], weights[some], np.array([horizon]))[0]
        return Calibrated(len(some), round(float(predicted), 4), round(float(observed), 4))

    # Each fold has its own model, so a risk is only ranked among those of its fold.
    groups = _parted(np.concatenate([mid_ranks(own[:, 0]) for own in said])[first], _RISK_GROUPS)
    bins = []
    if all(own.shape[1] > 1 for own in said):
        chances = np.concatenate([own[:, 1] for own in said])[first].astype(float)
        bins = _parted(
            mid_ranks(chances), int(np.clip(target["event"].sum() // (2 * _EVENTS_A_BIN), 2, _MOST_BINS))
        )
    return Survival(
        tuple(times.tolist()), tuple(map(group, groups)), float(horizon), tuple(map(calibrated, bins))
    )


def _parted(ranks: Floats, count: int) -> list[Ints]:
    """Rows that tie stay together, so there may be fewer parts."""
    part = ((ranks + 0.5) * count).astype(np.int64)
    return [np.flatnonzero(part == number) for number in np.unique(part)]
