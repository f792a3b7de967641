"""Dates as people write them, and as a file declares them. Any year from 1 to 9999 will do."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...text import quoted
from .forms import DateOrder, Form

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_DAY = (
    rf"\d{{1,4}}[-/.] ?\d\d?[-/.] ?\d{{1,4}}|\d{{1,4}}[-/. ]*{_MONTH}[-/., ]*\d{{2,4}}"
    rf"|{_MONTH}[-/. ]+\d\d?[-/., ]+\d{{2,4}}"
)
CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_ZONE = r"(?: ?[a-z]{1,5})?(?: ?[-+]\d[\d:]*)?"
DATE = rf"(?:{_WEEKDAY},? )?(?P<day>{_DAY})(?:[ t,:_]+(?P<clock>{CLOCK}{_ZONE}))?"
_DURATION = (
    r"^(?:(?P<days>-?\d{1,5}) days?,? \+?)?(?P<sign>-?)(?P<hours>\d{1,4}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]m)?$"
)
_CLOCK_MENDS = (
    (r"[.,](\d{1,6})\d*", r".\1"),  # With nanoseconds, only the years 1677 to 2262 would fit.
    (
        r"^([^a-z]*(?:[ap]m)?) ?(?:[a-z]{3,5}|z)",
        r"\1",
    ),  # A zone's name, which means different things by country.
    (r"([-+])(\d)(:\d\d)?$", r"\10\2\3"),
)
# The places of the year, the month and the day.
_PLACES: dict[DateOrder, tuple[int, int, int]] = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}
_FIRST_SHORT_YEAR = 1935

_JAVA_FIELD = re.compile(r"'((?:[^']|'')*)'|([A-Za-z])\2*|%")
_JAVA_WORDS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"}
_JAVA_LETTERS = dict(zip("yMdDHhmsSaEZX", "YmdjHIMSfpazz", strict=True))
_ZONE_NAME = re.compile(r"\b(?!OCT|SAT)([A-Z]{2,4}T|UTC)\b")


def is_date(text: str) -> bool:
    return bool(re.fullmatch(DATE, text, re.IGNORECASE | re.ASCII))


def dates(name: str, texts: Sequence[str], notes: list[str]) -> tuple[np.ndarray, Form] | None:
    """The texts as moments in UTC, and their form, if that is what they all are, beyond doubt."""
    if not texts or not is_date(texts[0]):
        return None
    parts, found = _parts(texts), {}
    clocks = _clocks(parts.field("clock"))
    if not parts.null_count and not np.isnat(clocks).any():
        fields, places = _fields(parts)
        found = _readings(fields)
    order, days = next(iter(found.items()), (None, np.empty(0)))
    if not order or not all(np.array_equal(days, other, equal_nan=True) for other in found.values()):
        why = "may put the day or the month first" if found else "are not all dates of one form"
        notes.append(
            f"The values of {quoted(name)} {why}, so they are read as text. Write dates as 2024-01-31."
        )
        return None
    if short := all(len(field) < 4 or field.isalpha() for field in fields[0]):
        first, last = np.nanmin(days), np.nanmax(days)
        notes.append(f"{quoted(name)} has years of two digits, and is read as dates from {first} to {last}.")
    shown = short if order == "ymd" else len(found) == 1 and any(map(_is_numeric, fields))
    form = Form("date", order=order if shown else None, first_year=_century(fields, order) if short else None)
    return days[places] + clocks, form


def dates_in(form: Form, texts: Sequence[str]) -> np.ndarray:
    """Each text on its own, as a column of that form has them. NaT for one that is no date, or could be two."""

    def day(fields: list[str]) -> date | None:
        if len(fields) != 3:
            return None
        orders: list[DateOrder] = ["dmy", "mdy"]
        if len(fields[0]) == 4 or (form.order == "ymd" and len(fields[2]) < 4):
            orders = ["ymd"]
        elif form.order and form.order != "ymd" and _is_numeric(fields):
            orders = [form.order]
        found = set()
        for order in orders:
            with suppress(ValueError):
                found.add(_day(fields, order, form.first_year or _FIRST_SHORT_YEAR))
        return found.pop() if len(found) == 1 else None

    parts = _parts(texts)
    fields, places = _fields(parts)
    moments = np.array([day(own) for own in fields], "datetime64[D]")[places] + _clocks(parts.field("clock"))
    declared = (
        declared_dates(texts, form.pattern, form.first_year or _FIRST_SHORT_YEAR) if form.pattern else None
    )
    return moments if declared is None else np.where(np.isnat(declared), moments, declared)


def durations(texts: Sequence[str]) -> np.ndarray | None:
    """The texts as spans of time, if all are like 9:30, 9:30 pm or 2 days 09:30:00. A time counts from midnight."""
    if not texts or not re.match(_DURATION, texts[0].lower()):
        return None
    spans = durations_in(texts)
    return None if np.isnat(spans).any() else spans


def durations_in(texts: Sequence[str]) -> np.ndarray:
    """Each text on its own, with NaT for one that is no span of time."""
    parts = pc.extract_regex(pc.utf8_lower(pa.array(texts, pa.string())), _DURATION)
    days, hours, minutes, seconds = (
        pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.float64()).to_numpy()
        for name in ("days", "hours", "minutes", "seconds")
    )
    sign, half = (parts.field(name).to_numpy(zero_copy_only=False) for name in ("sign", "half"))
    hours = np.where(half == "", hours, hours % 12 + 12 * (half == "pm"))
    spans = 86_400 * days + np.where(sign == "-", -1, 1) * (3_600 * hours + 60 * minutes + seconds)
    return np.round(np.where(parts.is_null(), np.nan, spans) * 1e6).astype("timedelta64[us]")


def declared_dates(texts: Sequence[str], pattern: str, first_year: int | None = None) -> np.ndarray | None:
    """By a pattern of Java's SimpleDateFormat, with NaT for a text that does not follow it.

    None if the pattern has a field, such as the week, that cannot be read.
    """

    def translated(field: re.Match[str]) -> str:
        if field[2] is None:
            return (field[0] if field[1] is None else field[1] or "'").replace("''", "'").replace("%", "%%")
        return (
            ""
            if field[2] == "z"
            else _JAVA_WORDS.get(field[0][:4] if field[2] != "y" else field[0])
            or (f"%{_JAVA_LETTERS[field[2]]}")
        )

    def parsed(text: str) -> datetime | None:
        with suppress(ValueError, OverflowError):
            moment = datetime.strptime(_ZONE_NAME.sub("", text) if "z" in pattern else text, form)
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        return None

    try:
        form = _JAVA_FIELD.sub(translated, pattern)
        moments = [parsed(text) for text in texts]
    except (KeyError, re.error):
        return None
    if "%y" in form:
        first = first_year or _first_year({moment.year % 100 for moment in moments if moment})
        moments = [moment and moment.replace(year=first + (moment.year - first) % 100) for moment in moments]
    return np.array(moments, "datetime64[us]")


def _clocks(texts: Any) -> np.ndarray:
    """The time since midnight in UTC, which is 0 for an empty text, and NaT for one that is no time."""
    coded = texts.fill_null("").dictionary_encode()
    clocks = coded.dictionary
    for pattern, replacement in _CLOCK_MENDS:
        clocks = pc.replace_substring_regex(clocks, pattern, replacement)
    spelled = [f"1970-01-01 {clock.strip() or '00:00'}" for clock in clocks.to_pylist()]
    parsed = pd.to_datetime(spelled, format="mixed", errors="coerce", utc=True).as_unit("us")
    return parsed.asi8.astype("timedelta64[us]")[coded.indices.to_numpy()]


def _parts(texts: Sequence[str]) -> Any:
    return pc.extract_regex(pc.utf8_lower(pa.array(texts, pa.string())), f"^{DATE}$")


def _fields(parts: Any) -> tuple[list[list[str]], np.ndarray]:
    """Those of each distinct day, and the day of each text."""
    days = parts.field("day").fill_null("").dictionary_encode()
    return [re.findall(r"\d+|[a-z]+", day) for day in days.dictionary.to_pylist()], days.indices.to_numpy()


def _is_numeric(fields: list[str]) -> bool:
    return all(map(str.isdigit, fields))


def _readings(fields: list[list[str]]) -> dict[DateOrder, np.ndarray]:
    """The days, in each order of year, month and day that they can be in."""
    usual = {order: days for order in _PLACES if (days := _days(fields, order)) is not None}
    if (year_first := usual.pop("ymd", None)) is None:
        return usual
    # 11-12-25 is also a day of 2025. Read so, the days of a month would be scattered over thirty years.
    scattered = len({last for *_, last in fields}) > 20 and 2 * len({first for first, *_ in fields}) < 20
    return {"ymd": year_first} if scattered or not usual else usual


def _days(fields: list[list[str]], order: DateOrder) -> np.ndarray | None:
    try:
        first = _century(fields, order)
        days = [_day(own, order, first) for own in fields]
    except ValueError:
        return None
    return np.array(days, "datetime64[D]") if any(days) else None


def _day(fields: list[str], order: DateOrder, first_year: int) -> date | None:
    year, month, number = (fields[place] for place in _PLACES[order])
    if not (year + month + number).strip("0"):  # How MySQL says that there is none.
        return None
    if len(year) not in (2, 4):
        raise ValueError(year)
    return date(
        int(year) if len(year) == 4 else first_year + (int(year) - first_year) % 100,
        _MONTHS.index(month[:3]) + 1 if month.isalpha() else int(month),
        int(number),
    )


def _century(fields: list[list[str]], order: DateOrder) -> int:
    years = (own[_PLACES[order][0]] for own in fields)
    return _first_year({int(year) for year in years if len(year) == 2})


def _first_year(short: set[int]) -> int:
    """Of the hundred that years of two digits stand for. It never depends on today's date, and it moves only so that
    a run of years is not torn in two."""
    years = np.sort([_FIRST_SHORT_YEAR + (year - _FIRST_SHORT_YEAR) % 100 for year in short])
    if len(years) < 2 or years[0] + 100 - years[-1] >= min(10, np.diff(years).max()):
        return _FIRST_SHORT_YEAR
    gap = int(np.diff(years).argmax())
    first, last = int(years[gap + 1]), int(years[gap]) + 100
    return first if (first + last) / 2 < _FIRST_SHORT_YEAR + 100 else first - 100
