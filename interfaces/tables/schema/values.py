"""What each distinct cell of a later column stands for. None is read by another: a row means the same in any batch."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ....selection.arrays import Floats, Masks
from ....selection.errors import InputError
from ...text import folded, quoted, tidy
from ..dataframes import as_numbers, label
from ..reading.cells import MISSING, MISSING_NUMBER, trimmed
from ..reading.dates import dates_in, durations_in
from ..reading.numbers import readings
from . import Column

_Key = TypeVar("_Key")
_FAR = 2  # A value that lies so many times the training range's width outside it is far from it.
_TRUTHS = {"false": 0.0, "true": 1.0}
_WHOLE = re.compile(r"-?(0|[1-9]\d*)([.,]0)?")  # A gap in a column makes pandas write 7 as 7.0.
_NUMBER = re.compile(r"-?\d+([.,]\d+)?(e[-+]?\d+)?")


@dataclass(frozen=True)
class Context:
    """What is known of later cells without looking at them."""

    missing: tuple[str, ...] = ()
    decimal: str | None = None  # The mark that the user says they have.
    delimiter: str | None = ","
    foreign: bool = (
        False  # Whether their file has another separator than the run's, and so maybe another mark.
    )
    labels: Mapping[str, str] = field(default_factory=dict)  # Their own file's, by code.


class Values(NamedTuple):
    numbers: Floats  # NaN for a cell that is missing, or cannot be used.
    absent: Masks  # The cells that say that there is no value.
    remark: str = ""


def values_of(cells: Sequence[Any], column: Column, context: Context) -> Values:
    """`cells` are text, or typed values."""
    if column.nominal:
        return _categories(cells, column, context)
    if column.form.kind == "number":
        return _numbers(cells, column, context)
    texts = _texts([cell.start_time if isinstance(cell, pd.Period) else cell for cell in cells])
    spelled = texts.to_pylist()
    found = dates_in(column.form, spelled) if column.form.kind == "date" else durations_in(spelled)
    absent = _is_absent(texts, context)
    return Values(np.where(absent, np.nan, as_numbers(pd.Series(found))), absent)


def absent_numbers(column: Column, missing: Sequence[str]) -> Floats:
    """Those that the run took for missing, as such or by their labels."""
    codes = [code for code, text in column.form.labels.items() if text in missing]
    return readings(pa.array([*missing, *codes], pa.string())).point if missing else np.empty(0)


def is_far(numbers: Floats, column: Column) -> Masks:
    if column.range is None:
        return np.zeros(len(numbers), dtype=bool)
    low, high = column.range
    margin = _FAR * (high - low or max(abs(high), 1))
    return (numbers < low - margin) | (numbers > high + margin)


def _texts(cells: Sequence[Any]) -> Any:
    return trimmed(pa.array([cell if type(cell) is str else label(cell) for cell in cells], pa.string()))


def _is_absent(texts: Any, context: Context, among_words: bool = False) -> Masks:
    absent = np.asarray(pc.is_in(texts, pa.array([*MISSING, *context.missing])))
    return (
        absent
        if among_words
        else absent | np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(MISSING_NUMBER)))
    )


def _numbers(cells: Sequence[Any], column: Column, context: Context) -> Values:
    if own_codes := _inverse(context.labels):
        cells = [_value(own_codes[cell]) if cell in own_codes else cell for cell in cells]
    texts = _texts(cells)
    typed = np.array([type(cell) is not str and _is_number(cell) for cell in cells], dtype=bool)
    numbers, remark = _written_numbers(pc.if_else(typed, "", texts), column, context)
    numbers[typed] = [float(cells[place]) for place in np.flatnonzero(typed).tolist()]
    words = _TRUTHS | {text.casefold(): _value(code) for text, code in _inverse(column.form.labels).items()}
    for place in np.flatnonzero(np.isnan(numbers)):
        numbers[place] = words.get(texts[place].as_py().casefold(), np.nan)
    absent = _is_absent(texts, context, among_words=True) | np.isin(
        numbers, absent_numbers(column, context.missing)
    )
    absent |= np.isnan(numbers) & _is_absent(texts, context)
    return Values(np.where(absent, np.nan, numbers), absent, remark)


def _written_numbers(texts: Any, column: Column, context: Context) -> tuple[Floats, str]:
    """A text such as 12.5 shows its own decimal mark. One such as 1.234 has the run's."""
    read, mark = readings(texts, column.form.unit), context.decimal or column.form.mark
    ours, other = (read.comma, read.point) if mark == "," else (read.point, read.comma)
    if context.decimal:
        return np.array(ours), ""
    numbers, disputed = np.where(np.isnan(ours), other, ours), read.disputed
    unsure = context.foreign or (mark is None and context.delimiter != ",")
    if unsure:  # The two readings differ a thousandfold, so the training range can often tell.
        far, other_far = is_far(ours[disputed], column), is_far(other[disputed], column)
        numbers[disputed] = np.where(far & ~other_far, other[disputed], ours[disputed])
        disputed = disputed[far == other_far]
    if not len(disputed):
        return numbers, ""
    text, shown = texts[disputed[0]].as_py(), np.flatnonzero(np.isnan(ours) & ~np.isnan(other))
    if unsure and (len(shown) or (mark is None and "," in text)):
        raise InputError(
            f"{quoted(column.name)} has {quoted(text)}, where the mark may be one of decimals or of thousands. Say "
            "which is the decimal mark with --decimal , or --decimal ."
        )
    if not len(shown):
        return numbers, ""
    return numbers, (
        f"In {quoted(column.name)}, {quoted(texts[shown[0]].as_py())} has another decimal mark than the training "
        f"table. {quoted(text)} is read as it would be there, as {label(ours[disputed[0]])}."
    )


def _categories(cells: Sequence[Any], column: Column, context: Context) -> Values:
    form, texts = column.form, _texts(cells)
    named = {text: place for place, text in enumerate(column.categories)}
    coded = {code: named[text] for code, text in form.labels.items() if text in named}
    known = coded | named
    alike = _unique((_loosely(text), place) for text, place in known.items())
    valued = _unique((_value(text), place) for text, place in (coded or named).items())
    # To the letter, 007 is not 7 and 1.10 is not 1.1. But a number has no letters, and nor has a truth.
    by_value = form.numbered or bool(coded)
    whole = all(_WHOLE.fullmatch(text) for text in named if _NUMBER.fullmatch(text))
    # A file's own labels lead to its codes, unless it gives the run's labels to other codes.
    codes, own_codes = _inverse(form.labels), _inverse(context.labels)
    if any(codes.get(text, code) != code for text, code in own_codes.items()):
        own_codes = {}

    def place_of(cell: Any, text: str, number: float) -> float:
        if _is_number(cell) and text in coded:
            return coded[text]
        spellings = [label(cell), text, unicodedata.normalize("NFC", text), text.removesuffix(" 00:00:00")]
        for spelling in (*spellings, context.labels.get(text), own_codes.get(text)):
            if spelling in known:
                return known[spelling]
        letterless = _is_number(cell) or text.casefold() in _TRUTHS or text in own_codes
        if by_value or letterless or (whole and _WHOLE.fullmatch(text)):
            return valued.get(number, alike.get(_loosely(text), np.nan))
        return alike.get(_loosely(text), np.nan)

    numbers = _numbers(cells, column, Context(context.missing, context.decimal, labels=_inverse(own_codes)))
    places = np.array([*map(place_of, cells, texts.to_pylist(), numbers.numbers.tolist())], dtype=float)
    among_numbers = all(map(_NUMBER.fullmatch, coded or named))
    absent = numbers.absent if among_numbers else _is_absent(texts, context, among_words=True)
    return Values(places, absent & np.isnan(places))


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Number | np.bool_) and not isinstance(cell, complex | np.timedelta64)


def _value(text: str) -> float:
    """NaN for a text that is no number, or is one so long that a float would merge it with others."""
    number = (
        float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else _TRUTHS.get(text.casefold(), np.nan)
    )
    return number if abs(number) < 2**53 else np.nan


def _loosely(text: str) -> str:
    """What two spellings of one category share. In short ones case may carry meaning, as in the genotypes Aa and aa."""
    return folded(text) if len(folded(text)) > 2 or folded(text) == "no" else tidy(text)


def _inverse(labels: Mapping[str, str]) -> dict[str, str]:
    return {text: code for code, text in labels.items()}


def _unique(pairs: Iterable[tuple[_Key, int]]) -> dict[_Key, int]:
    """Without the keys that lead to several places, and without NaN."""
    distinct = {(key, place) for key, place in pairs if key == key}
    uses = Counter(key for key, _ in distinct)
    return {key: place for key, place in distinct if uses[key] == 1}
