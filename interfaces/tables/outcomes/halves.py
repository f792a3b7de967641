"""Features that are really a part of the outcome. They are only known once it is, and predict it for that reason."""

from collections.abc import Callable, Collection
from typing import Any

import pandas as pd

from ....selection.errors import InputError
from ...text import listed, quoted
from .names import Likeness, as_status, as_time, is_start

OTHER_HALF = "the other half of a survival outcome"
_FEWEST_TIMES, _MOST_STATES = 6, 3
_NAMELESS = ("target", "y")


def other_halves(
    X: Any, y: pd.Series, passed: Collection[str], way: Callable[[str, str], str]
) -> tuple[list[str], str | None]:
    """Beside a target that looks like a follow-up time or a status: the columns that clearly are its other half, and a
    line about those or, failing them, about any that may be. `way` says how to name a time and its event."""
    target = str(y.name)
    if _is_time(y):
        own, wanted, fits, roles = as_time(target), as_status, _is_status, ("a follow-up time", "its status")
    elif _is_status(y):
        own, wanted, fits, roles = as_status(target), as_time, _is_time, ("a status", "its follow-up time")
    else:
        return [], None
    least = Likeness.SOME if own else Likeness.CLEAR
    found = {
        name: min(own, likeness)
        for name, column in (_columns(X, passed) if own or target in _NAMELESS else {}).items()
        if (likeness := wanted(name)) >= least and fits(X.iloc[:, column])
    }
    if not found:
        return [], None
    clear = [name for name, likeness in found.items() if likeness == Likeness.CLEAR]
    first = (clear or list(found))[0]
    advice = way(target, first) if wanted is as_status else way(first, target)
    if clear:
        return clear, (
            f"{quoted(target)} looks like {roles[0]}, and {listed(clear)} like {roles[1]}, which is set aside. "
            f"This run takes no heed of censoring. For a survival analysis, {advice}."
        )
    return [], (
        f"If {quoted(target)} is {roles[0]} and {quoted(first)} is {roles[1]}, one must not be predicted from the "
        f"other: {advice}."
    )


def beside_survival(X: Any, times: pd.Series, passed: Collection[str]) -> list[str]:
    """Refuses a column of starts. Returns a line about any that looks like half of another outcome."""
    others = []
    for name, place in _columns(X, passed).items():
        if is_start(name) and _is_start(X.iloc[:, place], times):
            raise InputError(
                f"{quoted(name)} and {quoted(times.name)} look like start and stop times, which Skerry does not "
                "handle. It needs one row for each subject, followed from time 0. If that column is a feature like "
                "any other, restore it."
            )
        if (as_time(name) == Likeness.CLEAR and _is_time(X.iloc[:, place])) or (
            as_status(name) == Likeness.CLEAR and _is_status(X.iloc[:, place])
        ):
            others.append(name)
    advice = "Ignore any column that would not be known when follow-up begins."
    return [f"{listed(others)} may be part of another outcome. {advice}"] if others else []


def _columns(X: Any, passed: Collection[str]) -> dict[str, int]:
    names = map(str, X.columns) if isinstance(X, pd.DataFrame) else ()
    return {name: place for place, name in enumerate(names) if name not in passed}


def _is_time(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and column.nunique() >= _FEWEST_TIMES and column.min() >= 0


def _is_status(column: pd.Series) -> bool:
    try:
        return 2 <= column.nunique() <= _MOST_STATES
    except TypeError:  # Cells that hold lists.
        return False


def _is_start(column: pd.Series, times: pd.Series) -> bool:
    if column.dtype.kind not in "iuf" or times.dtype.kind not in "iuf":
        return False
    starts, stops = (own.to_numpy(float, na_value=float("nan")) for own in (column, times))
    return bool((starts > 0).any() and not (starts > stops).any())
