"""A table's first rows, and what became of each column. This runs in a worker's process."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...selection.metrics import METRICS
from ...selection.metrics.base import Metric
from ...selection.problem import Problem
from ...selection.targets.base import Kind
from ..tables.dataframes import label
from ..tables.preparation import Prepared
from ..tables.reading import read_grid
from ..tables.reading.grid import dense
from ..tables.reading.options import ReadOptions

_ROWS = 6
_LONGEST_CELL = 40


def first_rows(path: Path, options: ReadOptions) -> dict[str, Any]:
    """As the file has them. They do not depend on what the cells are taken for."""
    return _first_rows(path.absolute(), path, replace(options, missing=(), nominal=()))


@lru_cache(maxsize=1)
def _first_rows(_: Path, path: Path, options: ReadOptions) -> dict[str, Any]:
    grid = read_grid(path, options, verbatim=True)
    return {
        "sheet": grid.sheet,
        "names": grid.names,
        "rowNumbers": grid.rows[:_ROWS].tolist(),
        "cells": [[_shown(cell) for cell in dense(column[:_ROWS]).to_pylist()] for column in grid.columns],
    }


def _shown(cell: object) -> str:
    text = "" if cell is None else label(cell)
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 1]}…"


def _suits(metric: Metric, kind: Kind) -> bool:
    """The deviances stand in for each other, as the metric decides between counts and amounts."""
    return metric.kind is kind or bool(metric.kind and kind.partner and metric.kind.partner == kind.partner)


def reading(names: list[str], prepared: Prepared, problem: Problem) -> dict[str, Any]:
    table = prepared.table
    kinds = {
        name: "numbers" if categories is None else "categories"
        for name, categories in zip(table.names, table.categories, strict=True)
    }
    kinds |= {name: "dates" for name in prepared.dates if name in kinds}
    kinds |= {name: f"set aside as {reason}" for name, reason in prepared.aside.items()}
    duties = {prepared.time: "orders the rows", table.weights_name: "weights the rows"}
    return {
        "kinds": [kinds.get(name) or duties.get(name, "not a feature") for name in names],
        "target": table.target_name,
        "noun": table.kind.noun,
        "metrics": [name for name, m in METRICS.items() if _suits(m, table.kind)],
        "metric": problem.metric.loss_name,
        "split": "in time order"
        if problem.in_time_order
        else "at random"
        if table.groups is None
        else "by group",
        "notes": [(note.text, note.level.name.lower()) for note in prepared.notes],
    }
