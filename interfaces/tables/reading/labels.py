"""Text that is not a number: categories and dates."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ....selection.arrays import Ints
from ....selection.quiet import quietly
from ...text import folded, quoted

_TRUTHS = ("true", "false", "yes", "no")
_DATE = re.compile(
    r"\d{1,4}[-/. ]+(\d{1,2}|[A-Za-z]{3,9})[-/., ]+\d{2,4}\b|\d{4}-\d\d-\d\dT|[A-Za-z]{3,9} \d\d?, \d{4}"
)


def categories(name: str, texts: Sequence[str], codes: Ints, notes: list[str]) -> pd.Categorical:
    """`codes` index `texts`, with -1 for a missing cell. A rare slip in a label is mended, and noted."""
    labels = [unicodedata.normalize("NFC", text) for text in texts]
    counts = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
    spellings: dict[str, list[int]] = defaultdict(list)
    for place in np.argsort(-counts, kind="stable") if 2 * len(texts) <= len(codes) else ():
        spellings[folded(labels[place])].append(place)
    remarks = []
    for key, (usual, *others) in spellings.items():
        for other in (other for other in others if labels[other] != labels[usual]):
            pair = quoted(labels[other]), quoted(labels[usual])
            # Case may carry meaning, as in the genotypes AA, Aa and aa.
            if key in _TRUTHS or (len(key) > 2 and 5 * counts[other] <= counts[usual]):
                labels[other] = labels[usual]
                remarks.append(f"{pair[0]} is read as {pair[1]}")
            else:
                remarks.append(f"{pair[0]} and {pair[1]} are kept apart")
    if remarks:
        notes.append(f"In {quoted(name)}, {', '.join(remarks[:3])}{'...' if remarks[3:] else '.'}")
    merged, found = pd.factorize(np.array(labels, dtype=object), sort=True)
    return pd.Categorical.from_codes(np.append(merged, -1)[codes], found)


def dates(name: str, texts: Sequence[str], notes: list[str]) -> pd.DatetimeIndex | None:
    """The texts as dates in UTC, if that is what they all are, beyond doubt."""
    if not texts or not _DATE.match(texts[0]):
        return None
    if re.match(r"\d{4}-", texts[0]):
        formats = {"ISO8601"}
    else:
        orders = (False,) if texts[0][:4].isdigit() else (False, True)
        with quietly():
            formats = {guess_datetime_format(texts[0], dayfirst=first) for first in orders} - {None}
    tried = (pd.to_datetime(list(texts), format=form, errors="coerce", utc=True) for form in sorted(formats))
    whole = [parsed.tz_localize(None) for parsed in tried if not parsed.hasnans]
    if whole and whole[0].equals(whole[-1]):
        return whole[0]
    why = "may put the day or the month first" if whole else "are not all dates of one form"
    notes.append(f"The values of {quoted(name)} {why}, so they are read as text. Write dates as 2024-01-31.")
    return None
