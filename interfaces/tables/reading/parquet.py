"""Parquet."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from ....selection.errors import InputError
from . import limits
from .grid import Grid


def read_parquet(data: bytes) -> Grid:
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        limits.check_bytes(sum(about.row_group(g).total_byte_size for g in range(about.num_row_groups)))
        table = file.read(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"It cannot be read as Parquet: {error}") from error
    # pandas writes its index last, where it would be taken for the target.
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = table.column_names
    places = [p for p, name in enumerate(names) if not name.startswith("__index_level_")]
    table = table.select(sorted(places, key=lambda place: names[place] not in index))
    return Grid(table.column_names, table.columns, np.arange(table.num_rows) + 1)
