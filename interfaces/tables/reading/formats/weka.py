"""ARFF, dense or sparse, read by Weka's rules: commas and blanks both part values, and % begins a comment."""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from .....selection.arrays import Ints
from .....selection.errors import InputError
from ....text import quoted
from .. import limits
from ..dates import dates, declared_dates
from ..grid import Grid, Wanted, sparse_columns, unique_names, unwanted
from ..source import Source
from .pieces import Pieces

PIECE = 2**19  # Cells.
# In a sparse table with more cells than this, an attribute of {0,1} is held as sparse numbers.
MOST_DENSE_CELLS = 10_000_000
_TOKEN = re.compile(r"""'((?:\\.|[^'\\])*+)'?|"((?:\\.|[^"\\])*+)"?|(%.*|[{}]|[^\0- ,'"%{}]+)""")
_SPECIAL = re.compile(r"""['"%]|[^\t -~]""")
_BLANKS = "".join(map(chr, range(ord(" ") + 1))) + ",\ufeff"
_COUNTED = 2**20  # Characters at a time.
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# What a bare brace or question mark becomes, so that a quoted one stays a value.
_OPEN, _CLOSE, _NONE = _MARKS = "\0{", "\0}", "\0?"
_BARE = dict(zip("{}?", _MARKS, strict=True))
_NOT_ARFF = "is not ARFF, which has @relation, @attribute and @data lines, then rows of values"


class _Line(NamedTuple):
    number: int
    text: str
    tokens: list[str]

    def fault(self, what: str) -> InputError:
        return InputError(f"Line {self.number}, {quoted(self.text)}, {what}.")


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str  # numeric, nominal, string or date.
    labels: Any = None
    pattern: str = "yyyy-MM-dd'T'HH:mm:ss"


def read_arff(source: Source, encoding: str, wanted: Wanted) -> Grid:
    _check_size(source, encoding)
    with source.text(encoding) as text:
        lines = _lines(text)
        attributes = _attributes(lines)
        names, weights = [attribute.name for attribute in attributes], dict[int, float]()
        first = list(islice(lines, 1))
        rows = (_unweighted(line, weights) for line in chain(first, lines))
        if first and first[0].tokens[0] == _OPEN:
            columns, numbers = _sparse(rows, attributes)
        else:
            columns, numbers = _dense(rows, attributes, unwanted(names, wanted))
    grid = Grid(names, columns, numbers, encoding=encoding, typed=True)
    unique = grid.names
    for place, attribute in enumerate(attributes):
        if attribute.kind == "date" and columns[place].type == pa.string():
            columns[place] = _dates(attribute, columns[place], grid)
            grid.patterns[unique[place]] = attribute.pattern
    if any(weight != 1 for weight in weights.values()):
        grid.weight = unique_names([*names, "weight"])[-1]
        grid.header = [grid.weight, *names]
        columns.insert(0, pa.array([weights.get(number, 1.0) for number in numbers.tolist()]))
        grid.notes.append(f"The weights of its rows are the column {quoted(grid.weight)}.")
    return grid


def _lines(text: IO[str]) -> Iterator[_Line]:
    texts = enumerate((line.strip("\ufeff\x1a\r\n\t ") for line in text), 1)
    return (_Line(number, line, tokens) for number, line in texts if (tokens := _tokens(line)))


def _check_size(source: Source, encoding: str) -> None:
    """Counting the rows takes a small part of the time that reading them does."""
    with source.text(encoding) as text:
        lines = _lines(text)
        width, first = len(_attributes(lines)), next(lines, None)
        dense, rows, cells = first is not None and first.tokens[0] != _OPEN, 1, 0
        while block := text.readlines(_COUNTED):
            rows += len([line for line in block if line.lstrip(_BLANKS)[:1] not in "%"])
            limits.check_shape(rows, width if dense else 1)
            if not dense:  # A comma in a quoted value or a comment parts no cells.
                cells += sum(
                    line.count(",") for line in block if not ("'" in line or '"' in line or "%" in line)
                )
                limits.check_count(cells, limits.SPARSE_CELLS, "cells that are not 0")


def _tokens(line: str) -> list[str]:
    if not _SPECIAL.search(line):
        marked = line.replace("{", f" {_OPEN} ").replace("}", f" {_CLOSE} ").replace(",", " ").split()
        return [_NONE if token == "?" else token for token in marked] if "?" in line else marked
    return [
        _BARE.get(bare, bare)
        or re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), single or double)
        for single, double, bare in _TOKEN.findall(line)
        if not bare.startswith("%")
    ]


def _attributes(lines: Iterator[_Line]) -> list[_Attribute]:
    attributes: dict[str, _Attribute] = {}
    for line in lines:
        keyword, *rest = line.tokens
        if keyword.lower() == "@data" and attributes:
            return list(attributes.values())
        if keyword.lower() == "@relation":
            continue
        if keyword.lower() != "@attribute" or len(rest) < 2:
            raise line.fault(_NOT_ARFF)
        name, kind, *details = rest
        if name in attributes:
            raise line.fault("declares a name for the second time")
        limits.check_shape(0, len(attributes) + 1)
        word = re.split(r"\W", kind.lower())[0]
        if kind == _OPEN and _CLOSE in details:
            labels = dict.fromkeys(
                "?" if text == _NONE else text for text in details[: details.index(_CLOSE)]
            )
            attributes[name] = _Attribute(name, "nominal", pa.array(list(labels), pa.string()))
        elif word in ("numeric", "real", "integer", "string"):
            attributes[name] = _Attribute(name, word if word == "string" else "numeric")
        elif word == "date":
            attributes[name] = _Attribute(name, word, pattern=" ".join(details) or _Attribute.pattern)
        elif word == "relational":
            raise line.fault("declares a table inside each row, and Skerry needs one value in a cell")
        else:
            raise line.fault("declares a type other than numeric, nominal, string or date")
    raise InputError(f"It has no @data line, so it {_NOT_ARFF}.")


def _unweighted(line: _Line, weights: dict[int, float]) -> _Line:
    if len(line.tokens) > 3 and line.tokens[-3] == _OPEN and line.tokens[-1] == _CLOSE:
        try:
            weights[line.number] = float(line.tokens[-2])
        except ValueError:
            raise line.fault("has a weight that is not a number") from None
        del line.tokens[-3:]
    return line


def _dense(
    lines: Iterator[_Line], attributes: Sequence[_Attribute], skipped: set[int]
) -> tuple[list[Any], Ints]:
    width = len(attributes)
    table, step = Pieces(width, skipped), max(100, PIECE // width)
    while block := list(islice(lines, step)):
        cells = pa.array(list(chain.from_iterable(_values(line, attributes) for line in block)), pa.string())
        starts = np.arange(len(block)) * width
        columns = [
            None if place in skipped else _typed(attribute, cells.take(starts + place), block)
            for place, attribute in enumerate(attributes)
        ]
        table.add(columns, np.array([line.number for line in block]))
    return table.columns(), table.rows


def _values(line: _Line, attributes: Sequence[_Attribute]) -> list[str]:
    tokens = line.tokens
    if tokens[0] == _OPEN:
        tokens = [_zero(attribute) for attribute in attributes]
        for place, value in zip(*_pairs(line, len(attributes)), strict=True):
            tokens[place] = value
    elif len(tokens) < len(attributes):  # Other programs leave a missing value empty.
        tokens = _tokens(re.sub(r"(^|,)\s*(?=,|$)", r"\1?", line.text))
    if len(tokens) != len(attributes):
        raise line.fault("does not have one value for each attribute")
    return tokens


def _zero(attribute: _Attribute) -> str:
    """What a sparse row means by leaving the attribute out."""
    if attribute.kind == "nominal" and len(attribute.labels):
        return attribute.labels[0].as_py()
    return "0" if attribute.kind == "numeric" else _NONE


def _pairs(line: _Line, width: int) -> tuple[list[int], list[str]]:
    try:
        places, values = list(map(int, line.tokens[1:-1:2])), line.tokens[2:-1:2]
    except ValueError:
        places, values = [-1], []
    if line.tokens[-1] != _CLOSE or not len(set(places)) == len(places) == len(values):
        raise line.fault("is not a sparse row such as {0 1.5, 7 yes}")
    if places and not 0 <= min(places) <= max(places) < width:
        raise line.fault("has an index that no attribute has")
    return places, values


def _typed(attribute: _Attribute, cells: Any, lines: Sequence[_Line]) -> Any:
    """`lines` has the line of each cell."""
    cells = pc.if_else(pc.equal(cells, _NONE), None, cells)
    if attribute.kind == "nominal":
        codes = pc.index_in(cells, attribute.labels)
        if codes.null_count > cells.null_count:
            stray = pc.index(pc.and_(codes.is_null(), cells.is_valid()), True).as_py()
            raise lines[stray].fault(f"has a value that {quoted(attribute.name)} does not declare")
        return pa.DictionaryArray.from_arrays(codes, attribute.labels)
    if attribute.kind != "numeric":
        return cells
    try:
        return cells.cast(pa.float64())
    except pa.ArrowInvalid:
        return pa.array(
            [_number(cell, line) for cell, line in zip(cells.to_pylist(), lines, strict=True)], pa.float64()
        )


def _number(cell: str | None, line: _Line) -> float | None:
    try:
        return None if cell in (None, _NONE) else float(re.sub(r"(?<=[\d.])[dDfF]$", "", str(cell)))
    except ValueError:
        raise line.fault("has a word where a number is declared") from None


def _sparse(lines: Iterator[_Line], attributes: Sequence[_Attribute]) -> tuple[list[Any], Ints]:
    """Every cell is first held as a number: a label as its place among its attribute's."""
    width = len(attributes)
    codes: list[dict[str, int] | None] = [
        None
        if a.kind == "numeric"
        else {
            text: code for code, text in enumerate(a.labels.to_pylist() if a.kind == "nominal" else [_NONE])
        }
        for a in attributes
    ]
    numbers, ends, places, cells = array("q"), array("q", [0]), array("i"), array("d")
    for line in lines:
        found, values = (
            _pairs(line, width) if line.tokens[0] == _OPEN else (range(width), _values(line, attributes))
        )
        for place, value in zip(found, values, strict=True):
            known = codes[place]
            if value == _NONE:
                cells.append(np.nan)
            elif known is None:
                cells.append(_number(value, line) or 0.0)
            elif value in known or attributes[place].kind != "nominal":
                cells.append(known.setdefault(value, len(known)))
            else:
                raise line.fault(f"has a value that {quoted(attributes[place].name)} does not declare")
        places.extend(found)
        ends.append(len(cells))
        numbers.append(line.number)
        limits.check_count(len(numbers), limits.ROWS, "rows")
        limits.check_count(len(cells), limits.SPARSE_CELLS, "cells that are not 0")
    matrix = sparse.csr_matrix(
        (np.asarray(cells), np.asarray(places), np.asarray(ends)), (len(numbers), width)
    )
    matrix.eliminate_zeros()
    columns, large = sparse_columns(matrix.tocsc()), len(numbers) * width > MOST_DENSE_CELLS
    labelled = {
        p: list(known)
        for p, known in enumerate(codes)
        if known is not None and not (large and list(known) == ["0", "1"])
    }
    limits.check_table(len(numbers), len(labelled), 4 * len(numbers) * len(labelled))
    for place, labels in labelled.items():
        indices = pa.array(columns[place].to_dense(), from_pandas=True).cast(pa.int32())
        texts = pa.array([None if text == _NONE else text for text in labels], pa.string())
        nominal = attributes[place].kind == "nominal"
        columns[place] = pa.DictionaryArray.from_arrays(indices, texts) if nominal else texts.take(indices)
    return columns, np.asarray(numbers)


def _dates(attribute: _Attribute, column: Any, grid: Grid) -> Any:
    texts = pc.unique(column).drop_null()
    moments = declared_dates(texts.to_pylist(), attribute.pattern)
    if moments is None or np.isnat(moments).any():
        if (guessed := dates(attribute.name, texts.to_pylist(), [])) is not None:
            moments = guessed[0]
        elif moments is None:
            grid.notes.append(
                f"{quoted(attribute.name)} is read as text, as its form is {quoted(attribute.pattern)}."
            )
            return column
        else:
            text = texts[int(np.isnat(moments).argmax())]
            raise InputError(
                f"Line {grid.rows[pc.index(column, text).as_py()]} has {quoted(text)} for {quoted(attribute.name)}, "
                f"whose dates are declared as {quoted(attribute.pattern)}."
            )
    return pa.array(moments).take(pc.index_in(column, texts))
