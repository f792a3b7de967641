"""What each feature costs, as people type it or keep it in a file."""

from collections.abc import Iterable, Iterator
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from ...selection.errors import InputError
from ..text import find_name, quoted
from .preparation import Prepared
from .reading import about, read_grid
from .reading.cells import interpret_text
from .reading.options import ReadOptions


def costs_of(pairs: Iterable[tuple[str, Any]], prepared: Prepared) -> dict[str, float]:
    """By the table's own names. The cost of a column that is not searched is checked, and then left out."""
    costs, known = dict[str, float](), set(prepared.given_names)
    for typed, given in pairs:
        name = typed if typed in known else find_name(typed, prepared.given_names, "feature")
        if (cost := _number(given)) is None or not cost >= 0:
            raise InputError(
                f"The cost of {quoted(name)} must be a number of 0 or more, not {quoted(given)}."
            )
        if costs.setdefault(name, cost) != cost:
            raise InputError(f"{quoted(name)} has two costs, {costs[name]:g} and {cost:g}. Give it one.")
    return {name: costs[name] for name in prepared.table.names if name in costs}


def typed_costs(options: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """Each is COL=N or, if it has no equals sign, a file."""
    for option in options:
        name, equals, cost = option.rpartition("=")
        yield from [(name, cost)] if equals else _read(Path(option))


def _read(path: Path) -> Iterable[tuple[str, Any]]:
    """Names and costs in two columns, with a header or without."""
    if not path.expanduser().exists():
        raise InputError(f"--cost takes COL=N or a file, and there is no file {quoted(path)}.")
    grid = read_grid(path, ReadOptions(header=0), verbatim=True)
    with about(path):
        if len(grid.columns) != 2:
            raise InputError(
                f"It must have two columns, of names and of costs, and it has {len(grid.columns)}."
            )
    names, cells = (column.to_pylist() for column in grid.only([0, 1]).columns)
    first = int(isinstance(cells[0], str) and _number(cells[0]) is None)
    # As one column, so that its cells settle together what a comma means.
    costs = interpret_text(pd.DataFrame({"cost": cells[first:]}))[0]["cost"]
    readable = costs.dtype.kind in "iuf" and costs.notna().all()
    return zip(map(str, names[first:]), costs if readable else cells[first:], strict=True)


def _number(given: Any) -> float | None:
    if isinstance(given, Real):
        return float(given)
    column = interpret_text(pd.DataFrame({"cost": [given]}).infer_objects())[0]["cost"]
    return float(column[0]) if column.dtype.kind in "iuf" and column.notna().all() else None
