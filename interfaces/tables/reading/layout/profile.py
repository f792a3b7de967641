"""What the rows of a table look like, so that other rows can be told from them."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median_low

from ..cells import MISSING, MISSING_NUMBER
from ..dates import CLOCK, DATE

Row = Sequence[str]
COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])|!|//|%")
_AMOUNT = re.compile(rf"[-+\u2212]?[.,]?\d[\d.,]*(e[-+]?\d+)?|{DATE}|{CLOCK}", re.IGNORECASE)
_RULE = re.compile(r"[-=_+:|* ]+")
_MOST_COLUMNS = 200  # Half from each end.


def is_amount(cell: str) -> bool:
    """A number, a date or a time."""
    return bool(_AMOUNT.fullmatch(cell))


def is_rule(row: Row) -> bool:
    """A line drawn in text, as under the names of a Markdown table or of a query's result."""
    return bool(_RULE.fullmatch("".join(row))) and any(len(cell) > 2 for cell in row)


def is_missing(cell: str) -> bool:
    return cell in MISSING or cell.lower() in MISSING_NUMBER


class Profile:
    """Made from rows of trimmed cells, of which the later ones are mostly data."""

    def __init__(self, rows: Sequence[Row]):
        rows = [row for row in rows if any(row)]
        rows = [row for row in rows if not COMMENT.match(row[0])] or rows
        widths = Counter(map(len, reversed(rows)))
        self.width = max(widths, key=lambda width: widths[width] * min(width - 0.9, 4), default=0)
        rows = [row for row in rows if len(row) == self.width]
        # A preamble may be padded to the table's width, and be the longer of the two.
        counts = [len(row) - row.count("") for row in rows]
        fullest = max(counts[len(rows) // 2 :], default=0)
        rows = rows[next((p for p, count in enumerate(counts) if 2 * count > fullest), 0) :]
        later = rows[len(rows) // 3 :] if len(rows) < 15 else rows[5:]
        self.used = {place for place in range(self.width) if any(row[place] for row in later)}
        self.usual_count = median_low([self.count(row) for row in later] or [0])
        self.numeric: set[int] = set()
        self.full: set[int] = set()  # Columns without an empty cell.
        self._words: dict[int, Counter[str]] = {}
        self._closed: set[int] = set()  # Columns of a few words, where a new one is a surprise.
        self._copies = Counter(map(tuple, rows))
        used = sorted(self.used)
        for place in {*used[: _MOST_COLUMNS // 2], *used[-_MOST_COLUMNS // 2 :]}:
            cells = [row[place] for row in later]
            known = [cell for cell in cells if not is_missing(cell)]
            if all(cells):
                self.full.add(place)
            if 3 * sum(map(is_amount, known)) > 2 * len(known):
                self.numeric.add(place)
                continue
            self._words[place] = Counter(row[place] for row in rows)
            if 0 < 3 * len(set(known)) <= len(known):
                self._closed.add(place)

    def count(self, row: Row) -> int:
        """Of its cells in the columns that the table uses."""
        return sum(1 for place, cell in enumerate(row) if cell and place in self.used)

    def fits(self, row: Row) -> bool:
        """Whether it is as wide as the table, but for a row label."""
        return len(row) >= max(self.used, default=0) and not any(row[self.width :])

    def verdicts(self, row: Row) -> dict[int, bool]:
        """For each cell of which it can be told, whether it is like the others in its column."""
        verdicts, copies = {}, self._copies[tuple(row)]
        for place in (*self.numeric, *self._words):
            if place >= len(row) or is_missing(row[place]):
                continue
            if place in self.numeric:
                verdicts[place] = is_amount(row[place])
            elif (count := self._words[place][row[place]]) > copies or (count > 1 and not self.numeric):
                verdicts[place] = True
            elif place in self._closed:
                verdicts[place] = False
        return verdicts

    def is_data(self, row: Row) -> bool:
        verdicts = self.verdicts(row)
        return self.fits(row) and 2 * sum(verdicts.values()) > len(verdicts)

    def is_names(self, row: Row) -> bool:
        verdicts = self.verdicts(row)
        return not any(verdicts.values()) and not any(map(is_amount, row))
