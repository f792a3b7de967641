"""The times at which a user asks for the chances of surviving."""

from typing import Any

import numpy as np

from ....selection.arrays import Floats
from ....selection.errors import InputError
from ...text import quoted


def usual_times(longest: float) -> list[float]:
    """For a user who names none: round ones near the quarters of the longest follow-up."""
    return [float(f"{longest * quarter / 4:.2g}") for quarter in (1, 2, 3)]


def asked_times(given: Any, target: str, longest: float | None) -> tuple[Floats, list[str]]:
    """As an array, and a note if some lie beyond the `longest` that the run saw."""
    if longest is None:
        raise InputError(f"{quoted(target)} is not a survival time, and has no chances of surviving.")
    try:
        times = np.atleast_1d(np.asarray(given, float))
    except (TypeError, ValueError):
        times = np.empty(0)
    if times.ndim != 1 or not len(times) or not (times >= 0).all():
        raise InputError(f"Times must be numbers of 0 or more, in the units of {quoted(target)}.")
    late = f"No row was followed beyond {longest:g}, so a later time gets the chance at that one."
    return times, [late] if times.max() > longest else []
