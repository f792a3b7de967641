"""Columns that are neither classes nor numbers, which would give a wrong answer if they were taken for either."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ....selection.errors import InputError
from ...text import quoted
from .dates import CLOCK, DATE

_DATES, _TIMES, _DURATIONS = "dates", "times", "durations"
_LISTS = "lists, pairs or records"
_CENSORED = "survival times, some of them censored"
_INFERRED = {
    **dict.fromkeys(("datetime64", "datetime", "date", "period"), _DATES),
    **dict.fromkeys(("timedelta64", "timedelta"), "times or durations"),
    "time": _TIMES,
}
_UNIT = r"\d+(\.\d+)? ?(d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?)"
_SPELLINGS = {
    _DATES: DATE,
    "times or durations": rf"-?\d*{CLOCK}",
    _DURATIONS: rf"-?\d+ days?,? \+?{CLOCK}|({_UNIT},? ?){{2,4}}|p(?=.*\d[dhms])(\d+d)?(t(\d+h)?(\d+m)?([\d.]+s)?)?",
    _LISTS: r"\[.*\]|\{.*\}|c?\(.*,.*\)",
}
_ID_NAME = re.compile(r"(?i:(.*[\W_])?id)|.*[a-z]I[dD]")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_FEWEST_ROWS = 20
_MOST_LABELS = 2_000  # So many are enough to tell.


def check_target(y: Any, as_classes: str = "make it a pandas category") -> None:
    """`y` is as the user gave it. Categories are classes however they are spelled, and `as_classes` tells how to say
    that a target's values are such."""
    if not isinstance(y, pd.Series | pd.DataFrame | pd.Categorical):
        try:
            y = np.asarray(y)
        except ValueError:  # Lists of several lengths.
            y = pd.Series(list(y))
    if fields := getattr(getattr(y, "dtype", None), "names", None) or (y.ndim == 2 and y.shape[1] > 1):
        raise InputError(
            f"The target must be one column, and it has {len(fields) if isinstance(fields, tuple) else y.shape[1]}. "
            "Skerry does not handle several labels or several outputs: select for one at a time. Survival times "
            "go to a selector as a structured array of an event and a time."
        )
    if y.ndim not in (1, 2) or not y.size:
        return
    column = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else pd.Series(y.ravel() if y.ndim == 2 else y)
    column = column.dropna()
    name = "The target" if column.name is None else f"The target {quoted(column.name)}"
    if len(column) and (found := _unhandled(column)):
        kind, example, may_be_classes = found
        way_out = f" If each value is a class, {as_classes}." if may_be_classes else ""
        way_out += " Put the times and the events in two columns, and see --event." * (kind == _CENSORED)
        raise InputError(
            f"{name} holds {kind}, such as {quoted(example)}. Skerry predicts a class or a number: name another "
            f"target, or work one out from this.{way_out}"
        )


def _unhandled(y: pd.Series) -> tuple[str, Any, bool] | None:
    """What it holds, an example, and whether it would do as classes."""
    if y.dtype.kind in "iufbc":
        serial = (
            y.dtype.kind in "iu"
            and len(y) >= _FEWEST_ROWS
            and _ID_NAME.fullmatch(str(y.name))
            and y.is_unique
        )
        return ("identifiers", y.iloc[0], False) if serial else None
    if y.dtype.kind in "OV" and not isinstance(y.dtype, pd.CategoricalDtype):
        for cell in y.iloc[:_MOST_LABELS]:
            if isinstance(cell, list | tuple | set | frozenset | dict | np.ndarray):
                return _LISTS, cell, False
    counts = y.value_counts(sort=False)
    counts = counts[counts > 0]
    lone = len(y) >= _FEWEST_ROWS and 2 * (counts == 1).sum() > len(y)
    inferred = pd.api.types.infer_dtype(y)
    if inferred in _INFERRED:
        return _INFERRED[inferred], y.iloc[0], not lone
    texts = [text.strip() for text in counts.index[:_MOST_LABELS] if isinstance(text, str)]
    if not texts or all(_NUMBER.fullmatch(text) for text in texts):
        return None
    if (lone or inferred != "categorical") and (spelled := _spelled(texts)):
        return *spelled, not lone
    if lone:
        words = [text for text in texts if not _NUMBER.fullmatch(text)]
        if 2 * len(words) < len(texts):
            return "numbers mixed with words", words[0], False
        return (
            "free text" if 2 * sum(" " in text for text in texts) > len(texts) else "identifiers",
            texts[0],
            False,
        )
    return None


def _spelled(texts: Sequence[str]) -> tuple[str, str] | None:
    for kind, pattern in _SPELLINGS.items():
        found = [text for text in texts if len(text) < 1000 and re.fullmatch(pattern, text, re.IGNORECASE)]
        if len(found) > 0.8 * len(texts):
            return kind, found[0]
    # R writes a time that is censored as 12+. A scale such as 1+ to 4+ is shorter.
    censored = [text for text in texts if text.endswith("+") and _NUMBER.fullmatch(text[:-1])]
    if len(censored) > 5 and all(_NUMBER.fullmatch(text.removesuffix("+")) for text in texts):
        return _CENSORED, censored[0]
    for separator in ";|, ":
        if example := _combination(texts, separator):
            return "several labels in a cell", example
    return None


def _combination(texts: Sequence[str], separator: str) -> str | None:
    """A text that joins labels which other texts have too, alone or in another place. "Paris, Texas" does not."""
    parts = {text: [part.strip() for part in text.split(separator) if part.strip()] for text in texts}
    uses = Counter(part for labels in parts.values() for part in set(labels))
    firsts = {labels[0] for labels in parts.values() if labels}
    joined = [text for text, labels in parts.items() if labels[1:]]
    shared = [text for text in joined if all(uses[part] > 1 for part in parts[text])]
    moved = [text for text in shared if firsts.intersection(parts[text][1:])]
    # Words combine by nature, as in "very good", so with blanks it takes more combinations than there are words.
    enough = separator != " " or len(joined) > max(8, len(uses))
    return moved[0] if moved and enough and 2 * len(shared) >= len(joined) else None
