"""Which columns cannot be features, and which deserve a warning."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ...selection.arrays import Floats, Ints
from ...selection.data.table import Table
from ...selection.errors import InputError
from ..text import counted, leak_line, listed, quoted
from .reading.limits import CLASSES

_PEOPLE = "patient|customer|client|subject|participant|respondent|user|person|household"
_OWNER = f"{_PEOPLE}|account|case|record|sample|serial|order|row|invoice|phone"
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|[cdeoprstu]id|index|idx|unnamed: 0"
    rf"|({_OWNER})[\W_]?(id|no\.?|nr|num|number)|{_PEOPLE})|.*[a-z]I[dD]"
)
# These may also name an amount, so the numbers must be as dense as a counter's.
_COUNTER_NAME = re.compile(
    rf"(?i:{_OWNER}|no\.?|nr|num|number|#|key|obs|observation|seq|sequence|line|entry|rownames)"
)
WELL_FILLED = 0.01
_GLANCE = 5_000  # Rows that are enough to rule a column out as a leak.
CONSTANT, IDENTIFIER, FREE_TEXT = "constant", "identifiers", "free text"


@dataclass(frozen=True)
class Checked:
    table: Table
    columns: Ints  # Where its features were in the table that was checked.
    aside: dict[str, str]  # The reason for each column that was set aside.
    leaks: list[str]  # Features that give the target away.
    cautions: list[str]

    @property
    def aside_notes(self) -> list[str]:
        reasons = dict.fromkeys(self.aside.values())
        by_reason = {reason: [n for n, r in self.aside.items() if r == reason] for reason in reasons}
        return [f"Set aside as {reason}: {listed(names)}." for reason, names in by_reason.items()]


def check_columns(table: Table, spared: Collection[str] = (), *, reads_text: bool = False) -> Checked:
    """Columns are set aside by their own values alone, never by the target, so nothing leaks from test rows.

    `spared` columns stay whatever they hold. So does free text, if the learner `reads_text`.
    """
    _check_classes(table)
    # Of a pair, either half may be given away: the time or the rate, and which rows have an event at all.
    targets = [(table.kind.plain(table.target), not table.kind.nominal)]
    targets += [(table.kind.strata(table.target), False)] if table.kind.partner else []
    # The rare columns of a sparse table are nothing but features, unless they are empty.
    empty = np.setdiff1d(np.arange(table.features), table.filled(1e-12))
    aside, leaks = {table.names[c]: CONSTANT for c in empty if table.names[c] not in spared}, []
    for columns, block in table.blocks(table.filled(WELL_FILLED)) if table.rows > 1 else ():
        present = np.count_nonzero(~np.isnan(block), axis=0)
        # One value with gaps is not constant: a ticked box looks like that.
        constant = (present == 0) | (block == block[0]).all(axis=0)
        counter = np.isin(block[0], (0, 1)) & (block[-1] - block[0] >= table.rows - 1)
        telling = np.any([_tells_the_target(block, *target) for target in targets], axis=0)
        for place, column in enumerate(columns.tolist()):
            name, values, categories = table.names[column], block[:, place], table.categories[column]
            reason = None
            if constant[place]:
                reason = CONSTANT
            elif categories is not None:
                reason = _nominal_fault(values, categories)
            elif (
                (counter[place] and _counts_rows(values))
                or (names_an_owner(name) and _is_serial(values))
                or (_COUNTER_NAME.fullmatch(name) and _is_counter(values))
            ):
                reason = IDENTIFIER
            if reason and name not in spared and not (reads_text and reason == FREE_TEXT):
                aside[name] = reason
            elif (
                any(_names_the_class(values, target) for target, _ in targets)
                if categories
                else telling[place]
            ):
                leaks.append(name)
    kept = np.array([column for column, name in enumerate(table.names) if name not in aside], dtype=np.int64)
    if aside and not len(kept):
        reasons = " or ".join(dict.fromkeys(aside.values()))
        raise InputError(f"No feature is left: all were set aside as {reasons}. --restore brings one back.")
    return Checked(table.narrowed(kept) if aside else table, kept, aside, leaks, _cautions(table))


def names_an_owner(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name))


def _check_classes(table: Table) -> None:
    if len(table.classes) > CLASSES:
        raise InputError(
            f"The target {quoted(table.target_name)} has {len(table.classes):,} classes, and the limit is "
            f"{CLASSES:,}. Is that the right target?"
        )


def _distinct(values: Floats) -> int:
    return len(np.unique(values[~np.isnan(values)]))


def _nominal_fault(codes: Floats, categories: tuple[str, ...]) -> str | None:
    """Values that hardly ever repeat say nothing about another row."""
    if len(categories) < 10:
        return None
    distinct, present = _distinct(codes), np.count_nonzero(~np.isnan(codes))
    if distinct < 10 or distinct < (0.6 if distinct > 30 else 0.9) * present:
        return None
    return FREE_TEXT if np.mean([" " in text for text in categories[:200]]) > 0.5 else IDENTIFIER


def _counts_rows(values: Floats) -> bool:
    """1, 2, 3..., but for the gaps that a few dropped rows leave."""
    steps = np.diff(values)
    return len(values) >= 10 and bool((steps >= 1).all() and (steps == 1).mean() >= 0.9)


def _is_serial(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return (
        len(known) >= 10 and bool((known == np.round(known)).all()) and _distinct(known) >= 0.9 * len(known)
    )


def _is_counter(values: Floats) -> bool:
    return _is_serial(values) and bool(np.nanmax(values) - np.nanmin(values) < 3 * len(values))


def _tells_the_target(block: Floats, target: np.ndarray, regression: bool) -> np.ndarray:
    """For each numeric column, whether the classes lie in ranges of their own, or the target follows its order."""
    step = len(target) // _GLANCE
    if (
        step > 1
        and np.ptp(target[::step])
        and not _tells_the_target(block[::step], target[::step], regression).any()
    ):
        return np.zeros(block.shape[1], dtype=bool)
    order = np.argsort(target, kind="stable")
    ordered = block.T[:, order]
    starts = np.unique(target[order], return_index=True)[1]
    if len(starts) < 2:
        return np.zeros(len(ordered), dtype=bool)
    # A class with only missing values has a range of its own, at infinity.
    low, high = (np.nan_to_num(f.reduceat(ordered, starts, axis=1), nan=np.inf) for f in (np.fmin, np.fmax))
    if regression:
        apart = (low[:, 1:] > high[:, :-1]).all(axis=1) | (high[:, 1:] < low[:, :-1]).all(axis=1)
    else:
        apart = (np.sort(low, axis=1)[:, 1:] > np.sort(high, axis=1)[:, :-1]).all(axis=1)
    classes_with_gaps = np.logical_or.reduceat(np.isnan(ordered), starts, axis=1).sum(axis=1)
    return apart & ((classes_with_gaps <= 1) | (np.isnan(ordered).mean(axis=1) < 0.1))


def _names_the_class(codes: Floats, target: np.ndarray) -> bool:
    """Whether each value of a nominal column, with "missing" for one, goes with a single target."""
    cells = np.nan_to_num(codes, nan=-1).astype(np.int64) + 1
    one_target = np.zeros(cells.max() + 1, dtype=target.dtype)
    one_target[cells] = target
    varied = (target != target[0]).any()
    return bool(varied and (one_target[cells] == target).all()) and 2 * _distinct(codes) <= len(target)


def leak_lines(table: Table, leaks: list[str]) -> list[str]:
    verb = "alone predicts" if len(leaks) == 1 else "each predict"
    return [leak_line(f"{listed(leaks)} {verb}", table.target_name, "perfectly")] if leaks else []


def _cautions(table: Table) -> list[str]:
    cautions = []
    counts = np.bincount(table.target) if table.classes else np.empty(0)
    if lone := [table.classes[c] for c in np.flatnonzero(counts == 1)]:
        cautions.append(
            f"{counted(len(lone), 'class has', 'classes have')} a single row, which can be learned from or "
            f"tested but never both: {listed(lone)}."
        )
    return cautions
