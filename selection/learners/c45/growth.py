"""C4.5's kernels. One walk grows a tree on the way down, and collapses and prunes it on the way up."""

import math
from typing import Any

import numpy as np

from ...arrays import Floats, Ints, Masks
from .layout import EPSILON, LEAF, NO_NODES, NO_ROWS, Columns, Workspace, entry, step
from .pruning import RAISED, prune
from .rows import classify, deal, hand_down, weigh
from .splits import choose_test

_LEAST_TO_SPLIT = 4
_MANY_VALUES = 0.3  # Of the training rows.


@step
def _hash(path: Any, turn: int) -> Any:
    """SplitMix64's mixer. Never 0, which marks an empty slot of the cache."""
    mixed = path + np.uint64(turn + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (mixed ^ (mixed >> np.uint64(31))) | np.uint64(1)


@step
def _sprout(node: Any, path: Any) -> None:
    node.feature, node.fresh, node.grown_errors, node.path = LEAF, True, -1.0, path


@step
def _build(data: Columns, space: Workspace, width: int, many: float) -> int:
    """From a root that has its rows, the pruned tree. Returns its size, or what there was too little of."""
    nodes, at, used = space.nodes, 0, 1
    while True:
        node, counts = nodes[at], space.counts[at]
        for c in range(len(counts)):
            counts[c] = 0
        node.weight, node.errors = weigh(data, space, node, counts)
        if node.fresh and node.weight >= _LEAST_TO_SPLIT - EPSILON and node.errors >= EPSILON:
            choose_test(data, space, at, width, many)
            if node.feature != LEAF:
                node.first, node.branches = used, max(data.arity[node.feature], 2)
                used += node.branches
                if used > len(nodes):
                    return NO_NODES
                for branch in range(node.branches):
                    _sprout(nodes[node.first + branch], _hash(node.path, (node.feature << 32) + branch))
        node.fresh = False
        if node.feature != LEAF:
            deal(data, space, node)
            node.mixed = node.unknown < node.end
        verdict = 0
        while verdict != RAISED and (node.feature == LEAF or node.cursor == node.branches):
            verdict = prune(data, space, at)
            if verdict < 0:
                return verdict
            if verdict != RAISED:
                if at == 0:
                    return node.size
                at = node.parent
                node = nodes[at]
        if verdict != RAISED:
            child = nodes[node.first + node.cursor]
            child.parent, child.share, at = at, child.dealt_share, node.first + node.cursor
            node.cursor += 1
            if not hand_down(space, node, child):
                return NO_ROWS


@step
def _plant(data: Columns, space: Workspace, split: int, train: Ints, copies: Floats, mask: Masks) -> int:
    many, width, only_many = 0.0, 0, True
    for i in range(len(train)):
        space.rows[i], space.weights[i] = train[i], copies[i]
        many += copies[i]
    many = _MANY_VALUES * many - EPSILON
    for f in range(len(mask)):
        if mask[f]:
            space.features[width] = f
            width += 1
            only_many &= data.arity[f] >= many
    root = space.nodes[0]
    _sprout(root, _hash(np.uint64(0), split))
    root.start, root.end, root.free = 0, len(train), len(train)
    return _build(data, space, width, math.inf if only_many else many)


@entry
def grow(
    data: Columns,
    space: Workspace,
    split: int,
    train: Ints,
    copies: Floats,
    test: Ints,
    masks: Masks,
    outputs: Floats,
    offset: int,
    sizes: Floats,
) -> tuple[int, int]:
    """For each subset, write its tree's answers from `offset` in `outputs`, and add its size to `sizes`.

    Returns how many subsets are done and, if not all, what ran out. The last tree stays in `space`.
    """
    answer = space.sides[3]
    for s in range(len(masks)):
        size = _plant(data, space, split, train, copies, masks[s])
        if size < 0:
            return s, size
        sizes[s] += size
        for t in range(len(test)):
            classify(space.nodes, space.counts, data.arity, data.values, test[t], answer)
            for c in range(len(answer)):
                outputs[s, c, offset + t] = answer[c]
    return len(masks), 0


@entry
def answer_all(nodes: Any, counts: Floats, arity: Ints, values: Floats, answers: Floats) -> None:
    for row in range(len(answers)):
        classify(nodes, counts, arity, values, row, answers[row])
