"""How C4.5 chooses the test at a node."""

import math
from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers

from .layout import EPSILON, LEAF, Columns, Workspace, step

_LEAST_SIDE, _LARGEST_LEAST_SIDE = 2.0, 25.0
_LEAST_GAP = 1e-5
_ROOT_HALF = int(np.sqrt(0.5).view(np.int64))
_INVALID = (-1.0, 0.0, 0.0)
_trailing_zeros: Any = numbers.trailing_zeros


@step
def choose_test(data: Columns, space: Workspace, at: int, width: int, many: float) -> None:
    """Give a node the best test on the subset's `width` features, if there is one.

    Nominal features with `many` values or more don't count towards the average gain.
    """
    node, slots = space.nodes[at], len(space.cache) - 1
    first_slot = np.int64(node.path >> np.uint64(24))
    whole = True
    for i in range(node.start, node.end):
        space.row_weights[space.rows[i]] = space.weights[i]
        whole &= space.weights[i] == 1
    total, counted = 0.0, 0
    for k in range(width):
        f = space.features[k]
        test = space.cache[(first_slot + f) & slots]
        if test.path != node.path:
            if data.arity[f]:
                test.gain, test.ratio, test.threshold = _nominal_test(data, space, node, f)
            else:
                test.gain, test.ratio, test.threshold = _numeric_test(data, space, at, f, whole)
            test.path = node.path
        if test.gain >= 0 and data.arity[f] < many:
            total += test.gain
            counted += 1
    if not counted:
        return
    least, best = max(total / counted - 1e-3, 0.0), 0.0
    for k in range(width):
        f = space.features[k]
        test = space.cache[(first_slot + f) & slots]
        if test.gain >= least and test.ratio - best > EPSILON:
            best, node.feature, node.threshold = test.ratio, f, test.threshold
    if node.feature != LEAF and not data.arity[node.feature]:
        node.threshold = _training_value(data, space, node.feature, node.threshold)


@step
def _bits(data: Columns, weight: float) -> float:
    whole = int(weight)
    if whole == weight and whole < len(data.bits):
        return data.bits[whole]
    return weight * math.log2(weight) if weight > EPSILON else 0.0


@step
def _weighted_log(x: float) -> float:
    """x log x with no call or jump: x is 2^e m with m near 1, and log m is a series in (m - 1) / (m + 1)."""
    pattern = np.float64(x).view(np.int64)
    exponent = (pattern - _ROOT_HALF) >> 52
    m = np.int64(pattern - (exponent << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    t = s * s
    series = 1 + t * (
        1 / 3 + t * (1 / 5 + t * (1 / 7 + t * (1 / 9 + t * (1 / 11 + t * (1 / 13 + t * (1 / 15))))))
    )
    return x * (np.int32(exponent) + s * series * (2 / math.log(2.0))) if x > EPSILON else 0.0


@step
def _ratio(data: Columns, gain: float, weight: float, known: float, branch_bits: float) -> float:
    spread = _bits(data, weight) - branch_bits - _bits(data, weight - known)
    return gain * weight / spread if abs(spread) >= EPSILON else 0.0


@step
def _nominal_test(data: Columns, space: Workspace, node: Any, f: int) -> tuple[float, float, float]:
    """Only the cells that rows fall in are visited, so a small node is cheap however many values there are."""
    cells, touched, classes = space.cells, space.notes, space.counts.shape[1]
    used = 0
    for i in range(node.start, node.end):
        row = space.rows[i]
        if not math.isnan(data.values[f, row]):
            cell = int(data.values[f, row]) * (classes + 1) + data.target[row]
            touched[used] = row
            used += cells[cell] == 0
            cells[cell] += space.weights[i]
    for c in range(classes):
        space.sides[0, c] = 0
    saved = known = branch_bits = 0.0
    for k in range(used):
        base, c = int(data.values[f, touched[k]]) * (classes + 1), data.target[touched[k]]
        weight, cells[base + c] = cells[base + c], 0
        saved += _bits(data, weight)
        space.sides[0, c] += weight
        cells[base + classes] += weight
    large = 0
    for k in range(used):
        cell = int(data.values[f, touched[k]]) * (classes + 1) + classes
        weight, cells[cell] = cells[cell], 0
        known += weight
        branch_bits += _bits(data, weight)
        large += weight > _LEAST_SIDE - EPSILON
    if large < 2:
        return _INVALID
    saved += _bits(data, known) - branch_bits
    for c in range(classes):
        saved -= _bits(data, space.sides[0, c])
    gain = saved / node.weight if saved * known / node.weight >= EPSILON else 0.0
    return gain, _ratio(data, gain, node.weight, known, branch_bits), 0.0


@step
def _numeric_test(
    data: Columns, space: Workspace, at: int, f: int, whole: bool
) -> tuple[float, float, float]:
    """`whole` says that every row at the node weighs 1."""
    node, line, classes = space.nodes[at], space.line, space.counts.shape[1]
    _line_up(data, space, node, f)
    for c in range(classes):
        space.sides[1, c] = space.counts[at, c]
    rows, known = node.end - node.start, node.weight
    while rows and math.isnan(data.values[f, line[rows - 1]]):
        rows -= 1
        space.sides[1, data.target[line[rows]]] -= space.row_weights[line[rows]]
        known -= space.row_weights[line[rows]]
    least = min(max(0.1 * known / classes, _LEAST_SIDE), _LARGEST_LEAST_SIDE)
    too_few = 2 * least - max(rows, known) > EPSILON  # A row weighs over 1 only if it stands for copies.
    if too_few or data.values[f, line[0]] == data.values[f, line[rows - 1]]:
        return _INVALID
    if whole:
        saved, cut, left, candidates = _scan_counts(data, space, f, rows, least, EPSILON * node.weight)
    else:
        saved, cut, left, candidates = _scan_weights(
            data, space, f, rows, known, least, EPSILON * node.weight
        )
    if not cut:
        return _INVALID
    gain = (saved - math.log2(float(candidates))) / node.weight
    if gain < EPSILON:
        return _INVALID
    low, high = data.values[f, line[cut - 1]], data.values[f, line[cut]]
    middle = low / 2 + high / 2
    ratio = _ratio(data, gain, node.weight, known, _bits(data, left) + _bits(data, known - left))
    return gain, ratio, middle if middle < high else low


@step
def _line_up(data: Columns, space: Workspace, node: Any, f: int) -> None:
    """Sort the node's rows into `line` without comparing: set a bit at each one's rank, then read the bits."""
    line, bitmap, rows = space.line, space.bitmap, node.end - node.start
    if rows * rows < 2 * len(bitmap):  # So few that insertion is quicker than reading the empty words.
        for k in range(rows):
            row, place = space.rows[node.start + k], k
            while place and data.rank[f, line[place - 1]] > data.rank[f, row]:
                line[place] = line[place - 1]
                place -= 1
            line[place] = row
        return
    one = np.uint64(1)
    for i in range(np.uint64(node.start), np.uint64(node.end)):
        rank = np.uint64(data.rank[f, space.rows[i]])
        bitmap[rank >> np.uint64(6)] |= one << (rank & np.uint64(63))
    filled = np.uint64(0)
    for w in range(len(bitmap)):
        word, bitmap[w] = bitmap[w], 0
        while word:
            line[filled] = data.order[f, np.uint64(64 * w) + _trailing_zeros(word)]
            filled += one
            word &= word - one


@step
def _scan_counts(
    data: Columns, space: Workspace, f: int, rows: int, least: float, margin: float
) -> tuple[float, int, float, int]:
    """The best cut of `line`: the bits it saves, the rows and the weight to its left, and the candidates."""
    bits, tallies, line = data.bits, space.tallies, space.line
    for c in range(tallies.shape[1]):
        tallies[0, c], tallies[1, c] = 0, space.sides[1, c]
    first = int(least - EPSILON) + 1
    purity = best = 0.0
    cut = candidates = 0
    for k in range(rows - first):
        c = data.target[line[k]]
        left, right = tallies[0, c], np.uint32(tallies[1, c] - 1)
        tallies[0, c], tallies[1, c] = left + 1, right
        purity += (bits[left + 1] - bits[left]) - (bits[right + 1] - bits[right])
        saved = purity + (bits[rows] - bits[k + 1] - bits[np.uint64(rows - k - 1)])
        candidate = (k + 1 >= first) & (data.values[f, line[k]] + _LEAST_GAP < data.values[f, line[k + 1]])
        candidates += candidate
        if candidate & (saved > best + margin):
            best, cut = saved, k + 1
    return best, cut, float(cut), candidates


@step
def _scan_weights(
    data: Columns, space: Workspace, f: int, rows: int, known: float, least: float, margin: float
) -> tuple[float, int, float, int]:
    """The same for fractional rows, whose logarithms no table holds. They are all taken in one vector loop."""
    sides, line, terms = space.sides, space.line, space.terms
    for c in range(sides.shape[1]):
        sides[0, c], sides[2, c] = 0, _bits(data, sides[1, c])
    left = 0.0
    for k in range(rows):
        c, weight = data.target[line[k]], space.row_weights[line[k]]
        left += weight
        sides[0, c] += weight
        sides[1, c] -= weight
        terms[4 * k], terms[4 * k + 1] = sides[0, c], sides[1, c]
        terms[4 * k + 2], terms[4 * k + 3] = left, known - left
    for k in range(4 * rows):
        terms[k] = _weighted_log(terms[k])
    purity = _bits(data, known)
    best = left = best_left = 0.0
    cut = candidates = 0
    for k in range(rows - 1):
        c, own = data.target[line[k]], terms[4 * k] + terms[4 * k + 1]
        left += space.row_weights[line[k]]
        purity += own - sides[2, c]
        sides[2, c] = own
        saved = purity - terms[4 * k + 2] - terms[4 * k + 3]
        candidate = (left > least - EPSILON) & (known - left > least - EPSILON)
        candidate &= data.values[f, line[k]] + _LEAST_GAP < data.values[f, line[k + 1]]
        candidates += candidate
        if candidate & (saved > best + margin):
            best, cut, best_left = saved, k + 1, left
    return best, cut, best_left, candidates


@step
def _training_value(data: Columns, space: Workspace, f: int, threshold: float) -> float:
    """The largest value up to `threshold` among all training rows, which is where C4.5 puts a cut."""
    place = _rows_below(data, f, threshold, EPSILON) - 1
    while not space.trained[data.order[f, place]]:
        place -= 1
    largest = data.values[f, data.order[f, place]]
    if data.values[f, data.order[f, _rows_below(data, f, largest, -2 * EPSILON)]] == largest:
        return largest
    # Others are within the tolerance of it, and then the order of the rows decides.
    held = -math.inf
    for row in range(len(space.trained)):
        value = data.values[f, row]
        if space.trained[row] and value - threshold < EPSILON and value - held > EPSILON:
            held = value
    return held if largest - held < EPSILON else largest


@step
def _rows_below(data: Columns, f: int, value: float, slack: float) -> int:
    low, high = 0, data.order.shape[1]
    while low < high:
        middle = (low + high) >> 1
        if data.values[f, data.order[f, middle]] - value < slack:
            low = middle + 1
        else:
            high = middle
    return low
