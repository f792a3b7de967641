"""From a grid's columns to typed ones: numbers, dates and categories."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from ....selection.arrays import Floats, Ints
from ...text import counted, quoted
from ..dataframes import label
from . import labels, limits
from .dates import dates, durations, is_date
from .forms import Form
from .formulas import unguarded_cells
from .grid import Grid, dense, is_sparse, is_text
from .numbers import Readings, plain_numbers, readings
from .options import ReadOptions

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
MISSING = {
    "",
    "?",
    "NA",
    "N/A",
    "n/a",
    "NaN",
    "nan",
    "NULL",
    "null",
    "<NA>",
    "NaT",
    r"\N",
    *_SPREADSHEET_ERRORS,
}
# Among words these can be real values, as "-" is a class and "None" a kind of garage.
_DASHES = ("-", "--", "---", "\u2013", "\u2014", ".", "..")
MISSING_NUMBER = {*_DASHES, "na", "n/a", "n.a.", "nan", "-nan", "null", "none", "nil", "missing"}
_MISSING_NUMBER = pa.array(MISSING_NUMBER)
_NULL = pa.scalar(None, pa.string())
_PADDING = pc.TrimOptions(" \t\r\n\0\xa0\u2009\u200b\u202f\u3000\ufeff")
_LONG = 20_000  # Rows, from which it pays to hand each column's memory back at once.
_DIGIT = re.compile(r"\d")
# One that cannot be a separator of thousands, which has three digits after it and no lone zero before.
DECIMAL_MARK = re.compile(r"\d([.,])(?:\d{1,2}|\d{4,})(?![\d.,])|(?<![\d.,])0([.,])\d")


@dataclass(frozen=True)
class Texts:
    """A column of text as its distinct values, so that each is looked at once."""

    values: Any  # Arrow strings, trimmed.
    codes: Ints  # -1 for a missing cell.
    readings: Readings

    @classmethod
    def of(cls, cells: Any) -> "Texts":
        coded = cells.dictionary_encode()
        values = coded.dictionary.cast(pa.string())
        return cls(values, coded.indices.fill_null(-1).to_numpy(), readings(values))

    def words(self, numbers: Floats) -> np.ndarray:
        """For each value, whether it is neither a number nor a way of saying that there is none."""
        return np.isnan(numbers) & ~np.asarray(pc.is_in(pc.utf8_lower(self.values), _MISSING_NUMBER))

    def stray_row(self, numbers: Floats) -> int | None:
        """The first row with a word, if the column is evidently one of numbers with a few slips."""
        words = self.words(numbers)
        worded = np.append(words, False)[self.codes]
        count = np.count_nonzero(~np.isnan(np.append(numbers, np.nan)[self.codes]))
        few = worded.sum() <= max(1, 0.05 * count) and count > 2
        measured = np.count_nonzero(~np.isnan(numbers)) > 20 and words.sum() <= 3 and count > worded.sum()
        return int(worded.argmax()) if worded.any() and (few or measured) else None


class Typist:
    """Types the columns of one grid. A column that it cannot trust becomes text, with a complaint."""

    _WAYS_OUT = "the cell, or give the word as --missing, or the column as --nominal or --ignore"

    def __init__(self, grid: Grid, options: ReadOptions):
        self.notes: list[str] = []
        self.complaints: dict[str, str] = {}
        self.forms: dict[str, Form] = {}  # Of the columns of text that were read as numbers or dates.
        self.mark = options.decimal  # The file's decimal mark, if it has just one.
        self._grid = grid
        self._options = options
        self._absent = readings(pa.array(options.missing, pa.string())).point
        self._missing = pc.SetLookupOptions(pa.array([*MISSING, *options.missing]))
        self._marks: set[str | None] = {grid.mark}  # The decimal marks that columns have shown.
        self._units: list[str] = []

    def columns(self, names: list[str], nominal: set[str]) -> dict[str, Any]:
        """The grid's columns are given up one by one, so that the table is never held twice."""
        typed: dict[str, Any] = {}
        for place, name in enumerate(names):
            column, self._grid.columns[place] = self._grid.columns[place], None
            typed[name] = self._plain(name, column, name in nominal)
            if len(self._grid.rows) > _LONG:
                pa.default_memory_pool().release_unused()
        marks = self._marks | {
            c.readings.mark for c in typed.values() if isinstance(c, Texts) and self._is_numeric(c)
        }
        marks -= {None}
        self.mark = self.mark or (marks.pop() if len(marks) == 1 else None)
        for name, column in typed.items():
            if isinstance(column, Texts) and name in nominal and not self._options.by_value:
                typed[name] = self._codes(column)
            elif isinstance(column, Texts):
                typed[name] = self._interpreted(name, column, name in nominal)
            if name in nominal and not isinstance(typed[name], pd.Categorical):
                self.forms[name] = replace(self.forms.get(name, Form()), numbered=True)
                typed[name] = pd.Categorical(typed[name]).rename_categories(label)
        if self._units:
            more = "..." if self._units[4:] else "."
            self.notes.append(f"Read as numbers, without their units: {', '.join(self._units[:4])}{more}")
        return typed

    def _plain(self, name: str, column: Any, nominal: bool) -> Any:
        """The values of a column that needs no interpreting, or else its Texts."""
        if is_sparse(column):
            if not nominal and not (
                len(self._absent) and np.isin([0, *column.sp_values], self._absent).any()
            ):
                return column
            column = dense(column)
        kind = column.type
        if is_text(column):
            limits.check_bytes(column.nbytes, limits.WHOLE_BYTES, f"The column {quoted(name)}")
            if self._grid.typed:
                return self._text(name, column)
            cells = self._cleaned(column)
            numbers = None if nominal else self._simple_numbers(name, cells)
            return Texts.of(cells) if numbers is None else self._numeric(numbers)
        if pa.types.is_decimal(kind):  # Arrow's own cast does not give the nearest float.
            digits = column.cast(pa.string())
            column = digits.cast(pa.float64())
            with suppress(pa.ArrowInvalid):
                column = digits.cast(pa.int64())
            kind = column.type
        if pa.types.is_integer(kind) and column.null_count and (whole := _long_integers(column)) is not None:
            return whole
        if pa.types.is_time(kind) and not nominal:
            column = column.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
        elif pa.types.is_null(kind):
            column = column.cast(pa.float64())
        elif kind == pa.float16() or (
            pa.types.is_integer(kind) and kind.bit_width <= 16 and column.null_count
        ):
            column = column.cast(pa.float32())
        if pa.types.is_floating(column.type) or pa.types.is_integer(kind):
            return self._numeric(np.require(column.to_numpy(zero_copy_only=False), requirements="W"))
        if pa.types.is_boolean(kind):
            codes = column.cast(pa.int8()).fill_null(-1).to_numpy()
            return pd.Categorical.from_codes(codes, ["False", "True"]).remove_unused_categories()
        values = column.to_pandas(date_as_object=False)
        if pa.types.is_dictionary(kind):
            return self._without_missing(values.array)
        if values.dtype.kind in "mM":
            return values.array
        return pd.Categorical(values.map(str, na_action="ignore"))

    def _text(self, name: str, column: Any) -> pd.Categorical:
        """Text that its format declares to be text is taken to the letter."""
        values = pc.unique(column).drop_null().sort()
        if len(values) and is_date(values[0].as_py()) and is_date(values[-1].as_py()):
            self.notes.append(f"{quoted(name)} is stored as text, so its values are labels and not dates.")
        codes = pc.index_in(column, values).fill_null(-1).to_numpy()
        return self._without_missing(pd.Categorical.from_codes(codes, values.to_pylist()))

    def _without_missing(self, values: pd.Categorical) -> pd.Categorical:
        return values.remove_categories(values.categories.intersection(self._options.missing))

    def _cleaned(self, column: Any) -> Any:
        """Trimmed, and with nulls for missing values."""
        cells = trimmed(column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column)
        return pc.if_else(pc.is_in(cells, options=self._missing), _NULL, cells)

    def _simple_numbers(self, name: str, cells: Any) -> Floats | None:
        """A short cut, with the same result as the long way, for numbers whose first few show their mark."""
        head = " ".join(filter(None, cells[:30].to_pylist()))
        shown = DECIMAL_MARK.search(head)
        mark = self._options.decimal or (shown and (shown[1] or shown[2]))
        if not _DIGIT.search(head) or not (mark or self._grid.delimiter == ","):
            return None
        try:
            numbers = np.array(plain_numbers(cells, mark or ".", MISSING_NUMBER))
        except pa.ArrowInvalid:
            return None
        self._marks.add(mark)
        self.forms[name] = Form(mark=mark)
        return None if (np.abs(numbers) >= 2**53).any() else numbers

    def _numeric(self, numbers: np.ndarray) -> np.ndarray:
        """Whole numbers with no gaps become integers, unless that would take more memory."""
        if len(self._absent) and (absent := np.isin(numbers, self._absent)).any():
            return np.where(absent, np.float32("nan"), numbers)
        if numbers.dtype != np.float64:
            return numbers
        whole = len(numbers) and float(numbers[0]).is_integer() and (np.round(numbers) == numbers).all()
        return numbers.astype(np.int64) if whole and np.abs(numbers).max() < 2**53 else numbers

    def _is_numeric(self, texts: Texts) -> bool:
        numbers = np.fmax(texts.readings.point, texts.readings.comma)
        return not np.isnan(numbers).all() and not texts.words(numbers).any()

    def _codes(self, texts: Texts) -> pd.Categorical:
        values, read = texts.values.to_pylist(), texts.readings
        if not self._is_numeric(texts):
            return labels.as_written(values, texts.codes, np.empty(0))
        numbers = np.where(np.isnan(read.point), read.comma, read.point)
        absent = {
            values[place] for place in np.flatnonzero(np.isnan(numbers) | np.isin(numbers, self._absent))
        }
        coded = labels.as_written(values, texts.codes, np.nan_to_num(numbers))
        return coded.set_categories([text for text in coded.categories if text not in absent])

    def _interpreted(self, name: str, texts: Texts, nominal: bool) -> Any:
        read = texts.readings
        mark = self._options.decimal or read.mark or self.mark
        numbers = read.comma if mark == "," else read.point
        if not np.isnan(numbers).all() or not len(numbers):
            if not texts.words(numbers).any():
                if mark is None:
                    self._doubt_the_mark(name, texts)
                self.forms[name] = Form(mark=mark or ("." if len(read.disputed) else None), unit=read.unit)
                return self._numbers(name, texts, numbers)
            if not nominal:
                self._doubt_the_words(name, texts, numbers)
        values = texts.values.to_pylist()
        self._doubt_the_quotes(name, values, texts.codes)
        known = ~np.asarray(pc.is_in(pc.utf8_lower(texts.values), _MISSING_NUMBER))
        spelled = [] if nominal else texts.values.filter(known).to_pylist()
        found, self.forms[name] = dates(name, spelled, self.notes) or (durations(spelled), Form())
        if found is not None:
            moments = np.full(len(values) + 1, "NaT", found.dtype)
            moments[:-1][known] = found
            return moments[texts.codes]
        return labels.categories(name, values, texts.codes, self.notes)

    def _numbers(self, name: str, texts: Texts, numbers: Floats) -> Any:
        if texts.readings.unit:
            self._units.append(f"{quoted(name)} ({texts.readings.unit})")
        if (np.abs(numbers) >= 2**53).any():
            with suppress(pa.ArrowInvalid):
                whole = pc.if_else(np.isnan(numbers), _NULL, texts.values).cast(pa.int64())
                return _long_integers(whole.take(pa.array(texts.codes, mask=texts.codes < 0)))
        return self._numeric(np.append(numbers, np.nan)[texts.codes])

    def _doubt_the_quotes(self, name: str, values: list[str], codes: Ints) -> None:
        """Two stray quotes make one cell of all the rows between them, and the file stays valid."""
        delimiter, gaps = self._grid.delimiter, len(self._grid.header) - 1
        if not self._grid.encoding or not delimiter:
            return
        for code, value in enumerate(values):
            lines = value.splitlines()
            if len(lines) > 1 and value.count(delimiter) == gaps * (len(lines) - 1) > 1:
                row = self._grid.rows[np.argmax(codes == code)]
                self.notes.append(
                    f"In row {row}, {quoted(name)} seems to have swallowed {counted(len(lines) - 1, 'row')}. "
                    "Look there for a stray quote."
                )
                return

    def _doubt_the_mark(self, name: str, texts: Texts) -> None:
        """With nothing else to go by, a point is decimal, and so is no comma in a file that commas divide."""
        disputed = texts.readings.disputed
        text = texts.values[disputed[0]].as_py() if len(disputed) else ""
        if "," in text and self._grid.delimiter != ",":
            row = self._grid.rows[np.argmax(texts.codes == disputed[0])]
            self.complaints[name] = (
                f"{quoted(name)} has {quoted(text)} in row {row}, where the comma may mark decimals or "
                "thousands. Say which with --decimal , or --decimal ."
            )

    def _doubt_the_words(self, name: str, texts: Texts, numbers: Floats) -> None:
        row = texts.stray_row(numbers)
        if row is not None:
            word = texts.values[texts.codes[row]].as_py()
            self.complaints[name] = (
                f"{quoted(name)} holds numbers, but row {self._grid.rows[row]} has {quoted(word)}. "
                f"Correct {self._WAYS_OUT}."
            )
        elif 2 * np.count_nonzero(np.isnan(numbers)) < len(numbers):
            word = texts.values[int(texts.words(numbers).argmax())].as_py()
            self.notes.append(
                f"{quoted(name)} mixes numbers with words such as {quoted(word)}, and is nominal."
            )


def trimmed(cells: Any) -> Any:
    """Arrow's strings without their padding, or the apostrophe that keeps one from being a formula."""
    return pc.utf8_trim(unguarded_cells(cells), options=_PADDING)


def _long_integers(column: Any) -> Any:
    """Arrow's integers with their gaps, if they are so long that floats would merge them, as identifiers may be."""
    if not any(abs(end.as_py() or 0) >= 2**53 for end in pc.min_max(column).values()):
        return None
    whole = np.array(column.fill_null(0))
    return pd.arrays.IntegerArray(whole, np.array(column.is_null())) if column.null_count else whole


class _FrameTypist(Typist):
    _WAYS_OUT = "the cell, or make the column a category, or ignore it"


def interpret_text(X: Any) -> tuple[Any, list[str], dict[str, str], dict[str, Form]]:
    """A DataFrame with its columns of text read as a file's would be; then notes, complaints and forms."""
    kinds = X.dtypes if isinstance(X, pd.DataFrame) else ()
    untyped = (
        p for p, kind in enumerate(kinds) if kind.kind == "O" and not isinstance(kind, pd.CategoricalDtype)
    )
    places = [
        p for p in untyped if pd.api.types.infer_dtype(X.iloc[:, p]) in ("string", "mixed", "mixed-integer")
    ]
    if not places:
        return X, [], {}, {}
    texts = [
        pa.array(X.iloc[:, p].map(str, na_action="ignore"), pa.string(), from_pandas=True) for p in places
    ]
    names = [str(X.columns[place]) for place in places]
    typist = _FrameTypist(Grid(names, texts, X.index, delimiter=","), ReadOptions())
    X = X.copy(deep=False)
    for place, column in zip(places, typist.columns(names, set()).values(), strict=True):
        X.isetitem(place, column)
    return X, typist.notes, typist.complaints, typist.forms
