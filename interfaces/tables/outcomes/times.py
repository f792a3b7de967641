"""The times at which a user asks for the chances of surviving."""

from typing import Any

import numpy as np

from ....selection.analysis.result import Data
from ....selection.arrays import Floats
from ....selection.errors import InputError
from ...text import quoted


def asked_times(given: Any, data: Data) -> tuple[Floats, list[str]]:
    """As an array, and a note if some lie beyond what the run saw."""
    if data.longest is None:
        raise InputError(
            f"{quoted(data.target)} is {data.target_kind.noun}, and has no chances of surviving."
        )
    try:
        times = np.atleast_1d(np.asarray(given, float))
    except (TypeError, ValueError):
        times = np.empty(0)
    if times.ndim != 1 or not len(times) or not (times >= 0).all():
        raise InputError(f"Times must be numbers of 0 or more, in the units of {quoted(data.target)}.")
    late = f"No row was followed beyond {data.longest:g}, so a later time gets the chance at that one."
    return times, [late] if times.max() > data.longest else []
