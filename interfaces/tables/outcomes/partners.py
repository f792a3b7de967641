"""The column that completes a target: whether each row had the event, or for how long it was exposed."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ....selection.arrays import Floats, Ints
from ....selection.data.table import Table
from ....selection.errors import InputError
from ....selection.targets.base import Kind
from ...text import counted, listed, quoted
from ..dataframes import label
from ..weights import amounts_in
from .names import as_status, words_of

_EVENT_WORDS = (
    "true t yes y event dead death died deceased expired failed failure relapse relapsed recurrence recurred "
    "progression progressed churn churned"
)
_CENSORED_WORDS = "false f no n not non none free censored censor alive living survived active ongoing"


@dataclass(frozen=True)
class Partner:
    name: str
    values: Floats  # Of all the rows that were given.
    rows: Ints  # Those that can be used.
    notes: list[str]
    event: str | None = None  # The value that was taken for the event.


def halves_of(y: Any) -> tuple[Any, pd.Series | None]:
    """The times and the events of a structured array, as scikit-survival has it. Any other target is left whole."""
    fields = getattr(getattr(y, "dtype", None), "names", None) or ()
    if len(fields) > 2:
        raise InputError(
            f"The target has {len(fields)} fields, {listed(fields)}. Skerry takes an event and a time, and does not "
            "handle start and stop times, or several outputs."
        )
    if len(fields) < 2 or y.ndim != 1:
        return y, None
    event, time = sorted(fields, key=lambda name: (y.dtype[name].kind != "b", not as_status(name)))
    return pd.Series(y[time], name=time), pd.Series(y[event], name=event)


def events_in(column: pd.Series, rows: Ints, value: str | None, overrule: str) -> Partner:
    """`value` is the one that stands for the event, if the user has said. `overrule` tells how to say so."""
    name, (codes, found) = str(column.name), pd.factorize(column)
    texts = [label(one).strip() for one in found]
    spelling = {texts[code].casefold(): texts[code] for code in np.unique(codes[rows]) if code >= 0}
    values, known = sorted(spelling), codes[rows] >= 0
    if len(values) > 2:
        raise InputError(
            f"{quoted(name)} has {len(values):,} values, {listed([spelling[v] for v in values])}, and an event has "
            "two. Skerry does not handle competing events. To study one of them, mark the others as censored."
        )
    if len(values) < 2 and not known.all():
        raise InputError(
            f"{quoted(name)} is empty in {counted(int((~known).sum()), 'row')}, which may mean censored or "
            "unknown. Write 1 for an event and 0 for a censored row."
        )
    event = _event_among(values, name) if value is None else value.strip().casefold()
    if event is None or (event not in values and len(values) == 2):
        raise InputError(
            f"Which of {listed([spelling[v] for v in values])} in {quoted(name)} is the event? {overrule}"
        )
    notes = _dropped(column, rows[~known], "with no value of")
    if value is None and len(values) == 2 and _is_about_censoring(name):
        notes.append(
            f"{quoted(name)} is taken to be {spelling[event]} for an event. If it is not: {overrule}"
        )
    happened = np.array([*(text.casefold() == event for text in texts), False])[codes]
    return Partner(name, happened.astype(float), rows[known], notes, spelling.get(event, event))


def exposures_in(column: pd.Series, rows: Ints) -> Partner:
    known, values = column.iloc[rows].notna().to_numpy(), np.zeros(len(column))
    values[rows[known]] = amounts_in(column.iloc[rows[known]], "An exposure")
    if not values.any():
        raise InputError(f"No row has an exposure above 0 in {quoted(column.name)}.")
    notes = _dropped(column, rows[~known], "with no value of")
    notes += _dropped(column, rows[known & (values[rows] == 0)], "with 0 for")
    return Partner(str(column.name), values, rows[values[rows] > 0], notes)


def paired(table: Table, kind: Kind, partner: Partner | None, rows: Ints) -> Table:
    """From a table of those rows whose target is a number. Without a partner, every row has an exposure of 1."""
    if partner is None:
        return replace(table, target=kind.paired(table.target, np.ones(table.rows)))
    target = kind.paired(table.target, partner.values[rows])
    return replace(table, target=target, partner_name=partner.name, event=partner.event)


def _dropped(column: pd.Series, rows: Ints, why: str) -> list[str]:
    if not len(rows):
        return []
    return [
        f"Dropped {counted(len(rows), 'row')} {why} {quoted(column.name)}, from row {column.index[rows[0]]}."
    ]


def _is_about_censoring(name: str) -> bool:
    return any(word.startswith(("cens", "cnsr", "alive", "survived")) for word in words_of(name))


def _event_among(values: list[str], name: str) -> str | None:
    """Of one or two, in order. None if only the user can know."""
    verdicts = [_means_event(value) for value in values]
    if set(values) <= {"1", "2"} and "2" in values:  # As R writes it.
        return "2"
    if len(values) == 1 and verdicts[0] is not None:
        verdicts.append(not verdicts[0])
        values = [*values, "other"]
    if len(set(verdicts)) < 2:
        return None
    event = verdicts.index(True) if True in verdicts else 1 - verdicts.index(False)
    # A yes in a column that asks "censored?" is a row with no event.
    answers = all(
        value in ("0", "1", "true", "false", "yes", "no", "t", "f", "y", "n", "other") for value in values
    )
    turned = answers and not {"censored", "cnsr", "alive", "survived"}.isdisjoint(words_of(name))
    return values[1 - event if turned else event]


def _means_event(value: str) -> bool | None:
    words = set(words_of(value))
    if value == "0" or not words.isdisjoint(_CENSORED_WORDS.split()):
        return False
    return True if value == "1" or not words.isdisjoint(_EVENT_WORDS.split()) else None
