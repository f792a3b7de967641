"""What ties a table's rows together, when the user has not said: time, a shared identifier, or copies."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....selection.arrays import Ints
from ....selection.data.table import Table
from ...text import counted, quoted
from ..column_checks import Checked
from .copies import copies, merged
from .timelines import follows_time


@dataclass(frozen=True)
class Dependence:
    fact: str
    remedy: str
    column: str | None = None  # It governs the splits, and so is no feature.
    groups: Ints | None = None
    dates: pd.Series | None = None
    copies: bool = False  # Whether each group is one row and its copies.


def dependence(
    whole: Table, checked: Checked, dates: Mapping[str, pd.Series], spared: Collection[str]
) -> Dependence | None:
    """`whole` is the table before any column was set aside. `dates` are its columns of dates, and any index of them."""
    table = checked.table
    for name, column in dates.items() if table.groups is None else ():
        if follows_time(table, column):
            fact = f"Rows follow from their neighbours by {quoted(name)}"
            return Dependence(fact, "they are tested in time order", name, dates=column)
    owners = [name for name in checked.owners if name not in spared] if table.groups is None else []
    # Of patients and their hospitals, the finer.
    codes = {
        name: pd.factorize(whole.take(columns=np.array([whole.names.index(name)])).values[:, 0])[0]
        for name in owners
    }
    owner = max(owners, key=lambda name: codes[name].max(), default=None)
    groups = table.groups
    if owner is not None:
        groups = np.where(codes[owner] < 0, codes[owner].max() + np.cumsum(codes[owner] < 0), codes[owner])
    repeated = copies(table)
    if repeated is not None and groups is not None:
        joined = merged(groups, repeated)
        # Copies within a group add nothing, and copies that chain most groups into one are no copies.
        repeated = joined if groups.max() / 2 < joined.max() < groups.max() else None
    if owner is not None:
        groups = groups if repeated is None else repeated
        assert groups is not None
        remedy = f"they stay together, in {counted(groups.max() + 1, 'group')}"
        return Dependence(f"Rows share values of {quoted(owner)}", remedy, owner, groups)
    if repeated is None:
        return None
    count = table.rows - repeated.max() - 1 if groups is None else groups.max() - repeated.max()
    unit = "row" if groups is None else "group"
    fact = f"{counted(count, f'{unit} repeats', f'{unit}s repeat')} others, exactly or nearly"
    return Dependence(fact, "copies stay on one side of every split", groups=repeated, copies=groups is None)
