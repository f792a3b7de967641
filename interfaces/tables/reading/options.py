"""What a user can say about a file, where looking at it is not enough."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Expected:
    """What a run knows of a file of later rows. These may be too few to show what is data and what is not."""

    names: frozenset[str]  # Of the columns that it must have, tidy and casefolded.
    labels: frozenset[str]  # Categories. A row that starts with one is data.
    unnamed: bool  # Whether the run's own file had no row of names.
    subheads: bool  # Whether it had rows of units or questions under them.


@dataclass(frozen=True)
class ReadOptions:
    """None means "work it out from the file"."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: int | None = None  # The row with the names, from 1; 0 if there is none.
    sheet: str | None = None
    missing: tuple[str, ...] = ()  # Spellings besides the usual ones.
    nominal: tuple[str, ...] = ()  # Columns whose numbers are codes.
    transpose: bool | None = None  # Whether features are in rows. If None, a file that seems so is refused.
    # Whether `nominal` columns are first read as any other is, so that 007 is the code 7. Runs of 0.2.0 did that.
    by_value: bool = False
    expected: Expected | None = None
