"""The table that a stored run searched, read again, and the schema by which later rows are read."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ...protocols.journal import Started
from ...selection.analysis.result import Result
from ...selection.arrays import Ints
from ...selection.data.table import Table
from ...selection.errors import InputError
from ...selection.learners import learner_named
from ..tables.loading import load
from ..tables.preparation import Roles
from ..tables.reading.forms import Conventions, Layout
from ..tables.schema import Column, Schema, schema_of
from .stored_answer import stored_reading

_WAY_OUT = "Name the table that was searched with --train, or run again."


class Searched(NamedTuple):
    table: Table
    schema: Schema  # Of the features that were asked for.
    notes: list[str]
    rows: Ints  # The file's number for each row of the table.
    conventions: Conventions


def searched(path: Path, started: Started, result: Result, features: Sequence[str]) -> Searched:
    """The table's hash must be the one in the result. A run that stored no conventions gets those of the file."""
    source, (options, conventions) = started.origin.source, stored_reading(started.origin)
    if not path.expanduser().exists():
        raise InputError(
            f"The model is fitted from the table that was searched, and {path} is not there. {_WAY_OUT}"
        )
    roles = Roles(
        result.data.target,
        result.data.target_kind,
        weight=result.data.weights,
        time=source.time if source else None,
        only=started.names,
        independent=True,
        event=result.data.partner if result.data.event else None,
        event_value=result.data.event,
        exposure=None if result.data.event else result.data.partner,
    )
    try:
        prepared = load(path, options, roles, learner_named(result.learner))
    except InputError as error:
        raise InputError(f"{error} {_WAY_OUT}") from error
    table, notes = prepared.table, []
    if table.sha256 != result.data.sha256:
        if conventions is not None or not _is_untouched(path, started):
            raise InputError(f"{path} is not the table that was searched, or has changed since. {_WAY_OUT}")
        notes.append(
            f"Skerry {started.version} read some cells of {path} in another way. The model is fitted from them as "
            "they are read now, so the run's estimate may not hold for it."
        )
    places = [table.names.index(name) for name in features]
    extremes = result.settings.trust_extremes
    conventions = conventions or prepared.conventions
    schema = schema_of(table, conventions, places, extremes=extremes)
    return Searched(table, schema, notes, prepared.target.index.to_numpy(), conventions)


def outline(started: Started, result: Result, features: Sequence[str]) -> Schema:
    """As much of the schema as it takes to find the features in a file. The table that was searched may be gone."""
    options, conventions = stored_reading(started.origin)
    layout = Layout(
        options.delimiter, options.encoding, options.header, options.sheet, bool(options.transpose)
    )
    names = [*started.names, result.data.target]
    if conventions is None and all(re.fullmatch(r"column_[1-9]\d{0,5}", name) for name in names):
        if source := started.origin.source:
            with suppress(InputError):  # Only the table can say whether it had more columns than these.
                return searched(Path(source.path), started, result, features).schema
        width = max(int(name.removeprefix("column_")) for name in names)
        layout = replace(layout, unnamed=tuple(f"column_{place + 1}" for place in range(width)))
    target = Column(result.data.target, categories=result.data.classes)
    return Schema(
        tuple(map(Column, features)),
        target,
        options.missing,
        (conventions or Conventions(layout=layout)).layout,
    )


def _is_untouched(path: Path, started: Started) -> bool:
    """Whether it is the run's own file, and was last written before the run began."""
    if not started.origin.source or path != Path(started.origin.source.path):
        return False
    written = datetime.fromtimestamp(int(path.stat().st_mtime), UTC)
    return written < datetime.fromisoformat(started.time) <= datetime.now(UTC)
