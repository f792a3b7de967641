"""Tables with a row for each feature and a column for each sample, as gene-expression files are."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ....text import counted, listed, quoted
from .. import limits
from ..cells import MISSING
from ..grid import Grid, dense, is_sparse, is_text
from ..numbers import plain_number, plain_numbers
from .profile import Row, is_amount, is_missing

_FEATURE = re.compile(
    r"id_ref|((ensembl|entrez|hugo)[\W_]?)?(genes?|probes?|probe.?set|transcripts?|features?|variables?|symbol|otu|asv)"
    r"([\W_]?(id|name|symbol))?|#otu id",
    re.IGNORECASE,
)
_SAMPLE = re.compile(r"(gsm|[sed]rr|sample|patient|subject)[\W_]?\d+|tcga[-.]\w\w[-.]", re.IGNORECASE)
_TARGET = re.compile(
    r"y|class|label|target|outcome|group|diagnosis|condition|phenotype|status", re.IGNORECASE
)
_FEWEST_SAMPLES = 6
_ENDS = 20  # The rows at each end among which a row of classes is looked for.


def sign_of_turning(grid: Grid, target: str | None) -> str | None:
    """Why the features seem to be in rows, if they do. `target` is a name that no column has."""
    if len(grid.columns) <= _FEWEST_SAMPLES or any(map(is_sparse, grid.columns)):
        return None
    labels = grid.columns[0]
    if target is not None:
        named = is_text(labels) and pc.any(pc.equal(pc.utf8_lower(labels), target.lower())).as_py()
        if named or any(row[0].lower() == target.lower() for row in (grid.header, *grid.above)):
            return f"{quoted(target)} names a row"
    count = len(grid.rows)
    ends = sorted({*range(min(count, _ENDS)), *range(max(0, count - _ENDS), count)})
    shown = np.unique(np.linspace(0, len(grid.columns) - 1, 200).astype(int))
    cells = (_texts(grid.columns[place].take(ends)).to_pylist() for place in shown)
    rows = [[cell.strip() for cell in row] for row in zip(*cells, strict=True)]
    numeric = [row for row in rows if _share_of_amounts(row[1:]) > 0.7]
    names = [row[0] for row in rows]
    if 2 * len(numeric) <= len(rows) or 2 * len(set(names)) <= len(names):
        return None
    for row in (grid.header, *grid.above, *rows):
        classes = Counter(cell for cell in row[1:] if not is_missing(cell))
        few = len(classes) > 1 and 3 * len(classes) <= classes.total() > 0.8 * len(row)
        # Over a column of times, a row of a few words holds units.
        labelled = row[0] and not re.match(r"(?i)!|units?\b", row[0]) and not all(map(is_amount, names))
        worded = labelled and not _share_of_amounts(row[1:])
        if few and (
            _TARGET.fullmatch(row[0]) or (worded and (row in rows or count > len(grid.columns) > 10))
        ):
            return f"the row {quoted(row[0])} holds classes"
    samples = [name for name in grid.header[1:] if _SAMPLE.match(name)]
    if 2 * len(samples) > len(grid.header) and _SAMPLE.match(grid.header[-1]):
        return f"its columns have names such as {quoted(samples[0])}"
    alike = _share_of_amounts([row[-1] for row in numeric]) > 0.7 and not _TARGET.fullmatch(grid.header[-1])
    if _FEATURE.fullmatch(grid.header[0].strip()) and alike:
        return f"its first column is {quoted(grid.header[0])}, and the rest are numbers"
    return None


def turned(grid: Grid, verbatim: bool) -> Grid:
    """Its first column gives the names. Rows of words, such as classes, become the last columns."""
    limits.check_shape(len(grid.columns), len(grid.rows) + 1, limits.WHOLE_CELLS)
    labels, *columns = (_texts(column) for column in grid.columns)
    shares = [_share_of_amounts(column[: 10 * _ENDS].to_pylist()) for column in columns]
    # A gene's symbol or description is no sample.
    samples = [
        p for p, share in enumerate(shares, 1) if share > 0.2 or 2 * np.count_nonzero(shares) <= len(shares)
    ]
    notes = [*grid.notes]
    if others := [grid.names[p] for p in sorted(set(range(1, len(grid.columns))) - set(samples))]:
        notes.append(f"Left out, as words about the features: {listed(others)}.")
    mark = grid.mark or "."
    keep_text = verbatim and grid.delimiter is not None
    found = zip(labels.to_pylist(), _rows([columns[p - 1] for p in samples], mark, keep_text), strict=True)
    named = [(name, cells, worded) for name, (cells, worded) in found]
    front: list[tuple[str, Any]] = []
    back: list[tuple[str, Any]] = []
    if any(first := [grid.header[p] for p in samples]):
        is_id = len(set(first)) == len(first) and not any(
            re.search(r"\d[.,]\d", name) and is_amount(name) for name in first
        )
        side = back if 2 * len(set(first)) <= len(first) else front
        side.append(("sample" if is_id else grid.header[0], pa.array(first)))
    for name, cells in _characteristics([[row[0], *(row[p] for p in samples)] for row in grid.above]):
        back.append((name, pa.array(cells, pa.string())))
    for name, cells, worded in named:
        (back if worded or _TARGET.fullmatch(name) else front).append((name, cells))
    notes.append(
        f"Turned: {counted(len(samples), 'column')} of the file are the rows, and keep their numbers."
    )
    header, arrays = zip(*front, *back, strict=True)
    return Grid(
        list(header),
        list(arrays),
        np.array(samples) + 1,
        notes,
        grid.delimiter,
        grid.encoding,
        sheet=grid.sheet,
        mark=grid.mark,
    )


def _texts(column: Any) -> Any:
    column = dense(column)
    if not (is_text(column) or pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        column = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())
    texts = column.cast(pa.string()).fill_null("")
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def _share_of_amounts(cells: Row) -> float:
    """Among the cells that are not missing; 1 if all are."""
    known = [cell.strip() for cell in cells if not is_missing(cell.strip())]
    return sum(map(is_amount, known)) / len(known) if known else 1.0


def _rows(columns: Sequence[Any], mark: str, keep_text: bool) -> Iterator[tuple[Any, bool]]:
    """Each row as an array, and whether it has words. Numbers are read many rows at a time, for speed."""
    width = len(columns)
    step = max(1, 2**20 // width)
    for start in range(0, len(columns[0]), step):
        cells = pa.concat_arrays([column[start : start + step] for column in columns])
        cells = cells.take(np.arange(len(cells)).reshape(width, -1).T.ravel())
        numeric = pc.match_substring_regex(cells, f"^{plain_number(mark)}$")
        plain = np.asarray(pc.or_(numeric, pc.is_in(cells, pa.array(MISSING)))).reshape(-1, width)
        numbers = cells if keep_text else plain_numbers(pc.if_else(numeric, cells, ""), mark, MISSING)
        for row, flags in enumerate(plain):
            yield (
                (numbers if flags.all() else cells)[row * width : (row + 1) * width],
                2 * flags.sum() < width,
            )


def _characteristics(above: Sequence[Row]) -> Iterator[tuple[str, list[str | None]]]:
    """What a series matrix of GEO says of each sample above its table, in cells such as "tissue: liver"."""
    found: dict[str, list[str | None]] = {}
    for label, *cells in above:
        for place, cell in enumerate(cells if label.startswith("!Sample_characteristics") else ()):
            name, colon, value = cell.partition(": ")
            if cell:
                column = found.setdefault(name if colon else "characteristics", [None] * len(cells))
                column[place] = value if colon else cell
    return iter(found.items())
