"""Which of a file's first rows holds the names of its columns."""

import re
from collections.abc import Sequence

from ....selection.errors import InputError
from ...text import counted

HEAD = 60  # So many rows are enough to tell.
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_NO_NAMES = "No row holds names, so the columns are column_1, column_2... If one does, give it as --header."

Rows = Sequence[Sequence[str]]


def find_header(head: Rows, given: int | None) -> tuple[list[str], int, list[str]]:
    """The names, the number of rows that come before the data, and notes."""
    rows = [[cell.strip() for cell in row] for row in head]
    if not any(map(any, rows)):
        raise InputError("It is empty.")
    if given is not None and not 0 <= given <= len(rows):
        raise InputError(f"It has no row {given} to take the names from.")
    place = given - 1 if given else _first_of_table(rows)
    if given == 0 or (given is None and _is_data(rows[place], rows[place + 1 :])):
        return [""] * len(rows[place]), place, [_NO_NAMES] if given is None else []
    above = sum(map(any, rows[:place]))
    notes = (
        [f"The names are in row {place + 1}, below {counted(above, 'row')} of other text."] if above else []
    )
    return list(head[place]), place + 1, notes


def _first_of_table(rows: Rows) -> int:
    """Titles, export details and headings over several columns leave cells empty, or a row below them."""
    filled = [sum(map(bool, row)) for row in rows]
    first = next(place for place, count in enumerate(filled) if 2 * count > max(filled))
    if filled[first] == len(rows[first]) - 1 == max(filled) - 1 and not rows[first][0]:
        return first  # Only the row labels have no name, as pandas and R write them.
    for place in range(first + 1, min(len(rows) - 1, first + 20)):
        fuller = filled[place] > filled[first]
        if fuller or (filled[place] == filled[first] and not filled[place - 1]):
            below = rows[place + 1 :]
            like_data = (_NUMBER.fullmatch(c) or _recurs(c, p, below) for p, c in enumerate(rows[place]) if c)
            if any(like_data):
                break
            first = place
    return first


def _is_data(row: Sequence[str], below: Rows) -> bool:
    below = [other for other in below if other != row]
    counter = [str(number) for number in range(len(row) + 1)]
    named = [cell for cell in row if cell]
    if not named or named in (counter[: len(named)], counter[1 : len(named) + 1]):
        return False
    last = max(place for place, cell in enumerate(row) if cell)
    like_data = [
        bool(_NUMBER.fullmatch(c)) or c == "?" or _recurs(c, p, below) for p, c in enumerate(row) if c
    ]
    return all(like_data) or (_recurs(row[last], last, below) and 2 * sum(like_data) > len(like_data))


def _recurs(cell: str, place: int, rows: Rows) -> bool:
    return any(place < len(row) and row[place] == cell for row in rows)
