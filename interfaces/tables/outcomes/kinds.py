"""Which kind a target is taken for, and the line that says so."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ....selection.data.table import Table
from ....selection.errors import InputError
from ....selection.learners import Learner
from ....selection.targets import CLASSES, COUNTS, NUMBERS, SURVIVAL
from ....selection.targets.base import Kind
from ....selection.targets.classes import DOMINANT, looks_like_a_count
from ...text import quoted
from ..dataframes import looks_continuous

_MOST_LIKELY_CLASSES = 100  # Whole numbers with more values are hardly ever classes.


def kind_for(y: pd.Series, asked: Kind | None, learner: Learner, events: bool, exposure: bool) -> Kind:
    """The last two say whether such a column was given."""
    if events and exposure:
        raise InputError("A target has an event or an exposure, and not both.")
    if events or exposure:
        usual = SURVIVAL if events else COUNTS
        kind = usual if asked in (None, NUMBERS) else asked
        if kind.partner != usual.partner:
            raise InputError(
                f"With an {usual.partner}, {quoted(y.name)} is {usual.noun}. The task, the metric or the estimator "
                f"is for {kind.noun}."
            )
        return kind
    if asked is SURVIVAL:
        raise InputError(
            "Survival times need their events. Name that column with --event or, in Python, give y as a structured "
            "array of an event and a time."
        )
    if asked or looks_continuous(y):
        return asked or NUMBERS
    # As classes, a count that is mostly 0 would be predicted as 0 in every row, or else far too often.
    rare = _is_count(y) and (y == 0).mean() > DOMINANT
    return COUNTS if rare and not learner.imports and learner.predicts(COUNTS) else CLASSES


def target_line(
    table: Table, y: pd.Series, asked: Kind | None, spell: Callable[[str, str], str]
) -> tuple[str, int]:
    """What the target was taken for, and how doubtful that is: 0 not at all, 1 a little, or 2 enough to warn."""
    kind, text = table.kind, f"{table.kind.described(table.target, table.classes)}."
    if table.partner_name:
        partner = quoted(table.partner_name)
        if table.event is None:
            return f"{text} The exposure is {partner}, and predictions are rates for one unit of it.", 0
        return f"{text} The event is where {partner} is {quoted(table.event)}.", int(table.event != "True")
    if asked or y.dtype.kind not in "iuf" or y.nunique() <= 2:
        return text, 0
    if not kind.nominal:
        doubtful = y.nunique() <= _MOST_LIKELY_CLASSES and not (y % 1).any()
        return f"{text} If its numbers are classes, add {spell('task', 'classification')}.", 2 * doubtful
    if _is_count(y):
        return (
            f"{text} Its whole numbers are taken for classes. If they are counts, add {spell('task', 'counts')}.",
            2,
        )
    return f"{text} If it is a quantity, add {spell('task', 'regression')}.", 1


def _is_count(y: pd.Series) -> bool:
    return y.dtype.kind in "iuf" and looks_like_a_count(y.to_numpy(np.float64))
