"""The files of Stata, SPSS and SAS, with their value labels."""

import io
from collections import Counter
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyreadstat

from .....selection.errors import InputError
from ....text import listed, quoted
from ...dataframes import label
from .. import limits
from ..grid import Grid, Wanted, is_text, unwanted
from ..options import ReadOptions
from ..source import Source
from .pieces import Pieces

PIECE = 2**22  # Cells.
# Where rows are packed or of uneven length, ReadStat passes over all those before a piece. So a piece has at least this
# share of them, which keeps the time in proportion to the file.
_GROWTH = 1 / 4
_CARD = 80  # Bytes of each record in the header of a transport file.
_STATED_ROWS = slice(48 - _CARD, 63 - _CARD)  # In its last record. Before version 8, they are 0.
_PACKAGES = {"dta": "Stata", "sav": "SPSS", "por": "SPSS", "sas7bdat": "SAS", "xport": "SAS"}
_TYPES = {"int8": pa.int8(), "int16": pa.int16(), "int32": pa.int32(), "float": pa.float32()}


def read_statistical(source: Source, kind: str, options: ReadOptions, wanted: Wanted) -> Grid:
    encoding = {"encoding": options.encoding} if options.encoding and kind != "por" else {}

    def read(start: int = 0, **how: Any) -> Any:
        file = _Rest(stream, header, start, row_bytes) if header else stream
        file.seek(0)
        return getattr(pyreadstat, f"read_{kind}")(
            file, output_format="dict", row_offset=0 if header else start, **encoding, **how
        )

    try:
        with source.seekable() as stream:
            header, row_bytes, start = b"", 0, 0
            about = read(metadataonly=True)[1]
            names, stored = about.column_names, about.readstat_variable_types
            limits.check_shape(about.number_rows or 0, len(names))
            if kind == "xport" and names:
                header, row_bytes = _header(stream), sum(about.variable_storage_width.values())
                # It need not state its rows, and blanks fill up its last record.
                limits.check_shape(
                    (stream.seek(0, io.SEEK_END) - len(header) - _CARD) // row_bytes, len(names)
                )
            table = Pieces(len(names), unwanted(names, wanted))
            while True:
                step = max(
                    1, PIECE // max(1, len(names)), 0 if header or kind == "dta" else int(start * _GROWTH)
                )
                cells = read(start, row_limit=step)[0]
                columns = [_column(cells.pop(name), stored[name]) for name in names]
                # A time of SPSS or SAS counts seconds, and may be longer than the day that pyreadstat wraps it to.
                if kind != "dta" and (
                    times := [p for p, c in enumerate(columns) if pa.types.is_time(c.type)]
                ):
                    cells = read(start, row_limit=step, disable_datetime_conversion=True)[0]
                    for place in times:
                        columns[place] = _durations(cells[names[place]])
                rows = len(columns[0]) if columns else 0
                table.add(columns, np.arange(rows) + start + 1)
                start += rows
                if rows < step or start == about.number_rows:
                    break
        labels = about.variable_value_labels or (_catalogued(source, about) if kind == "sas7bdat" else {})
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        UnicodeError,
        pa.ArrowInvalid,
        OverflowError,
        OSError,
    ) as error:
        advice = (
            " Give its --encoding." if isinstance(error, UnicodeError) or "encoding" in str(error) else ""
        )
        raise InputError(f"It cannot be read as a file of {_PACKAGES[kind]}: {error}.{advice}") from error
    grid = Grid(list(names), table.columns(), table.rows, typed=True)
    partly: dict[str, tuple[Any, str]] = {}
    coded, unique = [], grid.names
    for place, (name, column) in enumerate(zip(names, grid.columns, strict=True)):
        nominal = about.variable_measure.get(name) == "nominal" and _may_be_codes(column)
        if nominal or (labels.get(name) and (is_text(column) or _is_number(column))):
            grid.columns[place], used, shown = _labelled(
                column, labels.get(name) or {}, options.missing, nominal
            )
            grid.labels[unique[place]] = shown
            partly |= {name: used[0]} if used else {}
            coded += [name] if nominal and not labels.get(name) else []
    if coded:
        grid.notes.append(
            f"The file declares {listed(coded)} to be nominal, so the numbers there are labels."
        )
    if partly:
        code, text = next(iter(partly.values()))
        grid.notes.append(
            f"Only some values have labels in {listed(list(partly))}, such as {quoted(text)} for {label(code)}, so "
            "the numbers are kept. If a label means that there is no value, give it as --missing."
        )
    return grid


def _header(stream: IO[bytes]) -> bytes:
    """All that comes before the rows of a transport file, which are of one length."""
    stream.seek(0)
    cards = [b""]
    while not cards[-1].startswith(b"HEADER RECORD*******OBS") and (card := stream.read(_CARD)):
        cards.append(card)
    return b"".join(cards)


class _Rest(io.RawIOBase):
    """A transport file as it would be without its first rows."""

    def __init__(self, stream: IO[bytes], header: bytes, rows: int, row_bytes: int):
        self._stream, self._header, self._skipped, self._place = (
            stream,
            bytearray(header),
            rows * row_bytes,
            0,
        )
        if (stated := header[_STATED_ROWS].strip()).isdigit():
            self._header[_STATED_ROWS] = b"%15d" % max(0, int(stated) - rows)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        end = self._stream.seek(0, io.SEEK_END) - self._skipped
        self._place = offset + (0, self._place, end)[whence]
        return self._place

    def tell(self) -> int:
        return self._place

    def read(self, size: int = -1) -> bytes:
        """ReadStat asks for a record or a row at a time, so no call spans the end of the header."""
        if self._place < len(self._header):
            content = bytes(self._header[self._place : self._place + size])
        else:
            self._stream.seek(self._place + self._skipped)
            content = self._stream.read(size)
        self._place += len(content)
        return content


def _column(cells: Any, stored: str) -> Any:
    """These formats have no missing text but the empty one."""
    column = pa.array(cells, from_pandas=True)
    if is_text(column):
        return pc.if_else(pc.equal(column, ""), None, column)
    return column.cast(_TYPES[stored]) if stored in _TYPES and _is_number(column) else column


def _is_number(column: Any) -> bool:
    return pa.types.is_integer(column.type) or pa.types.is_floating(column.type)


def _may_be_codes(column: Any) -> bool:
    """SPSS calls a new variable nominal until it is told otherwise, so fractions are a measurement all the same."""
    return _is_number(column) and bool(pc.all(pc.equal(pc.floor(column), column)).as_py())


def _durations(seconds: Any) -> Any:
    microseconds = pc.round(pc.multiply(pa.array(seconds, pa.float64(), from_pandas=True), 1e6))
    return microseconds.cast(pa.int64()).cast(pa.duration("us"))


def _catalogued(source: Source, about: Any) -> dict[str, Any]:
    """SAS keeps its labels in a file of their own."""
    for path in (source.path.with_suffix(".sas7bcat"), source.path.with_name("formats.sas7bcat")):
        if path.is_file():
            formats = pyreadstat.read_sas7bcat(path)[1].value_labels
            return {name: formats.get(form) for name, form in about.variable_to_label.items()}
    return {}


def _labelled(
    column: Any, labels: dict[Any, str], missing: tuple[str, ...], nominal: bool
) -> tuple[Any, list[tuple[Any, str]], dict[str, str]]:
    """Categories in the order of their codes. If some numbers have no label, as in a scale with labelled ends, the
    numbers themselves, and the codes and labels that occur among them, unless the column is declared nominal.

    Last comes the text that each labelled code has. Of codes that share a label, one that occurs is the last.
    """
    values = [value for value in pc.unique(column).to_pylist() if value is not None]
    absent = [value for value in values if label(value) in missing or labels.get(value) in missing]
    column = pc.if_else(pc.is_in(column, pa.array(absent, column.type)), None, column)
    values = sorted(set(values) - set(absent))
    occurring = set(values)
    shown = {
        label(code): text for code, text in sorted(labels.items(), key=lambda pair: pair[0] in occurring)
    }
    if not (nominal or is_text(column)) and not all(value in labels for value in values):
        return column, [(value, labels[value]) for value in values if value in labels], shown
    texts = [labels.get(value) or label(value) for value in values]
    uses = Counter(texts)
    texts = [
        text if uses[text] == 1 else f"{text} ({label(v)})" for v, text in zip(values, texts, strict=True)
    ]
    codes = pc.index_in(column, pa.array(values, column.type)).combine_chunks()
    shown |= {label(value): text for value, text in zip(values, texts, strict=True) if value in labels}
    return pa.DictionaryArray.from_arrays(codes, pa.array(texts, pa.string())), [], shown
