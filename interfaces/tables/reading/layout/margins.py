"""What lies among, under and beside a table's rows without being data."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .....selection.arrays import Ints
from .....selection.errors import InputError
from ....text import counted, quoted
from ...dataframes import label
from ..grid import Grid, filled, is_text
from ..options import ReadOptions
from .header import Top
from .profile import Profile, Row, is_amount, is_missing, is_rule
from .summaries import SUMMARY, TOTAL, sums_up

_MARKED = re.compile(r"[-*=#!/%<\[(©†`\x1a]|.*(: |:$| = )|(end|eof|notes?|sources?)\b", re.IGNORECASE)
_NOTE = re.compile(rf"{_MARKED.pattern}|(\S+ ){{3}}", re.IGNORECASE)
_TAIL = 300  # The rows, and the columns, that are looked at for notes.
_FIRST_COLUMNS = 40
_MOST_SUMMARIES = 8


class Sieve:
    """Picks the rows of data, from one piece of a table after another."""

    def __init__(self, top: Top):
        self._header, self._titles, self._expected = top.header, top.titles, top.expected
        self._headings = [_words(row) for row in top.headings if not all(map(is_amount, _words(row)))]
        self._earlier = False  # Whether the table began in an earlier piece.
        self._left_out: dict[str, list[tuple[int, str]]] = {}

    @property
    def notes(self) -> list[str]:
        notes = []
        for kind, rows in self._left_out.items():
            number, start = min(rows)
            more = f", with {counted(len(rows) - 1, 'more row')}" if rows[1:] else ""
            notes.append(f"Row {number}, which starts with {quoted(start)}, is left out as {kind}{more}.")
        return notes

    def kept(
        self,
        columns: Sequence[Any],
        rows: Ints,
        ragged: Mapping[int, Row],
        last: bool,
        void: Sequence[int] = (),
    ) -> Ints:
        """The places of the piece's data. `ragged` has, by place, the cells of rows that were cut or padded to fit.

        Among later rows, one of empty cells is data too. A `void` line has no cells.
        """
        keep = np.zeros(len(rows), dtype=bool)
        keep[list(ragged)] = True
        for column in columns:
            keep |= filled(column)
            if keep.all():
                break

        blank = ~keep

        def leave(place: int, cells: Row, kind: str) -> None:
            keep[place] = False
            self._left_out.setdefault(kind, []).append((int(rows[place]), next(filter(None, cells), "")))

        repeats = self._repeats(columns, rows, keep)
        for place, cells in repeats.items():
            leave(place, cells, "a repeat of the names")
        for place, cells in _comments(columns, ragged, keep).items():
            leave(place, cells, "a comment")
        # Each of several pasted tables may bring its own title, and its own notes.
        ends = [place for place in repeats if place - 1 not in repeats] + [len(rows)] * last
        for first, end in zip([0, *ends], ends, strict=False):
            start = max(first, end - _TAIL)
            tail = _cells([column[start:end] for column in columns[:_FIRST_COLUMNS]])
            tail = [cells if keep[place] else [] for place, cells in enumerate(tail, start)]
            uneven = {place - start for place in range(start, end) if place in ragged}
            above = None if self._earlier and not first else partial(_above, columns, keep, first, start)
            notes = _notes_under(tail, uneven, self._titles if end < len(rows) else (), above)
            if self._expected:
                notes = _beyond_doubt(notes, tail, uneven, self._expected.labels)
            for place in notes:
                leave(start + place, tail[place], "a note or a total")
        self._earlier = True
        for place, cells in ragged.items():
            if keep[place]:
                raise InputError(
                    f"Row {rows[place]}, which starts with {quoted(cells[0])}, has {counted(len(cells), 'cell')} and "
                    f"the table has {counted(named_width(self._header), 'column')}. Look there for a missing cell or "
                    "a stray separator. If the names are in another row, give it as --header."
                )
        if self._expected:
            keep |= _among(blank, keep)
            keep[list(void)] = False
        return np.flatnonzero(keep)

    def _repeats(self, columns: Sequence[Any], rows: Ints, keep: np.ndarray) -> dict[int, Row]:
        words = {"", *(word for heading in self._headings for word in heading)}
        numbers = pa.array(
            [None, *(float(w) for w in words if re.fullmatch(r"\d+(\.\d+)?", w))], pa.float64()
        )
        texts, places = pa.array(list(words)), np.flatnonzero(keep)
        for column in columns:
            if not len(places) or not self._headings:
                return {}
            cells = column.take(places)
            cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells)) if is_text(cells) else cells
            places = places[np.asarray(pc.is_in(cells, texts if is_text(cells) else numbers))]
        repeats = {}
        for place, cells in zip(places.tolist(), _cells([c.take(places) for c in columns]), strict=True):
            if (found := _words(cells)) in self._headings:
                repeats[place] = cells
            elif sorted(found) == sorted(self._headings[0]) and len(found) > 2:
                raise InputError(
                    f"Row {rows[place]} has the names again, in another order. Give the rows below it the columns "
                    "of those above."
                )
        return repeats


def named_width(header: Row) -> int:
    return max((place + 1 for place, name in enumerate(header) if name.strip()), default=len(header))


def trim_columns(grid: Grid, options: ReadOptions) -> None:
    """Remove the columns with neither a name nor a value, and the notes that stand to the right of the table."""
    if options.expected and not any(grid.header):  # Later rows are then matched by the places of their cells.
        return
    used: list[int] = []
    named, apart = named_width(grid.header), False
    for place, (name, column) in enumerate(zip(grid.header, grid.columns, strict=True)):
        if name.strip() and not (apart and is_text(column)):
            used.append(place)
            continue
        count = int(filled(column).sum())
        if not count and not name.strip():
            apart = bool(used)
        elif (apart or place >= named) and 10 * count < len(grid.rows):
            start = name.strip() or column[int(filled(column).argmax())].as_py()
            grid.notes.append(
                f"Column {place + 1}, with {quoted(start)}, is left out as a note beside the table."
            )
        else:
            used.append(place)
            apart = False
    grid.in_file = np.isin(np.arange(len(grid.header)), used).tolist()
    grid.header, grid.columns = [grid.header[p] for p in used], [grid.columns[p] for p in used]
    grid.native = grid.native and [grid.native[p] for p in used]
    grid.above = [[row[p] for p in used] for row in grid.above]


def _words(row: Row) -> list[str]:
    return [cell.lower() for cell in row if cell]


def _cells(columns: Sequence[Any]) -> list[Row]:
    texts = (
        ["" if cell is None else label(cell).strip() for cell in column.to_pylist()] for column in columns
    )
    return list(zip(*texts, strict=True))


def _comments(columns: Sequence[Any], ragged: Mapping[int, Row], keep: np.ndarray) -> dict[int, Row]:
    """Rows that start with # or draw a line, and lack the cells of a row of data."""
    found = {
        place: cells
        for place, cells in ragged.items()
        if re.match(r"#(?!\w)|```", cells[0]) or is_rule(cells)
    }
    if is_text(columns[0]) and len(columns) > 1:
        places = np.flatnonzero(np.asarray(pc.match_substring_regex(columns[0], "^(# |----|====)")))
        for column in columns[1:] if len(places) else ():
            places = places[~filled(column.take(places))]
        found |= {place: [columns[0][place].as_py()] for place in places.tolist()}
    return {place: cells for place, cells in found.items() if keep[place]}


def _among(blank: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The blank rows but those that only part the table from a row that is no data, such as a note."""
    others = np.flatnonzero(~blank)
    return blank & np.append(kept[others], True)[np.searchsorted(others, np.arange(len(blank)))]


def _beyond_doubt(
    notes: list[int], tail: Sequence[Row], ragged: set[int], labels: Collection[str]
) -> list[int]:
    """Among later rows, a thin one with an odd value is to be expected. So notes begin at a row of another width, or
    at one that is worded as a note or a total, and no row with a known category is among them."""
    first = {place: next(filter(None, tail[place])) for place in notes}
    known = [place for place in notes if first[place] in labels and place not in ragged]
    for count, place in enumerate(notes):
        worded = SUMMARY.fullmatch(first[place]) or (
            " " in first[place] and (_MARKED.match(first[place]) or not any(tail[place - 1]))
        )
        if place > max(known, default=-1) and (place in ragged or worded):
            return notes[count:]
    return []


def _above(columns: Sequence[Any], keep: np.ndarray, first: int, start: int, place: int) -> list[Any]:
    places = first + np.flatnonzero(keep[first : start + place])
    return [column.take(places) for column in columns[:_FIRST_COLUMNS]]


def _notes_under(
    tail: Sequence[Row], ragged: set[int], titles: Collection[str], above: Callable[[int], list[Any]] | None
) -> list[int]:
    """Which of a table's last rows are notes and totals. A row of data that was cut short is neither.

    `above` gives all the table's rows before one of these, if they are at hand.
    """
    places = [place for place, row in enumerate(tail) if any(row)]
    firsts = {place: next((p, cell) for p, cell in enumerate(tail[place]) if cell) for place in places}
    if len(places) < 2:
        return []
    body = Profile([tail[place] for place in places if place not in ragged])

    def thin(place: int) -> bool:
        return place in ragged or 2 * body.count(tail[place]) <= max(2, body.usual_count)

    def is_summary(place: int) -> bool:
        """Of a row that is named like one. Any such row under a summary is one too."""
        named = [*takewhile(lambda p: SUMMARY.fullmatch(firsts[p][1]), places[places.index(place) :: -1])][
            ::-1
        ]
        for count, own in enumerate(named[:_MOST_SUMMARIES], 1):
            column, name = firsts[own]
            if column in body.numeric or column not in body.used or own in ragged:
                return True
            gap = any(all(tail[p][c] for p in places if p < named[0]) for c in body.used if not tail[own][c])
            if TOTAL.fullmatch(name) and (gap or parted(own) or not above):
                return True
            if above and any(sums_up(name, tail[own], above(top)) for top in named[:count]):
                return True
        return False

    def is_note(place: int) -> bool:
        (column, cell), verdicts = firsts[place], body.verdicts(tail[place])
        others = [tail[p][column] for p in places if p != place and tail[p][column]]
        worded = sum(bool(_NOTE.match(other)) and not is_amount(other) for other in others)
        if is_amount(cell) or (is_missing(cell) and cell.strip("-=")) or cell in others:
            return False
        alien = column in body.numeric or column not in body.used or set(verdicts.values()) == {False}
        if cell in titles or (SUMMARY.fullmatch(cell) and is_summary(place)):
            return True
        if _NOTE.match(cell) and 2 * worded < len(others):
            return thin(place) or (len(verdicts) > 1 and not any(verdicts.values()))
        if not thin(place):
            return False
        # A cell such as <5 or $12 may be all that is left of a row of data.
        return parted(place) or (alien and not re.fullmatch(r"\W*\d\S*", cell))

    def parted(place: int) -> bool:
        return not any(tail[place - 1])

    def are_notes(block: Sequence[int]) -> bool:
        """Of rows under an empty one, which may be a legend or a second, smaller table."""
        odd = [not all(body.verdicts(tail[place]).values()) for place in block]
        opens = is_note(block[0]) or (odd[0] and not body.is_data(tail[block[0]]))
        return opens and all(is_odd or thin(place) for place, is_odd in zip(block, odd, strict=True))

    start = len(places)
    while start > 1:
        block = next((first for first in range(start - 1, start // 2, -1) if parted(places[first])), None)
        if block and are_notes(places[block:start]):
            start = block
        elif is_note(places[start - 1]):
            start -= 1
        else:
            break
    return places[start:]
