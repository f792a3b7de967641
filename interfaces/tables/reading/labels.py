"""Text that is neither a number nor a date: categories."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ....selection.arrays import Floats, Ints
from ...text import folded, quoted

_TRUTHS = ("true", "false", "yes", "no")
_FLOATED = re.compile(r"-?\d+\.0")  # A gap in a column of whole numbers makes pandas write them all so.


def as_written(texts: Sequence[str], codes: Ints, numbers: Floats) -> pd.Categorical:
    """Codes, each a category to the letter. If all are numbers, they are in the order of those."""
    if all(_FLOATED.fullmatch(text) for text in texts):
        texts = [text[:-2] for text in texts]
    order = sorted(range(len(texts)), key=lambda p: (numbers[p], texts[p]) if len(numbers) else texts[p])
    return pd.Categorical.from_codes(codes, texts).reorder_categories([texts[place] for place in order])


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
