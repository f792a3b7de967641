"""From DataFrames, arrays and sparse matrices to the numbers that the kernels read."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...selection import memory
from ...selection.arrays import Floats, Ints
from ...selection.data.columns import Columns
from ...selection.data.table import Table
from ...selection.errors import InputError
from ..text import counted, listed, quoted

# A target of whole numbers with more values than this is a quantity, not a set of classes.
MOST_NUMBERED_CLASSES = 20


def to_table(
    X: Any, y: Any, groups: Any = None, *, regression: bool | None = None, names: Sequence[str] | None = None
) -> Table:
    """Every column of X, with every declared category in order. `regression=None` guesses from y.

    A large table shares the memory of X where it can.
    """
    X, y = as_features(X), as_column(y, "target")
    rows, width = X.shape
    if len(y) != rows:
        raise InputError(f"There are {rows:,} rows of features and {len(y):,} targets.")
    if y.isna().any():
        raise InputError(f'{y.isna().sum():,} rows have no value of "{y.name}". Drop them first.')
    categories: list[tuple[str, ...] | None] = [None] * width
    large = rows * width > memory.PLAIN_CELLS
    values: Any
    if isinstance(X, pd.DataFrame) and large:
        arrays, categories = map(list, zip(*(_own(column) for _, column in X.items()), strict=True))
        values = _joined(arrays, rows)
    elif isinstance(X, pd.DataFrame):
        values = np.empty((rows, width))
        plain = numeric_columns(X)
        copy_numbers(X, np.flatnonzero(plain), values)
        for place in np.flatnonzero(~plain):
            values[:, place], categories[place] = _coded(X.iloc[:, place])
    else:
        values = X if large else _plain(X)
    names = feature_names(X) if names is None else tuple(names)
    _check_finite(values, names)
    classes: tuple[str, ...] = ()
    if looks_continuous(y) if regression is None else regression:
        target = _quantities(y)
    else:
        codes, found = _coded(y.astype("category"))
        target, classes = codes.astype(np.int64), found or ()
    return Table(values, names, tuple(categories), target, classes, str(y.name), _group_numbers(groups, rows))


def class_labels(y: Any) -> np.ndarray:
    """The classes as y spells them, in the order of `Table.classes`."""
    return as_column(y, "target").astype("category").cat.categories.to_numpy()


def looks_continuous(y: pd.Series) -> bool:
    """Whether a target is better taken as a quantity than as classes."""
    if y.dtype.kind not in "iuf":
        return False
    values = y.dropna().unique().astype(float)
    if len(values) <= 2:
        return False
    return bool((values != np.round(values)).any() or len(values) > min(MOST_NUMBERED_CLASSES, y.count() / 2))


def rows_with_target(y: pd.Series) -> tuple[Ints, list[str]]:
    """Their places, and a note if that is not all of them."""
    known = y.notna().to_numpy()
    if known.all():
        return np.arange(len(y)), []
    count = counted(len(y) - known.sum(), "row")
    return np.flatnonzero(known), [
        f"Dropped {count} with no value of {quoted(y.name)}, from row {y.index[~known][0]}."
    ]


def take(X: Any, rows: Ints | None = None, columns: Ints | None = None) -> Any:
    """Of a DataFrame, an array or a sparse matrix, by places. It is not copied if it would stay the same."""
    for axis, places in enumerate((rows, columns)):
        if places is not None and not np.array_equal(places, np.arange(X.shape[axis])):
            X = X.take(places, axis=axis) if not sparse.issparse(X) else X[:, places] if axis else X[places]
    return X


def finite(X: Any, names: Sequence[str]) -> tuple[Any, list[str]]:
    """What `as_features` returned, with infinite values made missing, and a note if there were any."""
    if isinstance(X, pd.DataFrame):
        cells = (getattr(column.values, "sp_values", column.values) for _, column in X.items())
        columns = [p for p, own in enumerate(cells) if own.dtype.kind == "f" and np.isinf(own).any()]
    else:
        columns = list(_infinite_columns(X))
    if not columns:
        return X, []
    X = X.copy(deep=False) if isinstance(X, pd.DataFrame) else X.copy()
    if isinstance(X, pd.DataFrame):
        for place in columns:
            X.isetitem(place, X.iloc[:, place].replace([np.inf, -np.inf], np.nan))
    else:
        stored = X.data if sparse.issparse(X) else X
        stored[np.isinf(stored)] = np.nan
    return X, [f"Infinite values count as missing, in {listed([names[place] for place in columns])}."]


def without_infinity(X: Any) -> Any:
    """X itself, in whatever form, unless it has infinite values to make missing."""
    mended, infinite = finite(as_features(X), feature_names(X))
    return mended if infinite else X


def as_features(X: Any) -> Any:
    """A DataFrame, an array of numbers or a float64 CSC matrix that stores each cell once, and no zero."""
    if sparse.issparse(X):
        X = sparse.csc_matrix(X, dtype=np.float64)
        if not (X.has_canonical_format and X.data.all()):
            X = X.copy()
            X.sum_duplicates()
            X.eliminate_zeros()
        return X
    if not isinstance(X, pd.DataFrame):
        if hasattr(X, "to_pandas"):  # Polars and Arrow, whose columns have names and types of their own.
            return as_features(X.to_pandas())
        array = np.asarray(X)
        if array.dtype == object:  # It may hold numbers, or words too. Anything else in it raises TypeError.
            with suppress(ValueError):
                array = array.astype(float)
        if array.ndim != 2:
            raise InputError(f"The features must be rows x columns, and their shape is {array.shape}.")
        if array.dtype.kind in "biuf":
            return _native(array)
        X = pd.DataFrame(np.asarray(X, dtype=object), columns=feature_names(array))
    return X.infer_objects() if (X.dtypes == np.dtype(object)).any() else X


def as_column(values: Any, name: str) -> pd.Series:
    """One value for each row, under its own name if it has one."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series | pd.Categorical):
        values = np.asarray(values)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.ndim != 1:
            raise InputError(f"The {name} must be one column, and its shape is {values.shape}.")
    column = pd.Series(values).infer_objects()
    return column.rename(name) if column.name is None else column


def feature_names(X: Any) -> tuple[str, ...]:
    if not isinstance(X, pd.DataFrame):
        return tuple(f"x{place}" for place in range(X.shape[1]))
    names = tuple(map(str, X.columns))
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f'{count} columns are named "{name}". Give each its own name.')
    return names


def numeric_columns(frame: pd.DataFrame) -> np.ndarray:
    return np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)


def label(value: Any) -> str:
    """A category as text. 1 and 1.0 are one category, since a missing cell turns integers into floats."""
    whole = isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e16
    return str(int(value)) if whole else str(value)


def _plain(X: Any) -> Floats:
    return np.require(X.toarray() if sparse.issparse(X) else X, np.float64, ["C", "W"])


def _native(array: np.ndarray) -> np.ndarray:
    """In one of the types that a packed table may have."""
    odd = {"?": np.uint8, "e": np.float32, "g": np.float64}
    return array.astype(odd.get(array.dtype.char, array.dtype), copy=False)


def _own(column: pd.Series) -> tuple[Any, tuple[str, ...] | None]:
    """A column of a large table, in the smallest type that holds it without a doubt, and its categories."""
    if (
        isinstance(column.dtype, pd.SparseDtype)
        and column.dtype.kind in "iuf"
        and column.dtype.fill_value == 0
    ):
        return column.array, None
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return _native(column.to_numpy()), None
    numbers, categories = _coded(column)
    whole = np.min_scalar_type(len(categories)) if categories and not np.isnan(numbers).any() else np.float32
    with np.errstate(over="ignore"):
        small = numbers.astype(whole)
    return small if np.array_equal(small, numbers, equal_nan=True) else numbers, categories


def _joined(arrays: list[Any], rows: int) -> Any:
    """Sparse if most of them are."""
    stored = [isinstance(array, pd.arrays.SparseArray) for array in arrays]
    if sum(stored) <= len(arrays) / 2:
        return Columns([np.asarray(array) for array in arrays], rows)
    places = [a.sp_index.indices if s else np.flatnonzero(a) for a, s in zip(arrays, stored, strict=True)]
    data = [a.sp_values if s else a[p] for a, s, p in zip(arrays, stored, places, strict=True)]
    ends = np.cumsum([0, *map(len, places)])
    return as_features(
        sparse.csc_matrix((np.concatenate(data), np.concatenate(places), ends), (rows, len(arrays)))
    )


def copy_numbers(frame: pd.DataFrame, columns: Ints, values: Floats) -> None:
    # In slices: one column at a time is slow on a wide table, and all at once is a second copy of a long one.
    step = max(8, 2**20 // max(len(frame), 1))
    for start in range(0, len(columns), step):
        part = columns[start : start + step]
        values[:, part] = frame.iloc[:, part].to_numpy(np.float64, na_value=np.nan)


def _coded(column: pd.Series) -> tuple[Floats, tuple[str, ...] | None]:
    if _is_quantity(column):
        return as_numbers(column), None
    try:
        nominal = column.astype("category").cat
    except TypeError:  # Cells that hold lists, which only a user's pipeline can make use of.
        nominal = column.map(str, na_action="ignore").astype("category").cat
    codes = nominal.codes.to_numpy()
    return np.where(codes < 0, np.nan, codes), tuple(map(label, nominal.categories))


def _is_quantity(column: pd.Series) -> bool:
    if column.dtype.kind == "c":
        raise InputError(f'Complex data not supported: "{column.name}" holds complex numbers.')
    kinds = ("integer", "floating", "mixed-integer-float", "decimal", "date", "datetime", "time", "period")
    return column.dtype.kind in "mM" or pd.api.types.infer_dtype(column) in kinds


def as_numbers(column: pd.Series) -> Floats:
    """Dates and periods count days from 1970, and durations and times of day count seconds."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    elif pd.api.types.infer_dtype(column) == "time":
        column = pd.to_timedelta(column.map(lambda time: str(time.replace(tzinfo=None)), na_action="ignore"))
    if column.dtype.kind == "M" or pd.api.types.infer_dtype(column) in ("date", "datetime"):
        column = (pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")) / np.timedelta64(
            1, "D"
        )
    elif column.dtype.kind == "m":
        column = column.dt.total_seconds()
    return column.to_numpy(np.float64, na_value=np.nan)


def _quantities(y: pd.Series) -> Floats:
    try:
        target = np.array(as_numbers(y))
    except (TypeError, ValueError) as error:
        raise InputError(
            f'Regression needs a target of numbers, and "{y.name}" has words: {error}.'
        ) from error
    _check_finite(target[:, None], (str(y.name),))
    return target


def _infinite_columns(values: Any) -> Ints:
    if sparse.issparse(values):
        return np.unique(np.searchsorted(values.indptr, np.flatnonzero(np.isinf(values.data)), "right") - 1)
    if isinstance(values, Columns):
        return np.flatnonzero([np.isinf(array).any() for array in values.arrays])
    extremes = (f.reduce(values, axis=0, initial=0) for f in (np.fmin, np.fmax))
    return np.flatnonzero(np.isinf(list(extremes)).any(axis=0))


def _check_finite(values: Any, names: tuple[str, ...]) -> None:
    for column in _infinite_columns(values):
        raise InputError(f'"{names[column]}" contains infinity. Replace it with a number, or leave it empty.')


def _group_numbers(groups: Any, rows: int) -> Ints | None:
    if groups is None:
        return None
    column = as_column(groups, "groups")
    if len(column) != rows:
        raise InputError(f"There are {rows:,} rows and {len(column):,} groups. Give one for each row.")
    if column.isna().any():
        raise InputError(
            f'"{column.name}" is empty in {column.isna().sum():,} rows. Give every row a group, or drop them.'
        )
    return pd.factorize(column)[0].astype(np.int64)
