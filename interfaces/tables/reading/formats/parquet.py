"""Parquet: one file, or a folder of parts as Spark, Dask and Arrow write it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from .....selection.errors import InputError
from ....text import quoted
from .. import limits
from ..grid import Grid, Wanted, unwanted
from ..source import Source, source_of

_SUFFIXES = (".parquet", ".parq", ".pq", "")
_WIDTHS = {"BOOLEAN": 0, "INT32": 4, "FLOAT": 4, "BYTE_ARRAY": 4}  # Any other number takes 8 bytes.
_BATCH_BYTES = 2**26
_HARMLESS_BYTES = 2**20


def read_parquet(source: Source, wanted: Wanted) -> Grid:
    try:
        parts = _parts(source.path) if source.is_folder else [(source, {})]
        schema = _checked_schema([part for part, _ in parts], wanted)
        keys = [
            key for key in dict.fromkeys(key for _, keys in parts for key in keys) if key not in schema.names
        ]
        names, skipped = [*schema.names, *keys], unwanted(schema.names, wanted)
        pieces: list[list[Any]] = [[] for _ in names]
        for part, values in parts:
            with _opened(part) as file:
                count, own = file.metadata.num_rows, file.schema_arrow.names
                # One at a time, or the stored bytes of all would be held beside their values.
                for place, name in enumerate(schema.names):
                    at = place if own[place] == name else own.index(name)
                    pieces[place].append(pa.nulls(count) if place in skipped else file.reader.read_column(at))
            for place, key in enumerate(keys, len(schema.names)):
                pieces[place].append(pa.repeat(values.get(key), count))
        columns = [_joined(column) for column in pieces]
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"It cannot be read as Parquet: {error}") from error
    places = _order(names, schema.pandas_metadata or {}, bool(keys))
    rows = np.arange(len(columns[0]) if columns else 0) + 1
    return Grid([names[p] for p in places], [columns[p] for p in places], rows, typed=True)


@contextmanager
def _opened(source: Source, **how: Any) -> Iterator[Any]:
    with source.seekable() as stream:
        # Spark's timestamps would otherwise be read as nanoseconds, in which the year 9999 wraps round.
        yield pyarrow.parquet.ParquetFile(stream, pre_buffer=False, coerce_int96_timestamp_unit="us", **how)


def _parts(folder: Path) -> list[tuple[Source, dict[str, Any]]]:
    """In the order of their numbers, each with the values that its path gives it, as in year=2024/part-0.parquet."""
    import pyarrow.dataset

    paths = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and path.is_file()
        and not any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    ]
    if not paths:
        raise InputError("It is a folder with no Parquet files. Name the file with the table.")
    paths.sort(key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), path.as_posix()))
    dataset = pyarrow.dataset.dataset(
        [path.as_posix() for path in paths], partitioning="hive", partition_base_dir=folder.as_posix()
    )
    return [
        (source_of(path), pyarrow.dataset.get_partition_keys(fragment.partition_expression))
        for path, fragment in zip(paths, dataset.get_fragments(), strict=True)
    ]


def _checked_schema(parts: list[Source], wanted: Wanted) -> Any:
    """The first part's, if all have its columns and together are within the limits."""
    schema: Any = None
    rows = size = stored = 0
    texts: dict[str, int] = {}
    for part in parts:
        with _opened(part) as file:
            about, own = file.metadata, file.schema_arrow
        schema = own if schema is None else schema
        if sorted(own.names) != sorted(schema.names):
            raise InputError(f"Its parts {parts[0].path.name} and {part.path.name} have different columns.")
        rows += about.num_rows
        limits.check_shape(rows, about.num_columns)
        groups = [about.row_group(group) for group in range(about.num_row_groups)]
        stored += sum(group.total_byte_size for group in groups)
        limits.check_bytes(stored, limits.BYTES)
        plain = {
            field.name: field.type.bit_width // 8
            for field in own
            if pa.types.is_primitive(field.type) and field.type != pa.null()
        }
        size += about.num_rows * sum(plain.values())
        limits.check_table(rows, about.num_columns, size)
        unread = {own.names[place] for place in unwanted(own.names, wanted)}
        unread.update(field.name for field in own if pa.types.is_dictionary(field.type))
        for leaf, column in enumerate(about.schema):
            if column.path in plain:
                continue
            chunks = [group.column(leaf) for group in groups]
            size += sum(chunk.num_values for chunk in chunks) * (
                column.length or _WIDTHS.get(column.physical_type, 8)
            )
            limits.check_table(rows, about.num_columns, size)
            if column.physical_type == "BYTE_ARRAY" and column.path not in unread:
                for count in _text_bytes(part, about, leaf, chunks):
                    size, texts[column.path] = size + count, texts.get(column.path, 0) + count
                    limits.check_bytes(
                        texts[column.path], limits.WHOLE_BYTES, f"The column {quoted(column.path)}"
                    )
                    limits.check_table(rows, about.num_columns, size)
    return schema


def _text_bytes(part: Source, about: Any, leaf: int, chunks: list[Any]) -> Iterator[int]:
    """What a column's text will take, a little at a time. Parquet stores a repeated text, or its start, only once."""
    sizes = [chunk.total_uncompressed_size for chunk in chunks]
    shares_starts = any("DELTA_BYTE_ARRAY" in chunk.encodings for chunk in chunks)
    repeats = any(encoding.endswith("DICTIONARY") for chunk in chunks for encoding in chunk.encodings)
    most = sum(size * chunk.num_values for size, chunk in zip(sizes, chunks, strict=True))
    if most < _HARMLESS_BYTES or not (shares_starts or repeats):
        yield sum(sizes)
        return
    rows = max(64, _BATCH_BYTES // max(sizes)) if shares_starts else limits.ROWS
    with _opened(part, metadata=about, read_dictionary=None if shares_starts else [leaf]) as file:
        for group in range(len(chunks)):
            for batch in file.reader.iter_batches(rows, [group], [leaf], use_threads=False):
                yield _spelled_out(batch.column(0))


def _spelled_out(cells: Any) -> int:
    if pa.types.is_dictionary(cells.type):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0
    if pa.types.is_struct(cells.type):
        return sum(map(_spelled_out, cells.flatten()))
    return _spelled_out(cells.values) if pa.types.is_nested(cells.type) else cells.nbytes


def _joined(pieces: list[Any]) -> Any:
    """One part may hold whole numbers, or nothing, where another holds floats."""
    tables = [pa.table({"": p.cast(pa.large_string()) if p.type == pa.string_view() else p}) for p in pieces]
    return pa.concat_tables(tables, promote_options="permissive" if tables[1:] else "none").column(0)


def _order(names: list[str], by_pandas: dict[str, Any], partitioned: bool) -> list[int]:
    """pandas writes its index last, where it would be taken for the target. It also says where a path's keys stood."""
    index = by_pandas.get("index_columns", [])
    given = (
        {column["name"]: place for place, column in enumerate(by_pandas.get("columns", []))}
        if partitioned
        else {}
    )
    places = [place for place, name in enumerate(names) if not name.startswith("__index_level_")]
    return sorted(places, key=lambda place: (names[place] not in index, given.get(names[place], len(given))))
