"""Rows that sum up those above them. A name such as SE or Max may be a country's or a person's, so numbers decide."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .....selection.arrays import Floats
from ..grid import is_text
from ..numbers import readings
from .profile import Row

_SUM = r"(grand |sub)?totals?|totale|sum|summe|gesamt"
TOTAL = re.compile(rf"({_SUM}|average|mean):?", re.IGNORECASE)
_STATISTICS: dict[str, list[Callable[[Floats], Any]]] = {
    _SUM: [np.sum, np.mean],
    "average|mean|avg": [np.mean],
    "min|minimum": [np.min],
    "max|maximum": [np.max],
    "median": [np.median],
    "count|n": [len],
    r"sd|std?\.? ?(dev)?|standard deviation": [np.std, partial(np.std, ddof=1)],
    "sem?": [lambda numbers: np.std(numbers, ddof=1) / np.sqrt(len(numbers))],
    "cv": [],
}
SUMMARY = re.compile(rf"({'|'.join(_STATISTICS)})\.?:?", re.IGNORECASE)
_SLACK = 0.01  # Of a statistic, which may have been worked out before the rows were rounded.


def sums_up(name: str, row: Row, above: Sequence[Any]) -> bool:
    """Whether most of a row's numbers are the statistic that it is named for, of the Arrow columns above it."""
    ways = next(ways for names, ways in _STATISTICS.items() if re.fullmatch(rf"(?i)({names})\.?:?", name))
    verdicts = []
    for cell, column in zip(row, above, strict=True):
        shown = _numbers(pa.array([cell]))
        if np.isnan(shown).all():
            continue
        last_digit = 10.0 ** -len("".join(re.findall(r"[.,](\d+)\D*$", cell)))
        verdicts.append(
            any(
                abs(way(known) - value) <= max(last_digit / 2, _SLACK * min(abs(value), np.ptp(known)))
                for (value,), numbers in zip(shown, _numbers(column), strict=True)
                if len(known := numbers[np.isfinite(numbers)]) > 1
                for way in ways
            )
        )
    return 2 * sum(verdicts) > len(verdicts)


def _numbers(column: Any) -> list[Floats]:
    """With a decimal point, and with a decimal comma."""
    if not is_text(column):
        return [column.cast(pa.float64()).to_numpy(zero_copy_only=False)] * 2
    read = readings(pc.utf8_trim_whitespace(column).fill_null(""))
    return [read.point, read.comma]
