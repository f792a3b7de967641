"""From features and a target to the table that is searched. Every way in to Skerry takes these steps."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...selection.arrays import Floats, Ints
from ...selection.data.table import Table
from ...selection.errors import InputError
from ...selection.learners import Learner
from ...selection.run.definition import check_table
from ...selection.targets.base import Kind
from ..text import counted, find_name, listed, printable, quoted
from .column_checks import CONSTANT, Checked, check_columns, leak_lines
from .dataframes import as_column, as_features, feature_names, finite, rows_with_target, take, to_table
from .oddities import linear_leak, wild_cells
from .outcomes.halves import OTHER_HALF, beside_survival, other_halves
from .outcomes.kinds import kind_for, target_line
from .outcomes.partners import events_in, exposures_in, paired
from .reading.cells import interpret_text
from .reading.forms import Conventions
from .schema import with_kinds
from .ties.dependence import Dependence, dependence
from .ties.keys import date_names, in_time_order, keys_beside, moments_in
from .weights import rows_with_weight, with_weights

# How the user would give an option, with a value or without: `--task regression`, or `task="regression"`.
Spelling = Callable[[str, str], str]


@dataclass(frozen=True)
class Roles:
    """What the user says each column is for, with names as they were typed."""

    target: str | None = None
    kind: Kind | None = None
    groups: str | None = None
    weight: str | None = None
    time: str | None = None
    ignore: Sequence[str] = ()
    restore: Sequence[str] = ()
    keep: Sequence[str] = ()
    together: Sequence[Sequence[str]] = ()
    independent: bool = (
        False  # Whether no rows are to be taken for copies, or for one person's, or for a series.
    )
    own_splits: bool = (
        False  # Whether the user says how rows are split, so that such rows can only be pointed out.
    )
    trust_extremes: bool = False
    only: Sequence[str] = ()  # If given, exactly these are the features.
    event: str | None = None  # It may be typed as COLUMN=VALUE.
    event_value: str | None = None
    exposure: str | None = None


class Level(IntEnum):
    DETAIL = 0  # It only confirms what was given.
    NOTICE = 1
    WARNING = 2
    ALARM = 3  # It belongs beside the answer.


class Note(NamedTuple):
    text: str
    level: Level


@dataclass(frozen=True)
class Prepared:
    table: Table
    notes: tuple[Note, ...]
    keep: tuple[str, ...]  # These four hold names as the table spells them.
    together: tuple[tuple[str, ...], ...]
    aside: dict[str, str]  # Why each of those columns was set aside.
    dates: tuple[str, ...]  # The columns that hold dates.
    given_names: tuple[str, ...]
    given_rows: int
    rows: Ints  # Where each of the table's rows, and features, was among those given.
    columns: Ints
    times: Floats | None  # Of the rows, which are then in this order.
    time: str | None  # The column behind them.
    target: pd.Series  # These two are as they were given, for a user's splitter.
    groups: pd.Series | None
    conventions: Conventions

    @property
    def alarms(self) -> tuple[str, ...]:
        return tuple(note.text for note in self.notes if note.level == Level.ALARM)


def prepare(
    X: Any,
    y: pd.Series,
    roles: Roles,
    learner: Learner,
    spell: Spelling,
    *,
    groups: Any = None,
    weights: Any = None,
    events: pd.Series | None = None,
    exposure: pd.Series | None = None,
    complaints: Mapping[str, str] | None = None,
    conventions: Conventions | None = None,
    raw: bool = False,
) -> Prepared:
    """X is a DataFrame, an array or a sparse matrix. The next four are given if no column holds them.

    `complaints` come from a reader that has already told numbers from words, and say which columns cannot be used
    as they are. That reader also gives its `conventions`. `raw` says that the learner will be given X itself, and so
    may cope with those columns.
    """
    names, given_rows = feature_names(X), len(y)

    def find(typed: str) -> str:
        name = find_name(typed, names if complaints is None else [*names, y.name])
        if name not in names:
            raise InputError(f"{quoted(name)} is the target, so it cannot have another role. See --target.")
        return name

    keep, ignored = tuple(map(find, roles.keep)), list(map(find, roles.ignore))
    together = tuple(tuple(map(find, bundle)) for bundle in roles.together)
    spared = {*keep, *map(find, roles.restore), *(name for bundle in together for name in bundle)}
    if roles.only:
        spared = set(map(find, roles.only))
        ignored = [name for name in names if name not in spared]
    if both := sorted(spared.intersection(ignored)):
        raise InputError(f"{quoted(both[0])} is both ignored and asked for.")
    group, time, weight = (name and find(name) for name in (roles.groups, roles.time, roles.weight))
    typed_event, event_value = _event_role(roles, names)
    event, exposed = (name and find(name) for name in (typed_event, roles.exposure))
    if event in spared:
        raise InputError(f"{quoted(event)} is the event, so it cannot be a feature too.")
    events, exposure = X[event] if event else events, X[exposed] if exposed else exposure
    unused = {*ignored, *({group, time, weight, event, exposed} - spared)}
    passed = {name for name in (*unused, *spared) if name}

    def as_survival(times: str, status: str) -> str:
        if complaints is None:
            return f"give y as a structured array of {quoted(status)} and {quoted(times)}"
        return f"give {spell('target', quoted(times))} {spell('event', quoted(status))}"

    halves, of_halves = (
        other_halves(X, y, passed, as_survival) if events is None and exposure is None else ([], None)
    )
    unused.update(halves)
    faults = {
        name: fault
        for name, fault in (complaints or {}).items()
        if name not in unused or name in (time, weight, event, exposed)
    }
    _refuse(faults, raw)

    rows, remarks = rows_with_target(y)
    kind, partner = (
        kind_for(y.iloc[rows], roles.kind, learner, events is not None, exposure is not None),
        None,
    )
    if events is not None:
        way = (
            f"Say so with {spell('event', quoted(f'{event}=VALUE'))}."
            if event
            else "Make it True for an event."
        )
        # In scikit-survival's arrays True is the event, whatever the field is called.
        partner = events_in(events, rows, "True" if not event and events.dtype == bool else event_value, way)
        remarks += beside_survival(X, y, passed)
    elif exposure is not None:
        partner = exposures_in(exposure, rows)
    if partner:
        rows, remarks = partner.rows, remarks + partner.notes
    weights = X[weight] if weight else weights
    if weights is not None:
        weights = as_column(weights, "sample_weight")
        rows, weightless = rows_with_weight(weights, rows)
        remarks += weightless
    times = None
    if time:
        moments = moments_in(X[time].iloc[rows])
        order, undated = in_time_order(moments, time)
        rows, times = rows[order], moments[order].astype(float)
        remarks += undated
    beside, dated = (
        ([], []) if roles.independent else keys_beside(X, rows, set(ignored) - {group, time, weight})
    )
    groups = X[group] if group else groups
    groups = None if groups is None else as_column(groups, "groups").iloc[rows]
    used = np.array([place for place, name in enumerate(names) if name not in unused], dtype=np.int64)
    used_names = [names[place] for place in used]
    X, y = as_features(take(X, rows, used)), y.iloc[rows]
    if complaints is None:
        X, mended, faults, forms = interpret_text(X)
        conventions = Conventions(forms)
        _refuse(faults, raw)
        remarks += faults.values() if raw else mended
    X, infinite = finite(X, used_names)
    whole = to_table(X, y, groups, regression=not kind.nominal, names=used_names)
    whole = paired(whole, kind, partner, rows) if kind.partner else whole
    whole = whole if weights is None else with_weights(whole, weights.iloc[rows])
    dates, conventions = date_names(X), with_kinds(conventions or Conventions(), X)
    del X  # Setting columns aside may make another copy.
    checked = check_columns(whole, spared | set(faults), reads_text=learner.reads_text)
    check_table(checked.table)
    tie = None
    if not roles.independent:
        tie = dependence(
            checked.table.plain(), [whole.plain(), *beside], [*dates, *dated], spared, bool(time)
        )
    del whole, beside
    table, columns = checked.table, used[checked.columns]
    prepared = Prepared(
        table,
        (),
        keep,
        together,
        checked.aside | dict.fromkeys(halves, OTHER_HALF),
        tuple(dates),
        names,
        given_rows,
        rows,
        columns,
        times,
        time or None,
        y,
        groups,
        conventions,
    )
    remarks += infinite
    if tie and time:
        way = spell("groups", quoted(tie.owner))
        remarks.append(
            f"{tie.fact}, so the estimate is for later rows of the same ones. For new ones, add {way}."
        )
    elif tie and not roles.own_splits:
        prepared, undated = _heeding(tie, prepared, spared)
        remarks.append(
            f"{tie.fact}, so {tie.remedy}. To overrule that, add {spell('independent_rows', 'True')}."
        )
        remarks += undated
    elif tie and (tie.owner or tie.moments is None):
        remarks.append(f"{tie.fact}, and your splits may part them. If so, the estimate is too good.")
    details = [f"Ignored: {listed(ignored)}."] if ignored else []
    if groups is not None:
        details.append(
            f"Rows stay together in {counted(groups.nunique(), 'group')} by {quoted(groups.name)}."
        )
    if prepared.table.weights is not None:
        details.append(f"Rows count by {quoted(prepared.table.weights_name)}.")
    notes = [
        _target_note(prepared.table, y, roles, spell),
        *(Note(text, Level.WARNING) for text in remarks),
        *(Note(text, Level.DETAIL) for text in details),
        *([_aside_note(checked, spell)] if checked.aside else []),
        *(Note(text, Level.WARNING) for text in checked.cautions),
        *(Note(text, Level.ALARM) for text in _alarms(prepared, checked, roles, spell)),
    ]
    if of_halves:
        undo = f" {spell('restore', '')} brings a column back." if halves else ""
        notes.append(Note(of_halves + undo, Level.ALARM if halves else Level.WARNING))
    return replace(prepared, notes=tuple(Note(printable(text), level) for text, level in notes))


def _heeding(tie: Dependence, prepared: Prepared, spared: Collection[str]) -> tuple[Prepared, list[str]]:
    """With the groups, and in the order, that the tie calls for, and without the columns that show it. Then notes."""
    table, columns = replace(prepared.table, groups=tie.groups, copies=tie.copies), prepared.columns
    kept = np.flatnonzero([name in spared or name not in tie.columns for name in table.names])
    if 0 < len(kept) < table.features:
        table, columns = table.narrowed(kept), columns[kept]
    if tie.moments is None:
        return replace(prepared, table=table, columns=columns), []
    order, undated = in_time_order(tie.moments, tie.time)
    return replace(
        prepared,
        table=table if np.array_equal(order, np.arange(table.rows)) else table.narrowed(rows=order),
        columns=columns,
        rows=prepared.rows[order],
        target=prepared.target.iloc[order],
        groups=None if prepared.groups is None else prepared.groups.iloc[order],
        times=tie.moments[order].astype(float),
        time=tie.time,
    ), undated


def _alarms(prepared: Prepared, checked: Checked, roles: Roles, spell: Spelling) -> list[str]:
    table, overrule = prepared.table, f"add {spell('trust_extremes', 'True')}"
    wild = [] if roles.trust_extremes else wild_cells(table, prepared.target.index, prepared.dates, overrule)
    return wild + (
        leak_lines(table, [name for name in checked.leaks if name in table.names])
        or linear_leak(table.plain())
    )


def _refuse(faults: Mapping[str, str], raw: bool) -> None:
    if faults and not raw:
        raise InputError(next(iter(faults.values())))


def _target_note(table: Table, y: pd.Series, roles: Roles, spell: Spelling) -> Note:
    text, doubt = target_line(table, y, roles.kind, spell)
    return Note(
        f"Target {quoted(y.name)}{'' if roles.target else ' (the last column)'}: {text}", Level(doubt)
    )


def _event_role(roles: Roles, names: Sequence[str]) -> tuple[str | None, str | None]:
    """The column as it was typed, and any value that was typed after it."""
    if roles.event and roles.event_value is None and "=" in roles.event and roles.event not in names:
        column, _, value = roles.event.partition("=")
        return column, value
    return roles.event, roles.event_value


def _aside_note(checked: Checked, spell: Spelling) -> Note:
    text = " ".join([*checked.aside_notes, f"{spell('restore', '')} brings one back."])
    return Note(text, Level.NOTICE if set(checked.aside.values()) == {CONSTANT} else Level.WARNING)
