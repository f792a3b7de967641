"""How rows go down a tree: training rows in bulk, and test rows one by one."""

import math
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from .layout import EPSILON, LEAF, Columns, Workspace, step


@step
def weigh(data: Columns, space: Workspace, node: Any, counts: Floats) -> tuple[float, float]:
    """Add the node's rows to `counts`. Returns the weight there, and how much is outside the heaviest class."""
    for i in range(np.uint64(node.start), np.uint64(node.end)):
        counts[data.target[space.rows[i]]] += space.weights[i]
    weight = heaviest = 0.0
    for c in range(len(counts)):
        weight += counts[c]
        heaviest = max(heaviest, counts[c])
    return weight, weight - heaviest


@step
def deal(data: Columns, space: Workspace, node: Any) -> None:
    """Sort the node's rows by branch, in place and stably, with those that lack the value last."""
    nodes, f, start, end = space.nodes, node.feature, node.start, node.end
    if data.arity[f]:
        known = _deal_values(data, space, node)
    else:
        # No jump depends on a row's side: it is written to both, and only one of them keeps it.
        threshold, left, right, lost = node.threshold, np.uint64(start), np.uint64(0), len(space.row_weights)
        on_left = known = 0.0
        for i in range(np.uint64(start), np.uint64(end)):
            row, weight = space.rows[i], space.weights[i]
            if math.isnan(data.values[f, row]):
                lost -= 1
                space.line[lost], space.row_weights[lost] = row, weight
                continue
            low = np.uint64(data.values[f, row] - threshold < EPSILON)
            space.rows[left], space.weights[left] = row, weight
            space.line[right], space.row_weights[right] = row, weight
            left += low
            right += np.uint64(1) - low
            on_left += weight * low
            known += weight
        middle = np.int64(left)
        node.unknown = middle + np.int64(right)
        for k in range(right):
            space.rows[left + k], space.weights[left + k] = space.line[k], space.row_weights[k]
        for i in range(node.unknown, end):
            source = len(space.row_weights) - 1 - (i - node.unknown)
            space.rows[i], space.weights[i] = space.line[source], space.row_weights[source]
        below, above = nodes[node.first], nodes[node.first + 1]
        below.dealt_start, below.dealt_end, below.dealt_share = start, middle, on_left
        above.dealt_start, above.dealt_end, above.dealt_share = middle, node.unknown, known - on_left
    for at in range(node.first, node.first + node.branches):
        nodes[at].dealt_share = nodes[at].dealt_share / known if known >= EPSILON else 1 / node.branches
    node.cursor = 0


@step
def _deal_values(data: Columns, space: Workspace, node: Any) -> float:
    nodes, f, rows = space.nodes, node.feature, node.end - node.start
    for at in range(node.first, node.first + node.branches):
        nodes[at].dealt_end, nodes[at].dealt_share = 0, 0.0
    for k in range(rows):
        space.line[k], space.row_weights[k] = space.rows[node.start + k], space.weights[node.start + k]
        value = data.values[f, space.line[k]]
        if not math.isnan(value):
            nodes[node.first + int(value)].dealt_end += 1
            nodes[node.first + int(value)].dealt_share += space.row_weights[k]
    lost, known = node.start, 0.0
    for at in range(node.first, node.first + node.branches):
        child = nodes[at]
        child.dealt_start, child.dealt_end, lost = lost, lost, lost + child.dealt_end
        known += child.dealt_share
    node.unknown = lost
    for k in range(rows):
        value = data.values[f, space.line[k]]
        if math.isnan(value):
            place = lost
            lost += 1
        else:
            child = nodes[node.first + int(value)]
            place = child.dealt_end
            child.dealt_end += 1
        space.rows[place], space.weights[place] = space.line[k], space.row_weights[k]
    return known


@step
def hand_down(space: Workspace, node: Any, child: Any) -> bool:
    """Give a child the rows dealt to it, and its share of those without a value. False if space runs out."""
    if node.unknown == node.end or child.dealt_share <= EPSILON:
        child.start, child.end, child.free = child.dealt_start, child.dealt_end, node.free
        return True
    child.start = child.end = node.free
    return stack(space, child, child.dealt_start, child.dealt_end, 1.0) and stack(
        space, child, node.unknown, node.end, child.dealt_share
    )


@step
def stack(space: Workspace, node: Any, start: int, end: int, share: float) -> bool:
    """Add copies of some rows to a node whose rows are at the top of the stack."""
    if node.end + end - start > len(space.rows):
        return False
    for k in range(end - start):
        space.rows[node.end + k] = space.rows[start + k]
        space.weights[node.end + k] = space.weights[start + k] * share
    node.end = node.free = node.end + end - start
    return True


@step
def classify(nodes: Any, counts: Floats, arity: Ints, values: Floats, row: int, answer: Floats) -> None:
    """Class probabilities for one row of features x rows. It writes to `cursor` and `dealt_share`."""
    for c in range(len(answer)):
        answer[c] = 0
    at, share, waiting = 0, 1.0, -1
    while True:
        node = nodes[at]
        if node.feature != LEAF:
            value = values[node.feature, row]
            if not math.isnan(value):
                below = node.first + (
                    int(value) if arity[node.feature] else int(value - node.threshold >= EPSILON)
                )
                if nodes[below].weight >= EPSILON:
                    at = below
                    continue
            else:
                for below in range(node.first, node.first + node.branches):
                    child = nodes[below]
                    if child.weight >= EPSILON:
                        child.cursor, child.dealt_share, waiting = waiting, share * child.share, below
                share = 0.0
        share /= node.weight
        for c in range(len(answer)):
            answer[c] += counts[at, c] * share
        if waiting < 0:
            return
        at, share, waiting = waiting, nodes[waiting].dealt_share, nodes[waiting].cursor
