"""One pruned tree as plain data, without the nodes that were pruned from it."""

from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats
from ...data.table import Table
from ..base import Tuning
from .layout import LEAF
from .model import Tree


@dataclass(frozen=True)
class TreeFit:
    tree: Tree  # Its nodes lie level by level.
    logarithmic = False

    def outputs(self, values: Floats) -> Floats:
        return self.tree.probabilities(values).T.astype(np.float32)


def fit(table: Table, tuning: Tuning) -> TreeFit:
    tree, kept, parents, firsts = Tree.learn(table), [0], [0], []
    for place, at in enumerate(kept):  # It grows as it is read.
        first, count = int(tree.nodes["first"][at]), int(tree.nodes["branches"][at])
        count *= int(tree.nodes["feature"][at] != LEAF)
        firsts.append(len(kept))
        kept += range(first, first + count)
        parents += [place] * count
    nodes = tree.nodes[kept]
    nodes["first"], nodes["parent"] = firsts, parents
    nodes["threshold"][nodes["feature"] == LEAF] = 0
    return TreeFit(replace(tree, nodes=nodes, counts=tree.counts[kept]))
