"""C4.5's pessimistic pruning, with subtree raising."""

import math
from typing import Any

from .layout import EPSILON, LEAF, NO_ROWS, Columns, Workspace, step
from .rows import deal, hand_down, stack, weigh

SETTLED, RAISED = 0, 1
_CONFIDENCE = 0.25
_Z = 0.6744897501960817  # The normal deviate that leaves that much in one tail.
_SLACK = 0.1 + EPSILON
_RESHARE = -3.0


@step
def prune(data: Columns, space: Workspace, at: int) -> int:
    """Decide about a node whose children are settled. One that is RAISED must be walked again."""
    nodes = space.nodes
    node = nodes[at]
    as_leaf = _pessimistic(node.weight, node.errors)
    if node.feature != LEAF:
        heaviest, most, grown_errors = node.first, 0.0, 0.0
        node.estimate, node.size = 0.0, 1
        for below in range(node.first, node.first + node.branches):
            child = nodes[below]
            node.estimate += child.estimate
            node.size += child.size
            grown_errors += child.grown_errors
            if most - child.weight < EPSILON:
                heaviest, most = below, child.weight
        collapses = False
        if node.grown_errors < 0:
            node.grown_errors = grown_errors
            collapses = grown_errors >= node.errors - 1e-3
        if not collapses:
            child, raised = nodes[heaviest], as_leaf
            if child.feature != LEAF:
                raised = _estimate_if_raised(data, space, node, heaviest)
            if raised < 0:
                return NO_ROWS
            if as_leaf - min(node.estimate, raised) >= _SLACK:
                if raised - node.estimate >= _SLACK:
                    return SETTLED
                node.feature, node.threshold = child.feature, child.threshold
                node.first, node.branches = child.first, child.branches
                return RAISED
    if node.grown_errors < 0:
        node.grown_errors = node.errors
    node.feature, node.estimate, node.size = LEAF, as_leaf, 1
    return SETTLED


@step
def _estimate_if_raised(data: Columns, space: Workspace, node: Any, heaviest: int) -> float:
    """The estimate of a child's subtree with all the node's rows in it, or NO_ROWS.

    The subtree has counted its own rows already, so only the others go down. If they meet a missing value the
    shares change, and then all rows go down.
    """
    child, adding = space.nodes[heaviest], not node.mixed
    while True:
        if adding:
            child.start = child.end = node.free
            if not stack(space, child, node.start, child.dealt_start, 1.0):
                return NO_ROWS
            if not stack(space, child, child.dealt_end, node.end, 1.0):
                return NO_ROWS
        else:
            child.start, child.end, child.free = node.start, node.end, node.free
        estimate = _pour(data, space, heaviest, adding)
        if estimate != _RESHARE:
            return estimate
        adding = False


@step
def _pour(data: Columns, space: Workspace, top: int, adding: bool) -> float:
    """Pass a node's rows down to its leaves, on top of their counts if `adding`, and sum their estimates."""
    nodes, counts = space.nodes, space.sides[3]
    at, estimate = top, 0.0
    while True:
        node = nodes[at]
        if node.start == node.end:
            estimate += node.estimate if adding else 0.0
            at = node.parent
        elif node.feature == LEAF:
            for c in range(len(counts)):
                counts[c] = space.counts[at, c] if adding else 0.0
            weight, errors = weigh(data, space, node, counts)
            estimate += _pessimistic(weight, errors)
            at = node.parent
        else:
            deal(data, space, node)
            if adding and (node.mixed or node.unknown < node.end):
                return _RESHARE
        while at != nodes[top].parent and nodes[at].cursor == nodes[at].branches:
            at = nodes[at].parent
        if at == nodes[top].parent:
            return estimate
        node = nodes[at]
        at = node.first + node.cursor
        node.cursor += 1
        if not hand_down(space, node, nodes[at]):
            return NO_ROWS


@step
def _pessimistic(weight: float, errors: float) -> float:
    """The upper confidence limit of a leaf's errors. Below one error it is interpolated."""
    if weight < EPSILON:
        return 0.0
    counted = max(errors, 1.0)
    extra = max(weight - counted, 0.0)
    if counted + 0.5 < weight:
        p, z2 = (counted + 0.5) / weight, _Z * _Z / weight
        extra = weight * (p + z2 / 2 + math.sqrt(z2 * (p * (1 - p) + z2 / 4))) / (1 + z2) - counted
    if errors < 1:
        flawless = weight * (1 - math.exp(math.log(_CONFIDENCE) / weight))
        extra = flawless + errors * (extra - flawless)
    return errors + extra
