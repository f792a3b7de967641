"""How a table was written, as far as its values no longer show. A run stores this, for the rows that come later."""

from typing import Literal

import msgspec

DateOrder = Literal["dmy", "mdy", "ymd"]


class Form(msgspec.Struct, frozen=True, omit_defaults=True):
    """Of one column."""

    kind: Literal["number", "date", "duration", "nominal"] = "number"
    mark: str | None = None  # Its decimal mark, if it showed one.
    unit: str = ""
    order: DateOrder | None = None  # Of a date's fields, if they do not show it themselves.
    first_year: int | None = None  # Of the hundred that years of two digits stand for.
    pattern: str | None = None  # Of its dates, as an ARFF file declares it.
    numbered: bool = False  # Whether its categories were numbers, which have a value and no spelling.
    labels: dict[str, str] = {}  # The value label of each code.


class Layout(msgspec.Struct, frozen=True, omit_defaults=True):
    """Of a file. For another file, it is only the first guess."""

    delimiter: str | None = None
    encoding: str | None = None  # These three are the user's. What was worked out is worked out again.
    header: int | None = None
    sheet: str | None = None
    transpose: bool = False
    subheads: bool = False  # Whether rows of units or questions follow the names.
    # If no row has names: the name that each of the file's columns was given, or none if it was left out.
    unnamed: tuple[str, ...] = ()


class Conventions(msgspec.Struct, frozen=True, omit_defaults=True):
    """Of a whole table. They hold none of its cells."""

    forms: dict[str, Form] = {}  # By name, for the columns that have anything of note.
    mark: str | None = None  # The decimal mark of the others.
    missing: tuple[str, ...] = ()  # Spellings besides the usual ones.
    layout: Layout = Layout()
