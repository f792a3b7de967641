"""C4.5, as Weka's J48 builds it by default, for many subsets or for one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...arrays import Floats, Masks, Split
from ...data.table import Table
from .growth import answer_all, grow
from .layout import EPSILON, LEAF, Workspace, columns_of, enlarged, workspace_for

_SMALL_RANGE = 0.01
_DEEPEST_INDENT = 60  # Below this a line gives its depth as a number, or the text would grow as its square.


class C45:
    """A feature's best test at a node depends only on the path to it, so subsets share tests through a cache."""

    logarithmic = False

    def __init__(self, table: Table, splits: Sequence[Split]):
        self.scales = _scales(table.values[splits[0][0]])
        self._columns = columns_of(replace(table, values=table.values * self.scales))
        self._classes = len(table.classes)
        self._splits = []
        for train, test in splits:
            rows, copies = np.unique(train, return_counts=True)  # A bootstrap repeats rows.
            self._splits.append((rows.astype(np.int64), copies.astype(np.float64), np.array(test, np.int64)))
        self._idle: list[Workspace] = []  # Each caller takes one, so no two threads share a cache.

    def predict(self, masks: Masks) -> tuple[Floats, Floats]:
        try:
            space = self._idle.pop()
        except IndexError:
            space = workspace_for(self._columns, self._classes, len(self._splits))
        tested = sum(len(test) for _, _, test in self._splits)
        outputs, sizes = np.empty((len(masks), self._classes, tested), np.float32), np.zeros(len(masks))
        offset = 0
        for split, (train, copies, test) in enumerate(self._splits):
            space.trained[:] = False
            space.trained[train] = True
            done = 0
            while done < len(masks):
                rest = masks[done:], outputs[done:], offset, sizes[done:]
                finished, lack = grow(self._columns, space, split, train, copies, test, *rest)
                done += finished
                if lack:
                    space = enlarged(space, lack)
            offset += len(test)
        self._idle.append(space)
        return outputs, sizes / len(self._splits)


@dataclass(frozen=True, eq=False)
class Tree:
    """One pruned tree. `str` prints it as Weka does."""

    nodes: Any
    counts: Floats
    schema: Table  # With no rows.
    scales: Floats  # Thresholds are of each feature times this.

    @classmethod
    def learn(cls, table: Table) -> "Tree":
        model = C45(table, [(np.arange(table.rows), np.arange(0))])
        model.predict(np.ones((1, table.features), bool))
        (space,) = model._idle
        return cls(space.nodes, space.counts, table.take(np.arange(0)), model.scales)

    @property
    def size(self) -> int:
        """Tests and leaves, empty ones included."""
        return int(self.nodes[0]["size"])

    @property
    def leaves(self) -> int:
        return sum(int(self.nodes[at]["feature"] == LEAF) for at, _ in self._walk())

    @property
    def tested(self) -> list[int]:
        return sorted({int(self.nodes[at]["feature"]) for at, _ in self._walk()} - {LEAF})

    def probabilities(self, values: Floats) -> Floats:
        """Rows x classes."""
        answers = np.empty((len(values), len(self.schema.classes)))
        columns = np.array((values * self.scales).T, dtype=np.float64, order="C")
        answer_all(np.array(self.nodes), np.array(self.counts), np.array(self.schema.arity), columns, answers)
        return answers

    def __str__(self) -> str:
        lines = []
        for at, depth in self._walk():
            indent = "|   " * min(depth - 1, _DEEPEST_INDENT) + f"[{depth}] " * (depth > _DEEPEST_INDENT + 1)
            line = indent + self._condition(at) if depth else ""
            if self.nodes[at]["feature"] == LEAF:
                line += f": {self._label(at)}"
            if line:
                lines.append(line)
        return "\n".join(lines)

    def _walk(self) -> Iterator[tuple[int, int]]:
        """Each node and its depth, parents first."""
        waiting = [(0, 0)]
        while waiting:
            at, depth = waiting.pop()
            yield at, depth
            node = self.nodes[at]
            if node["feature"] != LEAF:
                waiting += [(node["first"] + b, depth + 1) for b in reversed(range(node["branches"]))]

    def _condition(self, at: int) -> str:
        parent = self.nodes[self.nodes[at]["parent"]]
        name, values = self.schema.names[parent["feature"]], self.schema.categories[parent["feature"]]
        if values is not None:
            return f"{name} = {values[at - parent['first']]}"
        scale = self.scales[parent["feature"]]
        threshold = (
            round(parent["threshold"], 6)
            if scale == 1
            else round(parent["threshold"] / scale, 3 + int(np.log10(scale)))
        )
        return f"{name} {'<=' if at == parent['first'] else '>'} {threshold:.15g}"

    def _label(self, at: int) -> str:
        """The class, the weight of the rows here and, after a slash, of those in other classes."""
        node = self.nodes[at]
        counts = self.counts[at if node["weight"] >= EPSILON else node["parent"]]
        shown = [node["weight"], node["errors"]] if node["errors"] > EPSILON else [node["weight"]]
        weights = "/".join(str(int(weight * 100 + 0.5) / 100) for weight in shown)
        return f"{self.schema.classes[np.argmax(counts > counts.max() - EPSILON)]} ({weights})"


def describe(table: Table) -> tuple[str, int, list[int]]:
    """The tree of a whole table as text, its number of nodes, and the features that it tests."""
    tree = Tree.learn(table)
    return str(tree), tree.size, tree.tested


@np.errstate(over="ignore")
def _scales(values: Floats) -> Floats:
    """Weka takes values within 1e-5 for equal. A feature of so small a range that this matters is magnified."""
    spread = np.fmax.reduce(values) - np.fmin.reduce(values)
    return np.ldexp(
        1.0, np.where((spread > 0) & (spread < _SMALL_RANGE), np.minimum(10 - np.frexp(spread)[1], 900), 0)
    )
