"""What a user can say about a file, where looking at it is not enough."""

from dataclasses import dataclass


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
