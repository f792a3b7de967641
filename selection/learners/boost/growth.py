"""The kernels that grow and apply boosted trees.

A *pair* is a gradient and its curvature, side by side in float32, so that one addition puts a row in a bin.
A histogram has the subset's features in groups of SINGLES: group, then coarse bin, then feature, then pair. Each
lane of the search for a split is thus a feature.
A tree is a list of splits (leaf, feature, byte). Split s sends that leaf's rows with a higher byte to leaf s + 1.
"""

import numpy as np

from ...arrays import Floats, Ints, kernel
from ...numerics.vectors import (
    SINGLES,
    evens,
    exp,
    fill,
    load,
    load_pair,
    odds,
    store,
    where_less,
    zip_high,
    zip_low,
)
from .binning import COARSE, FINE

LINE = 2 * SINGLES  # One bin of one group.
# What is known of each leaf while its tree grows: its sums, its best split's gain, feature and coarse bin, and
# its sums over all rows, drawn for the tree or not.
SLOPE, CURVE, GAIN, FEATURE, BIN, ALL_SLOPE, ALL_CURVE = range(7)
START, END, HISTOGRAM = range(3)
PATIENCE = 4  # Rounds in a row that may find no split, for each output.
TRUST = 0.3  # How far a split's gain on the rows that chose it counts towards importance.
LONGEST_STEP = 4.0  # In log odds, or in standard deviations of the target.
_ZERO, _ONE = np.float32(0), np.float32(1)
_1, _2, _3, _4 = (np.uint64(n) for n in range(1, 5))


@kernel
def lay_out(
    codes: Ints, starts: Ints, usual: Ints, bases: Ints, lookup: Ints, cells: Ints, ends: Ints
) -> None:
    """List each row's cells of a histogram, end to end, but for the usual bins. `ends` gets 0 and each row's end."""
    for f in range(len(codes)):
        for coarse in range(COARSE):
            cell = bases[f // SINGLES] + coarse * LINE + f % SINGLES * 2
            for byte in range(starts[f, coarse], starts[f, coarse + 1]):
                lookup[f, byte] = -1 if coarse == usual[f] else cell
    count = ends[0] = 0
    for r in range(codes.shape[1]):
        for f in range(len(codes)):
            cells[count] = cell = lookup[f, codes[f, r]]
            count += cell >= 0
        ends[r + 1] = count


@kernel
def _gradients(raw: Floats, truth: Floats, weights: Floats, regression: bool, pairs: Floats) -> None:
    """`raw` and `truth` are outputs x padded rows, and `pairs` has a pair for each. A lone logit is against 0."""
    outputs, width = raw.shape
    zero, one = fill(_ZERO), fill(_ONE)
    for r in range(0, width, SINGLES):
        top = zero if outputs == 1 else load(raw, r)
        for c in range(outputs):
            own = load(raw, c * width + r)
            top = where_less(top, own, own, top)
        total = exp(zero - top) if outputs == 1 else zero
        for c in range(outputs):
            odds_ = exp(load(raw, c * width + r) - top)
            store(pairs, 2 * (c * width + r), odds_)
            total = total + odds_
        for c in range(outputs):
            at = c * width + r
            share = load(raw, at) if regression else load(pairs, 2 * at) / total
            slope, curve = load(truth, at) - share, one if regression else share * (one - share)
            slope, curve = slope * load(weights, r), curve * load(weights, r)
            store(pairs, 2 * at, zip_low(slope, curve))
            store(pairs, 2 * at + SINGLES, zip_high(slope, curve))


@kernel
def _count(
    rows: Ints, start: int, end: int, pairs: Floats, cells: Ints, ends: Ints, bases: Ints, usual: Ints,
    histogram: Floats, scratch: Floats,
) -> None:  # fmt: skip
    """The histogram of some rows. Their summed pair is left at the start of `scratch`."""
    zero = fill(_ZERO)
    for at in range(0, bases[-1], SINGLES):
        store(histogram, at, zero)
    store(scratch, 0, zero)
    total = load_pair(scratch, 0)
    for place in range(np.uint64(start), np.uint64(end)):
        row = np.uint64(rows[place])
        pair, k, last = load_pair(pairs, _2 * row), np.uint64(ends[row]), np.uint64(ends[row + _1])
        total = total + pair
        while k + _4 <= last:
            a, b, c, d = cells[k], cells[k + _1], cells[k + _2], cells[k + _3]
            store(histogram, a, load_pair(histogram, a) + pair)
            store(histogram, b, load_pair(histogram, b) + pair)
            store(histogram, c, load_pair(histogram, c) + pair)
            store(histogram, d, load_pair(histogram, d) + pair)
            k += _4
        while k < last:
            store(histogram, cells[k], load_pair(histogram, cells[k]) + pair)
            k += _1
    for group in range(len(bases) - 1):
        low = high = zero
        for at in range(bases[group], bases[group + 1], LINE):
            low, high = low + load(histogram, at), high + load(histogram, at + SINGLES)
        store(scratch, 0, low)
        store(scratch, SINGLES, high)
        for lane in range(min(SINGLES, len(usual) - group * SINGLES)):
            coarse = usual[np.uint64(group * SINGLES + lane)]
            if coarse >= 0:
                store(
                    histogram, bases[group] + coarse * LINE + 2 * lane, total - load_pair(scratch, 2 * lane)
                )
    store(scratch, 0, total)


@kernel
def _best_split(
    histogram: Floats,
    bases: Ints,
    favour: Floats,
    ridge: float,
    lightest: float,
    scratch: Floats,
    leaf: Floats,
) -> None:
    """Of equal gains, that of the first feature and the first bin."""
    zero, one, penalty, least = (
        fill(_ZERO),
        fill(_ONE),
        fill(np.float32(ridge)),
        fill(np.float32(lightest + ridge)),
    )
    slope, curve = fill(leaf[SLOPE]), fill(leaf[CURVE]) + penalty + penalty
    best = best_place = zero
    before = slope * slope / (curve - penalty)
    for group in range(len(bases) - 1):
        left, weight, place = zero, penalty, fill(np.float32(group * COARSE))
        for at in range(bases[group], bases[group + 1] - LINE, LINE):
            low, high = load(histogram, at), load(histogram, at + SINGLES)
            left, weight = left + evens(low, high), weight + odds(low, high)
            right, other = slope - left, curve - weight
            gain = ((left * left * other + right * right * weight) / (weight * other) - before) * load(
                favour, group * SINGLES
            )
            gain = where_less(where_less(weight, other, weight, other), least, zero, gain)
            best, best_place = where_less(best, gain, gain, best), where_less(best, gain, place, best_place)
            place = place + one
    store(scratch, 0, best)
    store(scratch, SINGLES, best_place)
    top = 0
    for lane in range(1, SINGLES):
        earlier = int(scratch[SINGLES + lane]) // COARSE < int(scratch[SINGLES + top]) // COARSE
        if scratch[lane] > scratch[top] or (scratch[lane] == scratch[top] and earlier):
            top = lane
    leaf[GAIN] = scratch[top]
    leaf[FEATURE], leaf[BIN] = (
        int(scratch[SINGLES + top]) // COARSE * SINGLES + top,
        int(scratch[SINGLES + top]) % COARSE,
    )


@kernel
def _place_split(
    rows: Ints, start: int, end: int, pairs: Floats, column: Ints, starts: Ints, ridge: float, lightest: float,
    fine: Floats, leaf: Floats,
) -> int:  # fmt: skip
    """The best byte in the two coarse bins beside a split. In a stretch with no rows, the middle one."""
    coarse = int(leaf[BIN])
    first, edge, last = starts[coarse], starts[coarse + 1], starts[coarse + 2]
    if last == FINE:
        last = min(FINE, edge + 2 * FINE // COARSE)
    if last - first == 2:
        return first
    for at in range(0, 2 * FINE, SINGLES):
        store(fine, at, fill(_ZERO))
    for place in range(np.uint64(start), np.uint64(end)):
        row = np.uint64(rows[place])
        cell = _2 * column[row]
        store(fine, cell, load_pair(fine, cell) + load_pair(pairs, _2 * row))
    left, weight, best, low, high = _ZERO, _ZERO, -1.0, edge - 1, edge - 1
    for byte in range(last - 1):
        left, weight = left + fine[2 * byte], weight + fine[2 * byte + 1]
        if byte >= first and weight >= lightest and leaf[CURVE] - weight >= lightest:
            right = leaf[SLOPE] - left
            gain = left * left / (weight + ridge) + right * right / (leaf[CURVE] - weight + ridge)
            if gain > best:
                best, low, high = gain, byte, byte
            elif gain == best and high == byte - 1:
                high = byte
    return (low + high) // 2


@kernel
def _partition(rows: Ints, start: int, end: int, column: Ints, byte: int, spare: Ints) -> int:
    """Keeps the rows in order on both sides, and returns where the second begins."""
    kept, moved = np.uint64(start), np.uint64(0)
    for place in range(np.uint64(start), np.uint64(end)):
        rows[kept] = spare[moved] = row = rows[place]
        above = np.uint64(column[row] > byte)
        kept, moved = kept + _1 - above, moved + above
    for place in range(moved):
        rows[kept + place] = spare[place]
    return np.int64(kept).item()


@kernel
def _find_leaves(codes: Ints, splits: Ints, count: int, leaves: Ints) -> None:
    """Split by split over all rows, since a vector holds dozens of bytes."""
    for r in range(len(leaves)):
        leaves[r] = 0
    for s in range(count):
        old, new, column, byte = (
            np.uint8(splits[s, 0]),
            np.uint8(s + 1),
            codes[splits[s, 1]],
            np.uint8(splits[s, 2]),
        )
        for r in range(len(leaves)):
            leaves[r] = new if (leaves[r] == old) & (column[r] > byte) else leaves[r]


@kernel
def add_trees(codes: Ints, splits: Ints, counts: Ints, values: Floats, leaves: Ints, raw: Floats) -> None:
    """`splits` is trees x splits x 3, of which each tree has `counts`. `values` is trees x outputs x leaves."""
    for tree in range(len(counts)):
        _find_leaves(codes, splits[tree], counts[tree], leaves)
        for c in range(len(raw)):
            line, value = raw[c], values[tree, c]
            for r in range(len(leaves)):
                line[r] += value[leaves[r]]


@kernel
def grow_trees(
    codes: Ints, starts: Ints, usual: Ints, bases: Ints, cells: Ints, ends: Ints,
    truth: Floats, weights: Floats, raw: Floats, regression: bool,
    rate: float, share: float, prior_rows: float, fewest_rows: float, evidence: float, favours: Floats,
    pairs: Floats, rows: Ints, spare: Ints, leaves: Ints,
    histograms: Floats, sums: Floats, spans: Ints, scratch: Floats,
    splits: Ints, counts: Ints, values: Floats, gains: Floats, first: int,
) -> int:  # fmt: skip
    """From round `first` on, it fills `splits` to `gains`, and returns the number of trees. The two lines of
    parameters before those are working space.

    Each tree is grown on one output's gradients, best leaf first, and on a `share` of the rows. Its leaves then move
    all outputs, by all rows. A split must gain `evidence` times what one at random would, which ends the rounds soon
    on a noisy table. That bar, the ridge and the lightest leaf all fall as the fit grows sure, so a clean table gets
    large trees. `favours`, rounds x padded features, multiplies the features' gains.
    """
    trees, idle, at_first = 0, 0, 0.0
    for turn in range(first, first + len(counts)):
        _gradients(raw, truth, weights, regression, pairs)
        own = pairs[turn % len(raw)]
        taken, squares, curves, bar = np.uint64(0), 0.0, 1e-3, np.uint32(share * 65536)
        for r in range(len(leaves)):
            rows[taken] = r
            mixed = np.uint32((r + 1) * 0x9E3779B1 + turn * 0x85EBCA77)
            mixed = np.uint32((mixed ^ (mixed >> 15)) * 0x2C1B3C6D)
            taken += np.uint64(mixed >> 16 < bar)
            squares, curves = squares + own[2 * r] * own[2 * r], curves + own[2 * r + 1]
        if turn < len(raw):
            at_first += squares
        unexplained = min(1.0, squares * min(turn + 1, len(raw)) / (at_first + 1e-9))
        ridge, lightest = prior_rows * curves / len(leaves), fewest_rows * curves / len(leaves)
        favour = favours[turn % len(favours)]
        spans[0, START], spans[0, END], spans[0, HISTOGRAM] = 0, taken, 0
        _count(rows, spans[0, START], spans[0, END], own, cells, ends, bases, usual, histograms[0], scratch)
        sums[0, SLOPE], sums[0, CURVE] = scratch[0], scratch[1]
        _best_split(histograms[0], bases, favour, ridge, lightest, scratch, sums[0])
        enough = evidence * np.sqrt(unexplained) * squares / curves + 1e-4
        count = 0
        while count < splits.shape[1]:
            old = 0
            for leaf in range(1, count + 1):
                old = leaf if sums[leaf, GAIN] > sums[old, GAIN] else old
            if not sums[old, GAIN] > enough:
                break
            f, start, end, new = int(sums[old, FEATURE]), spans[old, START], spans[old, END], count + 1
            byte = _place_split(
                rows, start, end, own, codes[f], starts[f], ridge, lightest, scratch, sums[old]
            )
            splits[trees, count, 0], splits[trees, count, 1], splits[trees, count, 2] = old, f, byte
            count += 1
            middle = _partition(rows, start, end, codes[f], byte, spare)
            spans[old, END], spans[new, START], spans[new, END] = middle, middle, end
            # Only the smaller child is counted. The larger takes over its parent's histogram, less that.
            small, large = (old, new) if middle - start < end - middle else (new, old)
            parent, child = histograms[spans[old, HISTOGRAM]], histograms[new]
            spans[large, HISTOGRAM], spans[small, HISTOGRAM] = spans[old, HISTOGRAM], new
            _count(
                rows, spans[small, START], spans[small, END], own, cells, ends, bases, usual, child, scratch
            )
            for part in (SLOPE, CURVE):
                sums[large, part], sums[small, part] = sums[old, part] - scratch[part], scratch[part]
            for at in range(0, bases[-1], SINGLES):
                store(parent, at, load(parent, at) - load(child, at))
            _best_split(child, bases, favour, ridge, lightest, scratch, sums[small])
            _best_split(parent, bases, favour, ridge, lightest, scratch, sums[large])
        idle = 0 if count else idle + 1
        if idle > PATIENCE * len(raw):
            break
        if count:
            _find_leaves(codes, splits[trees], count, leaves)
            _move(pairs, leaves, count + 1, rate, ridge, scratch, values[trees], raw, turn % len(raw), sums)
            _credit(splits[trees], count, ridge, sums, gains)
            counts[trees] = count
            trees += 1
    return trees


@kernel
def _move(
    pairs: Floats,
    leaves: Ints,
    count: int,
    rate: float,
    ridge: float,
    scratch: Floats,
    values: Floats,
    raw: Floats,
    output: int,
    sums: Floats,
) -> None:
    """One damped Newton step for each leaf and output. Eight tallies a leaf keep the additions from queueing."""
    for c in range(len(raw)):
        line, value, own = raw[c], values[c], pairs[c]
        for leaf in range(count):
            store(scratch, leaf * SINGLES, fill(_ZERO))
        for r in range(len(leaves)):
            cell = np.int64(leaves[r]) * SINGLES + (r & 7) * 2
            store(scratch, cell, load_pair(scratch, cell) + load_pair(own, 2 * r))
        for leaf in range(count):
            slope, curve = 0.0, ridge
            for at in range(leaf * SINGLES, (leaf + 1) * SINGLES, 2):
                slope, curve = slope + scratch[np.uint64(at)], curve + scratch[np.uint64(at + 1)]
            if c == output:
                sums[leaf, ALL_SLOPE], sums[leaf, ALL_CURVE] = slope, curve - ridge
            value[leaf] = rate * min(max(slope / curve, -LONGEST_STEP), LONGEST_STEP)
        for r in range(len(leaves)):
            line[r] += value[leaves[r]]


@kernel
def _credit(splits: Ints, count: int, ridge: float, sums: Floats, gains: Floats) -> None:
    """Add each split's gain to its feature, as far as the rows that the tree was not grown on bear it out.

    A feature with many values would otherwise look useful for fitting noise. The leaves are merged on the way.
    """
    for s in range(count - 1, -1, -1):
        a, b = sums[splits[s, 0]], sums[s + 1]
        seen = a[SLOPE] / (a[CURVE] + ridge) - b[SLOPE] / (b[CURVE] + ridge)
        left, right = abs(a[ALL_CURVE] - a[CURVE]) + ridge, abs(b[ALL_CURVE] - b[CURVE]) + ridge
        unseen = (a[ALL_SLOPE] - a[SLOPE]) / left - (b[ALL_SLOPE] - b[SLOPE]) / right
        gains[splits[s, 1]] += seen * (unseen + TRUST * (seen - unseen)) * left * right / (left + right)
        for part in range(len(a)):
            a[part] += b[part]
