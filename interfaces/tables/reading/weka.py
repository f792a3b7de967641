"""ARFF, dense or sparse."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import arff
import numpy as np
import pyarrow as pa

from ....selection.errors import InputError
from ...text import quoted
from . import limits
from .grid import Grid
from .source import text_lines

_ATTRIBUTE = re.compile(
    r"""@attribute\s+('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[^\s{]+)\s*(.*)""", re.IGNORECASE
)
_KINDS = {"numeric": "NUMERIC", "real": "NUMERIC", "integer": "NUMERIC", "string": "STRING", "date": "STRING"}


class _Decoder(arff.ArffDecoder):
    """Reads declarations as Weka does. The stock decoder refuses dates and tabs, and truncates `integer`s."""

    def _decode_relation(self, line: str) -> str:
        return ""

    def _decode_attribute(self, line: str) -> tuple[str, Any]:
        match = _ATTRIBUTE.match(line)
        if match is None:
            raise arff.BadAttributeFormat()
        name, kind = arff._unquote(match[1]), match[2]
        if kind.startswith("{") and "}" in kind:
            values = arff._parse_values(kind[1 : kind.rindex("}")].strip())
            return name, list(dict.fromkeys("?" if value is None else value for value in values))
        word = re.split(r"\W", kind.lower())[0]
        if word not in _KINDS:
            raise arff.BadAttributeType()
        return name, _KINDS[word]


def read_arff(data: bytes, encoding: str) -> Grid:
    place, numbers = (0, ""), []

    def lines() -> Iterator[str]:
        nonlocal place
        for place in enumerate(text_lines(data, encoding), 1):
            yield place[1].strip()

    def numbered(rows: Iterator[list[Any]]) -> Iterator[list[Any]]:
        for row in rows:
            numbers.append(place[0])
            yield row

    try:
        content = _Decoder().decode(lines(), encode_nominal=True, return_type=arff.DENSE_GEN)
        names, kinds = zip(*content["attributes"], strict=True)
        if content_start := re.search(rb"(?im)^\s*@data", data):
            # A sparse file can be tiny and its table vast.
            limits.check_shape(data.count(b"{", content_start.end()), len(names))
        columns = _columns(numbered(content["data"]), kinds)
    except (arff.ArffException, ValueError, IndexError) as error:
        if isinstance(error, InputError | UnicodeError):
            raise
        raise InputError(f"Line {place[0]}, {quoted(place[1].strip())}, {_fault(error)}.") from error
    return Grid(list(names), columns, np.array(numbers, dtype=np.int64), encoding=encoding)


def _columns(rows: Iterator[list[Any]], kinds: tuple[Any, ...]) -> list[Any]:
    types = [
        pa.int32() if isinstance(k, list) else pa.string() if k == "STRING" else pa.float64() for k in kinds
    ]
    chunks: list[list[Any]] = [[] for _ in kinds]
    count = 0
    while block := list(islice(rows, max(100, 500_000 // len(kinds)))):
        limits.check_shape(count := count + len(block), len(kinds))
        for chunk, cells, type_ in zip(chunks, zip(*block, strict=True), types, strict=True):
            chunk.append(pa.array(cells, type_))
    columns = (pa.chunked_array(chunk, type_) for chunk, type_ in zip(chunks, types, strict=True))
    return [
        pa.DictionaryArray.from_arrays(column.combine_chunks(), kind) if isinstance(kind, list) else column
        for column, kind in zip(columns, kinds, strict=True)
    ]


def _fault(error: Exception) -> str:
    match error:
        case arff.BadDataFormat():
            return "does not have one value for each attribute"
        case arff.BadNumericalValue():
            return "has a word where a number is declared"
        case arff.BadNominalValue():
            return "has a value that its attribute does not declare"
        case arff.BadAttributeName():
            return "declares a name for the second time"
        case arff.BadAttributeType():
            return "declares a type other than numeric, nominal, string or date"
    return "is not ARFF, which has @relation, @attribute and @data lines, then rows of values"
