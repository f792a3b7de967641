"""Parquet."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from .....selection.errors import InputError
from .. import limits
from ..grid import Grid, Wanted, unwanted
from ..source import Source


def read_parquet(source: Source, wanted: Wanted) -> Grid:
    try:
        with source.seekable() as stream:
            # Spark's timestamps would otherwise be read as nanoseconds, in which the year 9999 wraps round.
            file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False, coerce_int96_timestamp_unit="us")
            about, schema = file.metadata, file.schema_arrow
            names, count = schema.names, about.num_rows
            widths = (
                kind.bit_width // 8 if pa.types.is_primitive(kind) and kind != pa.null() else 4
                for kind in schema.types
            )
            stored = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
            limits.check_table(count, about.num_columns, count * sum(widths))
            limits.check_bytes(stored, limits.BYTES)
            skipped = unwanted(names, wanted)
            # One at a time, or the stored bytes of all would be held beside their values.
            columns = [
                pa.nulls(count) if p in skipped else file.reader.read_column(p) for p in range(len(names))
            ]
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"It cannot be read as Parquet: {error}") from error
    # pandas writes its index last, where it would be taken for the target.
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    places = [p for p, name in enumerate(names) if not name.startswith("__index_level_")]
    places.sort(key=lambda place: names[place] not in index)
    return Grid(
        [names[p] for p in places], [_plain(columns[p]) for p in places], np.arange(count) + 1, typed=True
    )


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(pa.large_string()) if column.type == pa.string_view() else column
