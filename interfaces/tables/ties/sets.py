"""Whether the rows that share a label, such as one person's, are alike as those of an ordinary category are not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....selection.arrays import Floats, Ints
from ....selection.data.table import Table
from ....selection.randomness import stream
from .keys import FEWEST_VALUES, MANY_VALUES, Key, in_panel
from .scores import SURE, Scores, means, numbered, scores_of, serial

ALIKE = 0.2  # The least intraclass correlation that counts.
_FOLLOWING = 0.4  # The least serial correlation of sets that are no strangers to each other.
_MOST_SETS, _MOST_ROWS = 1_000, 10_000


@dataclass(frozen=True)
class Sets:
    key: Key
    count: int
    small: bool  # Whether there are more sets than a set has rows.
    fixed: bool  # Whether a set has one target.
    follow: bool  # Whether each is like the one before it, as years are and people are not.


def sets_by(key: Key, keys: Sequence[Key], table: Table, rows: Ints) -> Sets | None:
    """None if the column is an ordinary category, or a quantity.

    Either of those may say much of the target. But their rows differ in most other features, and a quantity's effect
    is much the same at the next value.
    """
    codes = numbered((key.values if key.positions is None else key.positions)[rows])
    rows, codes = rows[codes >= 0], codes[codes >= 0]
    sizes = np.bincount(codes)
    count, usual_size = len(sizes), np.median(sizes[codes])
    if count < FEWEST_VALUES or usual_size < 2:
        return None
    some = np.flatnonzero(codes % -(-count // _MOST_SETS) == 0)
    some = np.sort(stream(0, "sets").permutation(some)[:_MOST_ROWS])
    sets, scores = numbered(codes[some]), scores_of(table, rows[some]).without(key.name)
    if not FEWEST_VALUES <= sets.max() + 1 <= len(sets) - MANY_VALUES:
        return None
    features, ordered = scores.unexplained(), not key.nominal
    target = float(np.mean(intraclass(scores.target, sets)))
    others = float(np.median(intraclass(features, sets, ordered))) if features.shape[1] else 0.0
    own = table.target[rows[some]]
    one = np.empty(sets.max() + 1, own.dtype)
    one[sets] = own
    fixed = target > 0.9 and np.mean(one[sets] == own) > 0.95
    lone = fixed and 2 * usual_size <= count >= 2 * MANY_VALUES
    lone = lone and np.mean(intraclass(scores.target, sets, ordered)) > 0.5
    if not lone and min(target, others) < ALIKE and not (min(target, others) > 0 and in_panel(key, keys)):
        return None
    centres = means(features, sets)
    orders = (np.arange(len(centres)), np.argsort(np.unique(sets, return_index=True)[1]))
    follow = any(
        np.median(serial(centres[order])) > _FOLLOWING
        and np.median(intraclass(features, np.argsort(order)[sets], True)) > 0
        for order in (orders if others >= ALIKE else ())
    )
    if not (follow or lone) and others >= ALIKE and np.median(serial(centres)) > _FOLLOWING:
        return None  # The labels are steps of a quantity.
    return Sets(key, count, bool(usual_size <= count), bool(fixed), bool(follow))


def move_together(scores: Scores, moments: Ints) -> bool:
    """Whether a panel's rows share the ups and downs of each moment, and these last into the next."""
    features = scores.features
    if not features.shape[1] or not FEWEST_VALUES <= moments.max() + 1 <= len(moments) / 2:
        return False
    shared = (
        intraclass(scores.target, moments).any() and np.mean(intraclass(features, moments, True) > 0) >= 1 / 3
    )
    return bool(shared and np.median(serial(means(features, moments))) > ALIKE)


def intraclass(values: Floats, sets: Ints, ordered: bool = False) -> Floats:
    """Each column's intraclass correlation, or 0 where an analysis of variance leaves it in doubt.

    Sets in order are compared with the line through their two neighbours, which leaves out any smooth effect.
    The tenth that lie furthest from it do not count, and so nor does a threshold.
    """
    sizes, centres = np.bincount(sets), means(values, sets)
    count, spare = len(sizes), max(1, len(sets) - len(sizes))
    within = ((values - centres[sets]) ** 2).sum(axis=0) / spare + 1e-9
    size = len(sets) / count
    if ordered:
        shares = 1 / sizes[:-2] + 4 / sizes[1:-1] + 1 / sizes[2:]
        bends = np.sort(np.diff(centres, 2, axis=0) ** 2 / shares[:, None], axis=0)
        between = bends[: len(bends) - len(bends) // 10].mean(axis=0)
    else:
        between = sizes @ (centres - values.mean(axis=0)) ** 2 / (count - 1)
    ratio = between / within
    sure = np.log(ratio + 1e-9) > SURE / 2 * np.sqrt(2 / count + 2 / spare)
    return np.where(sure, (ratio - 1) / (ratio - 1 + size), 0)
