"""What the page may ask for, and the command lines that say the same.

A field is an option of the command, and its text goes to the command's own parser. Options that name a path or a
module have no field, so the page cannot give them.
"""

from collections.abc import Iterator
from typing import Annotated, Literal

import msgspec

Word = Annotated[str, msgspec.Meta(pattern=r"^[\w-]*$")]  # With no colon, it is no module:factory.
_FEW = msgspec.Meta(max_length=10_000)  # The parser's time grows with the square of their number.
Names = Annotated[tuple[str, ...], _FEW]
Format = Literal["csv", "xlsx", "tsv", "parquet", "arff"]


class _Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    def arguments(self) -> Iterator[str]:
        for field, value in msgspec.structs.asdict(self).items():
            option = f"--{field.replace('_', '-')}"
            match value:
                case True:
                    yield option
                case False:
                    yield f"--no-{option[2:]}"
                case dict():
                    yield from (word for pair in value.items() for word in _given(option, "=".join(pair)))
                case tuple():
                    yield from (word for text in value for word in _given(option, text))
                case str() if value:
                    yield from _given(option, value)


class Choices(_Options, frozen=True):
    """For `skerry run`."""

    sheet: str = ""
    header: str = ""
    delimiter: str = ""
    encoding: str = ""
    decimal: str = ""
    transpose: bool | None = None
    missing: Names = ()
    target: str = ""
    task: str = ""
    event: str = ""
    exposure: str = ""
    nominal: Names = ()
    ignore: Names = ()
    restore: Names = ()
    keep: Names = ()
    groups: str = ""
    time_column: str = ""
    time_order: bool | None = None
    independent_rows: bool | None = None
    weight: str = ""
    trust_extremes: bool | None = None
    metric: Word = ""
    max_features: str = ""
    cost: Annotated[dict[str, str], _FEW] = {}
    max_cost: str = ""
    learner: Word = ""
    outer: str = ""
    evaluations: str = ""
    time_limit: str = ""
    seed: str = ""


class Use(_Options, frozen=True):
    """For `skerry apply`, `predict`, `export` and `test`."""

    point: str = ""
    also: Names = ()
    sheet: str = ""
    header: str = ""


def _given(option: str, text: str) -> list[str]:
    return [f"{option}={text}"] if text.startswith("-") else [option, text]


def as_argument(name: str) -> str:
    """A file in the working folder, which the parser cannot take for an option."""
    return f"./{name}" if name.startswith("-") else name
