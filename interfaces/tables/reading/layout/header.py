"""Which of a file's first rows hold the names of its columns, and where its data begin."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from .....selection.errors import InputError
from ....text import counted
from ..grid import named
from ..options import Expected, ReadOptions
from .profile import COMMENT, Profile, Row, is_amount, is_missing, is_rule

HEAD = 500  # So many rows are enough to tell.
_MOST_SUBHEADS = 4
_NO_NAMES = "No row holds names, so the columns are column_1, column_2... If one does, give it as --header."


@dataclass(frozen=True)
class Top:
    """All that comes before the data."""

    header: list[str]
    count: int  # Of rows.
    headings: Sequence[Row]  # The row of names as the file has it, and any rows between it and the data.
    above: Sequence[Row]  # The other rows that have a cell for each column.
    notes: list[str]
    titles: Collection[str] = ()  # The first cell of each row above the names.
    expected: Expected | None = None


def find_header(head: Sequence[Row], options: ReadOptions) -> Top:
    top, expected = _top(head, options), options.expected
    if expected and not options.header and not _has(top.header, expected):
        top = _expected_top(head, options, expected) or top
    return replace(top, expected=expected)


def _has(header: Row, expected: Expected) -> bool:
    places = named(header, expected.names)
    return any(header) and sum(bool(header[p]) or not expected.unnamed for p in places) >= len(expected.names)


def _expected_top(head: Sequence[Row], options: ReadOptions, expected: Expected) -> Top | None:
    """At the first row with the expected names or, where none are expected, at the first row of values."""
    for number, row in enumerate(head if options.header is None else (), 1):
        if _has(row, expected):
            return _top(head, replace(options, header=number))
    rows = [[cell.strip() for cell in row] for row in head]
    width = Profile(rows).width
    for place, row in enumerate(rows if expected.unnamed else ()):
        if len(row) == width and not COMMENT.match(row[0]):
            values = any(is_amount(cell) or cell in expected.labels for cell in row) or all(
                map(is_missing, row)
            )
            return Top([""] * width, place, (), (), []) if values or options.header == 0 else None
    return None


def _top(head: Sequence[Row], options: ReadOptions) -> Top:
    rows, given = [[] if is_rule(row) else [cell.strip() for cell in row] for row in head], options.header
    if not any(map(any, rows)):
        raise InputError("It is empty.")
    if given is not None and not 0 <= given <= len(rows):
        raise InputError(f"It has no row {given} to take the names from.")
    if given and not any(rows[given - 1]):
        raise InputError(f"Row {given} is empty, so it cannot hold the names. --header counts from 1.")
    body = Profile(rows[given or 0 :])
    place = given - 1 if given else _first_of_table(rows, body)
    if given is None and place and _may_name(rows[place - 1], body) and body.is_data(rows[place]):
        place -= 1
    elif given == 0 or (given is None and _is_data(rows[place], rows[place + 1 :], body)):
        return Top([""] * len(rows[place]), place, (), (), [_NO_NAMES] if given is None else [])
    header = list(head[place])
    # Under one name, later rows such as 12,5 are numbers, and not row labels with their values.
    if not (options.expected and len(header) == 1 and all(map(_are_digits, rows[place + 1 :]))):
        header = _aligned(header, rows[place + 1 :], body)
    lower = [] if options.transpose else _subheads(header, rows, place, body)
    if expected := options.expected:
        lower = [*takewhile(lambda p: _cannot_be_later_row(rows[p], body, expected), lower)]
    notes = []
    if before := sum(map(any, rows[:place])):
        notes.append(f"The names are in row {place + 1}, below {counted(before, 'row')} of other text.")
    above = [row for row in (*rows[:place], *(rows[p] for p in lower)) if len(row) == len(header)]
    skipped = lower
    if lower and _completes(header, rows[lower[0]], body):
        header, skipped = _joined(header, rows[lower[0]]), lower[1:]
        notes.append(f"The names are made from rows {place + 1} and {lower[0] + 1}.")
    if skipped:
        which = (
            f"Rows {skipped[0] + 1} to {skipped[-1] + 1} hold"
            if skipped[1:]
            else f"Row {skipped[0] + 1} holds"
        )
        notes.append(f"{which} no data but words under the names, such as units or questions. Left out.")
    end = max([place, *lower]) + 1
    end += end < len(head) and is_rule(head[end])
    titles = {next(filter(None, row)) for row in rows[:place] if any(row)}
    return Top(header, end, [rows[p] for p in (place, *lower)], above, notes, titles)


def _cannot_be_later_row(row: Row, body: Profile, expected: Expected) -> bool:
    """Of what looks like a row of units. One word among numbers may be a slip, unless the run had such a row too."""
    words = sum(not like for place, like in body.verdicts(row).items() if place in body.numeric)
    return expected.labels.isdisjoint(row) and (expected.subheads or words > 1)


def _are_digits(row: Row) -> bool:
    return all(re.fullmatch(r"-?[\d.]*", cell) for cell in row)


def _first_of_table(rows: Sequence[Row], body: Profile) -> int:
    """Titles, export details and headings over several columns are of another width, or leave cells empty, or have a
    row of better names below them."""
    remarks = next((p for p, row in enumerate(rows) if any(row) and not COMMENT.match(row[0])), 0)
    counts = [body.count(row) if p >= remarks - 1 and body.fits(row) else 0 for p, row in enumerate(rows)]
    most = max(counts)
    first = next((place for place, count in enumerate(counts) if 2 * count > most), None)
    if first is None:
        return next(place for place, row in enumerate(rows) if any(row))
    run = 0
    for place in range(first + 1, len(rows) - 1):
        row, best = rows[place], counts[first] + (not rows[first][0])  # Row labels need no name.
        if body.is_data(row):
            if (run := run + (counts[place] >= body.usual_count)) == 3:
                break
        elif counts[place] and row != rows[first] and body.is_names(row):
            apart = not counts[place - 1] or not _is_plain(rows[first], body)
            if counts[place] > best or (counts[place] >= counts[first] and apart and _is_plain(row, body)):
                first, run = place, 0
    upper = rows[first - 1] if first and counts[first - 1] > 1 else ()
    return (
        first - 1
        if upper and _completes(upper, rows[first], body) and _is_subhead(upper, rows[first], body)
        else first
    )


def _is_plain(row: Row, body: Profile) -> bool:
    """Whether a row has none of the signs of a comment, or of settings and their values."""
    cells = [cell for cell in row if cell]
    commented = row[0] != "#" and COMMENT.match(row[0])
    settings = any(map(is_amount, cells)) and not body.is_data(row)
    return not (commented or settings or cells[0].endswith((":", "=")))


def _may_name(row: Row, body: Profile) -> bool:
    """Of a row of another width, right above the data. To take it for a title could hide that cells are missing."""
    wide = _is_numpys(row, body) or (len(row) > max(2, body.width / 2) and not COMMENT.match(row[0]))
    return wide and all(row) and body.is_names(row)


def _is_numpys(row: Row, body: Profile) -> bool:
    """Between blanks, the # before the names is one cell more."""
    return len(row) == body.width + 1 and row[0] == "#"


def _aligned(header: list[str], below: Sequence[Row], body: Profile) -> list[str]:
    """NumPy writes its names as a comment, and R has none for its row labels."""
    if _is_numpys(header, body):
        return header[1:]
    if re.match(r"# (?!of )", header[0]) and not any(name.startswith("#") for name in header[1:]):
        header[0] = header[0][2:]
    if len(header) + 1 == body.width and body.width - 1 in body.used:
        labels = [row[0] for row in below if len(row) == body.width]
        # Pasted tables each count their rows from 1.
        if 4 * len(set(labels)) > len(labels) and not any(
            re.fullmatch(r"-?\d*[.,]\d\d+", text) for text in labels
        ):
            return ["", *header]
    return header


def _subheads(header: Row, rows: Sequence[Row], place: int, body: Profile) -> list[int]:
    """The places of the rows of units, questions and the like that follow the names."""
    following = [p for p in range(place + 1, len(rows)) if any(rows[p])][:-2]
    found: list[int] = []
    for lower in following[:_MOST_SUBHEADS]:
        if not body.fits(rows[lower]) or not _is_subhead(header, rows[lower], body, 1 if found else 3):
            break
        found.append(lower)
    return found


def _is_subhead(header: Row, row: Row, body: Profile, signs: int = 3) -> bool:
    """A word among numbers is three signs of it, and a new word among a few that recur is one."""
    # Under a question that spans columns, an option's name is also the value of those who chose it.
    blank = {p for p in body.used if 0 < p < len(header) and not header[p].strip()}
    spanned = blank | {place - 1 for place in blank}
    # A column that has no question may have its name again.
    again = {
        p
        for p, (name, cell) in enumerate(zip(header, row, strict=False))
        if name.strip() == cell and p not in body.numeric
    }
    verdicts = {p: like for p, like in body.verdicts(row).items() if p not in again}
    if sum(not like for place, like in verdicts.items() if place in body.numeric) > 1:
        verdicts = {p: like for p, like in verdicts.items() if row[p] != "1"}  # The unit of a pure number.
    alike = sum(like for p, like in verdicts.items() if p not in spanned or p in body.numeric)
    unlike = sum(3 if p in body.numeric else 1 for p, like in verdicts.items() if not like)
    if blank:
        unlike += 3 * sum(not cell for p, cell in enumerate(row) if p in body.full)
    return unlike >= signs and unlike >= 15 * alike


def _completes(upper: Row, lower: Row, body: Profile) -> bool:
    """Whether it takes both rows to name the columns."""
    pairs = [(a.strip(), b) for p, (a, b) in enumerate(zip(upper, lower, strict=False)) if p in body.used]
    return any(a and not b for a, b in pairs) and any(b and not a for a, b in pairs[1:])


def _joined(upper: Row, lower: Row) -> list[str]:
    names, heading = [], ""
    for place, (name, option) in enumerate(zip(upper, [*lower, *[""] * len(upper)], strict=False)):
        heading = name.strip() or heading
        spans = not name.strip() or (
            place + 1 < min(len(upper), len(lower)) and not upper[place + 1].strip() and lower[place + 1]
        )
        names.append(": ".join(filter(None, (heading, option))) if option and spans else name)
    return names


def _is_data(row: Row, below: Sequence[Row], body: Profile) -> bool:
    numeric = [like for place, like in body.verdicts(row).items() if place in body.numeric]
    if len(numeric) > 1 and not any(numeric):
        return False
    below = [other for other in below if other != row]
    counter = [str(number) for number in range(len(row) + 1)]
    named = [cell for cell in row if cell]
    if not named or named in (counter[: len(named)], counter[1 : len(named) + 1]):
        return False

    def like_data(place: int) -> bool:
        return is_amount(row[place]) or row[place] == "?" or recurs(place)

    def recurs(place: int) -> bool:
        return any(place < len(other) and other[place] == row[place] for other in below)

    places = [place for place, cell in enumerate(row) if cell]
    return all(map(like_data, places)) or (
        recurs(places[-1]) and 2 * sum(map(like_data, places)) > len(places)
    )
