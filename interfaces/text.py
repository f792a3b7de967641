"""Names, counts and durations inside one-line messages, and the names that users type."""

import difflib
import re
import unicodedata
from collections.abc import Sequence

from ..selection.errors import InputError

LEAK = "Likely leak:"
_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


def printable(text: str) -> str:
    """Text that stays on its line and cannot steer a terminal: control characters are spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def tidy(name: str) -> str:
    """A name without padding, colour codes or control characters, and with its accents composed."""
    return unicodedata.normalize(
        "NFC", _CONTROLS.sub(" ", _COLOURS.sub("", name.replace("\r\n", " "))).strip()
    )


def folded(label: str) -> str:
    """A label without the differences that slips of typing make."""
    return unicodedata.normalize("NFKC", tidy(label)).casefold().rstrip(".")


def quoted(value: object) -> str:
    text = printable(str(value))
    return f'"{text}"' if len(text) <= 50 else f'"{text[:47]}..."'


def listed(values: Sequence[object], last: str = "and", most: int = 6) -> str:
    shown = [quoted(value) for value in values[:most]]
    if len(values) > most:
        shown.append(f"{len(values) - most:,} more")
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


def cause_of(error: BaseException) -> str:
    """An error from a user's code, on one line."""
    text = printable(" ".join(str(error).split()))
    return f"{type(error).__name__}: {text if len(text) <= 300 else text[:297] + '...'}"


def find_name(typed: str, names: Sequence[str], kind: str = "column", hint: str = "") -> str:
    """The name that a user means, who may have typed it in another letter case."""
    if typed in names:
        return typed
    key = tidy(typed).casefold()
    alike = [name for name in names if tidy(name).casefold() == key]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise InputError(f"{quoted(typed)} could mean {listed(alike, 'or')}. Type one of them exactly.")
    folded = {name.casefold(): name for name in names}
    close = difflib.get_close_matches(key, folded, n=1)
    guess = f"Did you mean {quoted(folded[close[0]])}?" if close else f"There are {listed(names)}."
    raise InputError(f"There is no {kind} {quoted(typed)}. {guess}{hint}")


def leak_line(subject: str, target: str, how: str) -> str:
    advice = "Ignore any column that would not be known at the time of predicting."
    return f"{LEAK} {subject} {quoted(target)} {how}. {advice}"
