"""Features as one bit a row, so that millions of sets of them can be tried by XOR and a count of ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import extending

from ...arrays import Floats, Ints, Masks, kernel
from ...data.table import Table

WORD = 64  # Rows.
MOST_LEVELS = 3  # Of a feature, that get a bit. A number with no more values, as a genotype has, is nominal.
_LEAST_SHARE = 0.1  # Of the rows, on each side of a bit. With fewer, a set's smallest cell would be empty.
_STEPS = 2**12  # Of the largest weight of a word.
_BLOCK_CELLS = 2**18
_intrinsic: Any = extending.intrinsic


@dataclass(frozen=True)
class Bits:
    values: Masks  # Bits x rows, in order of owner.
    owner: Ints  # The feature behind each.
    place: Ints  # Among its feature's bits. That of the commonest value is 0.

    def only(self, some: Ints | Masks) -> "Bits":
        return Bits(self.values[some], self.owner[some], self.place[some])


def bits_of(table: Table, rows: Ints) -> Bits:
    """A number is cut at its median. Each of a nominal feature's commonest values stands against the rest."""
    columns, step = table.filled(_LEAST_SHARE), max(1, _BLOCK_CELLS // len(rows))
    parts = [(np.zeros((0, len(rows)), bool), columns[:0], columns[:0])]
    for block in (columns[start : start + step] for start in range(0, len(columns), step)):
        values, owner, place = _cut(table.take(rows, block, "F").values.T, table.arity[block] > 0)
        parts.append((values, block[owner], place))
    return Bits(*map(np.concatenate, zip(*parts, strict=True)))


def _cut(columns: Floats, nominal: Masks) -> tuple[Masks, Ints, Ints]:
    """`columns` is features x rows. A missing number is above the median, and a missing level is one more level."""
    rows, gaps = columns.shape[1], np.isnan(columns)
    columns[gaps] = np.inf
    ordered, starts = np.sort(columns, axis=1), np.ones(columns.shape, bool)
    starts[:, 1:] = ordered[:, 1:] > ordered[:, :-1]
    distinct, known = starts.sum(axis=1), rows - gaps.sum(axis=1)
    few = nominal | (distinct <= MOST_LEVELS + (known < rows))

    numbers, levelled = np.flatnonzero(~few), np.flatnonzero(few)
    values, median = columns[numbers], ordered[numbers, known[numbers] // 2 - 1][:, None]
    above, reached = values > median, values >= median
    halves = np.where((above.sum(axis=1) + reached.sum(axis=1) >= rows)[:, None], above, reached)

    runs = np.flatnonzero(starts[levelled])
    runs = runs[np.lexsort((-np.diff(runs, append=len(levelled) * rows), runs // rows))]
    owner = levelled[runs // rows]
    place = np.arange(len(runs)) - np.searchsorted(owner, owner)
    # Of two values, the second would only repeat the first.
    kept = place < np.where(distinct[owner] > 2, MOST_LEVELS, 1)
    levels = columns[owner[kept]] == ordered[owner[kept], runs[kept] % rows][:, None]

    bits, owner = np.vstack([halves, levels]), np.concatenate([numbers, owner[kept]])
    order = np.argsort(owner, kind="stable")
    order = order[np.abs(bits.sum(axis=1)[order] - rows / 2) <= (0.5 - _LEAST_SHARE) * rows]
    return bits[order], owner[order], np.concatenate([np.zeros_like(numbers), place[kept]])[order]


def screen(bits: Bits, target: Floats, size: int, most_rows: int) -> tuple[Floats, Ints]:
    """For each bit, the set of `size` whose parity goes most with the target, and roughly its chi-squared.

    Rows are put in order of the target, so that those of a word can share one weight: their mean. Of too many rows,
    those at both ends are kept.
    """
    order = np.argsort(target, kind="stable")
    if len(order) > most_rows:
        order = np.concatenate([order[: most_rows // 2], order[-most_rows // 2 :]])
    centred = target[order] - target[order].mean()
    # Rows above the mean begin a new word, so that no word holds two classes.
    below, slots = np.count_nonzero(centred < 0), np.arange(len(order))
    slots[below:] += -below % WORD
    counts = np.bincount(slots // WORD)
    means = np.bincount(slots // WORD, centred) / counts
    weights = np.rint(means * (_STEPS / max(np.abs(means).max(), 1e-300))).astype(np.int32)
    rows, used = np.zeros(len(counts) * WORD, np.int64), np.zeros(len(counts) * WORD, bool)
    rows[slots], used[slots] = order, True
    words = (np.packbits(bits.values.take(rows, axis=1), axis=1) & np.packbits(used)).view(np.uint64)

    best, sets = np.zeros(len(words), np.int64), np.zeros((len(words), size), np.int64)
    following = np.searchsorted(bits.owner, bits.owner, side="right")
    scratch = np.zeros(size, np.int64), np.zeros((size, len(counts)), np.uint64)
    _best_sets(words, weights, int((weights * counts).sum()), following, *scratch, best, sets)
    return best.astype(float) ** 2 / max((weights * counts * weights).sum(), 1), sets


@_intrinsic
def _ones(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@kernel
def _best_sets(
    words: Ints, weights: Ints, total: int, following: Ints, held: Ints, parity: Ints, best: Ints, sets: Ints
) -> None:
    """Give each bit its set with the largest |weight of the odd rows - weight of the even rows|.

    `words` is bits x words, `total` the weight of all rows, and `following` the first bit of the next feature. The
    scratch `held` counts through the sets in order, and parity[d] is the XOR of its first d bits.
    """
    last, depth = len(held) - 1, 0
    while depth >= 0:
        if depth == last:
            top = partner = 0
            for b in range(held[last], len(words)):
                odd = 0
                for w in range(len(weights)):
                    odd += weights[w] * np.int32(_ones(parity[last, w] ^ words[np.uint64(b), w]))
                contrast = abs(2 * odd - total)
                if contrast > top:
                    top, partner = contrast, b
                if contrast > best[b]:
                    best[b], held[last] = contrast, b
                    for d in range(len(held)):
                        sets[b, d] = held[d]
            held[last] = partner
            for member in range(last):
                if top > best[held[member]]:
                    best[held[member]] = top
                    for d in range(len(held)):
                        sets[held[member], d] = held[d]
        elif held[depth] < len(words) - (last - depth):
            for w in range(len(weights)):
                parity[depth + 1, w] = parity[depth, w] ^ words[held[depth], w]
            held[depth + 1] = following[held[depth]]
            depth += 1
            continue
        depth -= 1
        held[max(depth, 0)] += 1
