"""Numbers as people type them into a field, made plain for the command's parser. This runs in a worker's process."""

import math
import re
from itertools import pairwise

import pyarrow as pa

from ...selection.errors import InputError
from ..tables.reading.numbers import readings
from ..text import quoted

# Each option's field, and whether its number is whole.
_FIELDS = {
    "--header": ("The row with the names", True),
    "--max-features": ("The most features", True),
    "--max-cost": ("The most cost", False),
    "--outer": ("The test rounds", True),
    "--evaluations": ("The subsets to try", True),
    "--time-limit": ("The seconds to aim for", False),
    "--seed": ("The random seed", True),
}


def with_plain_numbers(arguments: list[str]) -> list[str]:
    """A value that begins with a hyphen is joined to its option, so a word that looks like an option is one."""
    plain = []
    for before, word in pairwise(["", *arguments]):
        option, equals, text = word.partition("=")
        if before in _FIELDS:
            plain.append(_plain(word, *_FIELDS[before]))
        else:
            plain.append(
                f"{option}={_plain(text, *_FIELDS[option])}" if equals and option in _FIELDS else word
            )
    return plain


def _plain(text: str, field: str, whole: bool) -> str:
    """As with a cost, a point is the decimal mark if either can be. But 1.000 features are a thousand."""
    if re.fullmatch(r"\s*[0-9]+\s*", text):
        return text.strip()
    read = readings(pa.array([text.strip()]))
    numbers = [n for n in map(float, (read.point[0], read.comma[0])) if math.isfinite(n)]
    if whole and (counts := [n for n in numbers if n.is_integer()]):
        return str(int(max(counts, key=abs)))
    if numbers and not whole:
        return repr(numbers[0]).removesuffix(".0")
    raise InputError(f"{field} must be a {'whole ' * whole}number, not {quoted(text)}.")
