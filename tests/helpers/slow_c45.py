"""C4.5 in plain recursive NumPy, with no sharing: what the kernels must compute."""

from dataclasses import dataclass, field

import numpy as np

EPS = 1e-6


@dataclass
class Node:
    counts: np.ndarray
    test: tuple | None = None  # Feature, threshold.
    children: list = field(default_factory=list)
    shares: np.ndarray | None = None

    @property
    def errors(self):
        return self.counts.sum() - self.counts.max()

    def nodes(self):
        return [self, *(node for child in self.children for node in child.nodes())]

    def over_leaves(self, measure):
        return sum(measure(node) for node in self.nodes() if not node.children)


def xlogx(weights):
    return sum(w * np.log2(w) for w in np.ravel(weights) if w > EPS)


def info(counts):
    return xlogx(counts.sum()) - xlogx(counts)


def excess(w, e):
    if e < 1:
        flawless = w * (1 - 0.25 ** (1 / w))
        return flawless + e * (excess(w, 1) - flawless)
    if e + 0.5 >= w:
        return max(w - e, 0)
    p, z = (e + 0.5) / w, 0.6744897501960817
    return (
        w * (p + z * z / (2 * w) + z * np.sqrt(p * (1 - p) / w + z * z / (4 * w * w))) / (1 + z * z / w) - e
    )


def pessimistic(node):
    return node.errors + excess(node.counts.sum(), node.errors) if node.counts.sum() > EPS else 0


class SlowC45:
    """A node's rows are a weight for every row of the table, 0 for those elsewhere."""

    def __init__(self, table):
        self.table, self.classes = table, np.eye(len(table.classes))[table.target]
        everything = np.ones(table.rows)
        self.root = self.prune(self.collapse(self.grow(everything)), everything)

    def sides(self, test, values):
        feature, threshold = test
        column, arity = values[..., feature], self.table.arity[feature]
        if arity:
            return np.array([column == value for value in range(arity)])
        return np.array([column - threshold < EPS, column - threshold >= EPS])

    def divide(self, test, weights):
        known = self.sides(test, self.table.values) * weights
        shares = known.sum(axis=1) / known.sum() if known.sum() > EPS else np.full(len(known), 1 / len(known))
        unknown = np.isnan(self.table.values[:, test[0]]) * weights
        return shares, known + np.outer(shares * (shares > EPS), unknown)

    def best_test(self, feature, weights):
        column, total = self.table.values[:, feature], weights.sum()

        def rated(threshold):
            cells = (self.sides((feature, threshold), self.table.values) * weights) @ self.classes
            return (info(cells.sum(axis=0)) - sum(map(info, cells))) / total, cells.sum(axis=1), threshold

        if self.table.arity[feature]:
            gain, branches, threshold = rated(None)
            if (branches > 2 - EPS).sum() < 2:
                return None
        else:
            present = ~np.isnan(column) & (weights > 0)
            least = np.clip(0.1 * weights[present].sum() / self.classes.shape[1], 2, 25)
            values = np.unique(column[present])
            cuts = [rated(middle) for middle in ((values[1:] + values[:-1]) / 2)[np.diff(values) > 1e-5]]
            cuts = [cut for cut in cuts if cut[1].min() > least - EPS]
            if not cuts or 2 * least - present.sum() > EPS:
                return None
            gain, branches, threshold = 0, None, None
            for cut in cuts:
                if cut[0] - gain > EPS:
                    gain, branches, threshold = cut
            gain -= np.log2(len(cuts)) / total
            if gain < EPS:
                return None
            threshold = column[column - threshold < EPS].max()
        spread = xlogx(total) - xlogx(branches) - xlogx(total - branches.sum())
        return gain, gain * total / spread if spread > EPS else 0, (feature, threshold)

    def grow(self, weights):
        node = Node(weights @ self.classes)
        if 4 - weights.sum() > EPS or node.errors < EPS:
            return node
        tests = [test for f in range(self.table.features) if (test := self.best_test(f, weights))]
        many = 0.3 * self.table.rows - self.table.arity < EPS
        gains = [gain for gain, _, (f, _) in tests if many.all() or not many[f]]
        best = 0
        for gain, ratio, test in tests:
            if gains and gain >= np.mean(gains) - 1e-3 and ratio - best > EPS:
                best, node.test = ratio, test
        if node.test:
            node.shares, parts = self.divide(node.test, weights)
            node.children = [self.grow(part) for part in parts]
        return node

    def collapse(self, node):
        if node.over_leaves(lambda leaf: leaf.errors) >= node.errors - 1e-3:
            return Node(node.counts)
        return Node(node.counts, node.test, [self.collapse(child) for child in node.children], node.shares)

    def refill(self, node, weights):
        if not node.children:
            return Node(weights @ self.classes)
        shares, parts = self.divide(node.test, weights)
        return Node(weights @ self.classes, node.test, list(map(self.refill, node.children, parts)), shares)

    def prune(self, node, weights):
        if not node.children:
            return node
        node.children = list(map(self.prune, node.children, self.divide(node.test, weights)[1]))
        most = max(child.counts.sum() for child in node.children)
        raised = self.refill([c for c in node.children if most - c.counts.sum() < EPS][-1], weights)
        as_tree, as_raised = node.over_leaves(pessimistic), raised.over_leaves(pessimistic)
        if pessimistic(node) - min(as_tree, as_raised) - 0.1 < EPS:
            return Node(node.counts)
        return self.prune(raised, weights) if as_raised - as_tree - 0.1 < EPS else node

    def answer(self, row, node=None):
        node = node or self.root
        if node.children and np.isnan(row[node.test[0]]):
            pairs = zip(node.shares, node.children, strict=True)
            return sum(share * self.answer(row, child) for share, child in pairs if child.counts.sum() > EPS)
        if node.children:
            child = node.children[self.sides(node.test, row).argmax()]
            if child.counts.sum() > EPS:
                return self.answer(row, child)
        return node.counts / node.counts.sum()
