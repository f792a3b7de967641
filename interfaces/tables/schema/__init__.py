"""What a model's columns hold and how they were written. Later rows are read by this, never by their own cells.

A `Schema` is a plain value that travels as JSON and needs no training table. `files.later_grid` finds the cells of a
file by it, and `rows` codes those, or a table in memory.
"""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from ....selection.data.cells import limits
from ....selection.data.table import Table
from ..reading.forms import Conventions, Form, Layout

_PLAIN = Form()
_FEWEST_ROWS = 20  # That can show whether labels repeat.
_KINDS = {
    **dict.fromkeys(("datetime64", "datetime", "date", "period"), "date"),
    **dict.fromkeys(("timedelta64", "timedelta", "time"), "duration"),
}


class Column(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    form: Form = _PLAIN
    categories: tuple[str, ...] = ()  # Of a nominal column. A value is coded as its place here.
    open: bool = False  # Whether its labels hardly repeat, so that new ones are to be expected.
    # Dates count days from 1970, and durations count seconds.
    range: tuple[float, float] | None = None  # Of the training values that are not wild.
    fences: tuple[float | None, float | None] = (None, None)  # Beyond which a value is wild.

    @property
    def nominal(self) -> bool:
        return self.form.kind == "nominal"


class Schema(msgspec.Struct, frozen=True, omit_defaults=True):
    features: tuple[Column, ...]  # Those of the model, in its order.
    target: Column
    missing: tuple[str, ...] = ()  # Spellings besides the usual ones.
    layout: Layout = Layout()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.features)

    def only(self, places: Sequence[int]) -> "Schema":
        return replace(self, features=tuple(self.features[place] for place in places))


def schema_of(
    table: Table, conventions: Conventions, features: Sequence[int] | None = None, *, extremes: bool = False
) -> Schema:
    """For a model that learns from some features of the table, or all. With `extremes`, no value is wild."""

    def column(name: str, categories: tuple[str, ...] | None, **more: Any) -> Column:
        form = conventions.forms.get(name, _PLAIN)
        kind = form.kind if categories is None else "nominal"
        return Column(
            name, replace(form, kind=kind, mark=form.mark or conventions.mark), categories or (), **more
        )

    columns = []
    for places, block in table.blocks(None if features is None else np.array(features)):
        edges, fences = limits(block)
        for own, place in enumerate(places):
            values, more = block[~np.isnan(block[:, own]), own], dict[str, Any]()
            if table.arity[place]:
                lone = np.count_nonzero(np.bincount(values.astype(np.int64)) == 1)
                more["open"] = bool(len(values) >= _FEWEST_ROWS and 2 * lone > len(values))
            elif len(values) and extremes:
                more["range"] = float(values.min()), float(values.max())
            elif len(values):
                more["range"] = tuple(edges[:, own].tolist())
                more["fences"] = tuple(end if np.isfinite(end) else None for end in fences[:, own].tolist())
            columns.append(column(table.names[place], table.categories[place], **more))
    target = column(table.target_name, table.classes or None)
    return Schema(tuple(columns), target, conventions.missing, conventions.layout)


def with_kinds(conventions: Conventions, X: Any) -> Conventions:
    """With what the types of a frame's columns say, and a table's numbers no longer will."""
    forms = dict(conventions.forms)
    for place, kind in enumerate(X.dtypes if isinstance(X, pd.DataFrame) else ()):
        found: dict[str, Any] = {}
        if isinstance(kind, pd.CategoricalDtype):
            found = {"numbered": True} if kind.categories.dtype.kind in "iuf" else {}
        elif kind.kind in "mMO" and (inferred := pd.api.types.infer_dtype(X.iloc[:, place])) in _KINDS:
            found = {"kind": _KINDS[inferred]}
        if found:
            name = str(X.columns[place])
            forms[name] = replace(forms.get(name, _PLAIN), **found)
    return replace(conventions, forms=forms)
