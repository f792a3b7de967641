"""What a column's name says of it being half of a survival outcome."""

import re
from enum import IntEnum

_ENDPOINTS = "os|pfs|dfs|rfs|efs|dss|pfi|dfi|surv|survival"
_TIME = rf"(fu|s|r|d|event|{_ENDPOINTS})?time|followup|follow|fu|tte|lenfol|{_ENDPOINTS}"
_STATUS = rf"events?|(fu|f|vital)?stat(us)?|dead|death|died|deceased|cens(or|ored|oring)?|cnsr|{_ENDPOINTS}"
_UNITS = "days?|weeks?|months?|years?|yrs"
_PERHAPS_TIME = f"{_UNITS}|duration|tenure|lifetime|stop|aval|^t$"
_PERHAPS_STATUS = (
    "churn(ed)?|exited|attrition|fail(ed|ure)|arrest|relapsed?|recur(rence)?|alive|delta|observed|^e$"
)
_FILLERS = "to|in|of|is|up|last|overall|free|disease|progression|relapse|recurrence|vital|indicator|flag"
_START = re.compile(r"(t|time)?(start|entry|begin|enter)(time|age|day)?|(t|time)[01]")


class Likeness(IntEnum):
    NONE = 0
    SOME = 1  # One of its words is such.
    CLEAR = 2  # All of them are.


def as_time(name: str) -> Likeness:
    return _likeness(name, _TIME, _PERHAPS_TIME, f"{_FILLERS}|{_UNITS}|{_STATUS}")


def as_status(name: str) -> Likeness:
    return _likeness(name, _STATUS, _PERHAPS_STATUS, _FILLERS)


def is_start(name: str) -> bool:
    return bool(_START.fullmatch("".join(words_of(name))))


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def _likeness(name: str, telling: str, possible: str, neutral: str) -> Likeness:
    words = words_of(name)
    if any(re.fullmatch(telling, word) for word in words):
        whole = all(re.fullmatch(f"{telling}|{neutral}", word) for word in words)
        return Likeness.CLEAR if whole else Likeness.SOME
    return Likeness(bool(re.search(rf"\b({possible})\b", " ".join(words))))
