"""What a metric states about itself, and the judge that applies it to a learner's outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, Split
from ..data.table import Table
from ..targets.base import Kind

# scikit-learn's scorers of these names take 1 for the positive class, whatever the labels are.
ONE_SIDED = ("f1", "precision", "recall", "jaccard", "average_precision")
# From the truth, the predicted classes or values, each row's weight and the positive class, to a loss.
PooledLoss = Callable[[Any, Floats, Floats, int], float]
Truth = tuple[Floats, Floats]  # The targets of some rows, and their weights.


@dataclass(frozen=True, eq=False)
class Metric:
    """Other code asks the entry, and never compares a metric's name."""

    name: str  # scikit-learn's.
    loss_name: str
    judge_class: str  # "module:Class", a Judge. It is imported when it is first used, with its kernels.
    kind: Kind | None  # Of the target that it suits, if that is known.
    aliases: tuple[str, ...] = ()
    compiled: bool = True  # If not, scikit-learn's scorer is called for every subset and fold.
    # The loss of all folds' predictions together. Without one, the folds' losses are averaged.
    pooled: PooledLoss | None = None
    # For a pooled loss that is not of classes: that loss from the folds' own and their rows, if it follows.
    recombined: Callable[[Floats, Sequence[Truth]], float] | None = None
    needs_probabilities: bool = False
    needs_order: bool = False  # Of the rows, by how likely the positive class is.
    for_more_classes: str = ""  # The metric to use instead, if this one needs exactly two classes.
    floor: float = 0.0  # The least that its loss can be.
    fraction: bool = False  # Whether its loss lies in [0, 1], as its interval then must.
    by_class: bool = (
        False  # Whether a rare class counts for as much as a common one, which widens the interval.
    )
    evens_classes: bool = False  # Whether predictions should treat the classes as equally common.
    percent: bool = False  # Whether its loss is worded as a percentage.
    search_score: str = ""  # What the search minimises in its place, if anything.

    # Whether sizes are compared by the loss itself, as the search score would punish what the metric cannot see.
    sizes_by_loss: bool = False

    # These bind an entry to one table.
    positive: int = 1  # The class that F1 is about.
    two_classes: bool = False
    scorer: Any = None  # A user's own scikit-learn scorer, which `name` then only labels.
    labels: Any = None  # The classes as that scorer knows them, in the table's order.

    def judge(self, table: Table, splits: Sequence[Split]) -> "Judge":
        return resolve_name(self.judge_class)(table, splits, self)

    def tilt(self, table: Table, rows: Ints) -> Floats | None:
        """What multiplies each class's probability, after training on those rows."""
        if not self.evens_classes:
            return None
        counts = np.bincount(table.target[rows], table.row_weights(rows), len(table.classes))
        return ((counts > 0) / (counts + 1)).astype(np.float32)

    def over_folds(self, losses: Floats, truths: Sequence[Truth]) -> float:
        """The loss of several folds together, from each one's."""
        return self.recombined(losses, truths) if self.recombined else float(losses.mean())

    def as_loss(self, score: float) -> float:
        """A scikit-learn score, for which higher is better, as a loss."""
        return -score if self.name.startswith("neg_") else 1 - score


class Judge:
    """Knows the truth about the splits' test rows, end to end. Outputs are subsets x outputs x those rows."""

    pools = True  # Whether a search sees the loss of all splits' rows together, or the mean of their losses.

    def __init__(self, table: Table, splits: Sequence[Split], metric: Metric):
        self.metric, self.kind = metric, table.kind
        rows = np.concatenate([test for _, test in splits])
        self.truth, self.weights = table.target[rows], table.row_weights(rows)
        self.weighted = table.weights is not None
        ends = np.cumsum([0, *(len(test) for _, test in splits)])
        self.spans = [slice(start, end) for start, end in pairwise(ends)]

    def settle(self, outputs: Floats, logarithmic: bool) -> None:
        """Put a model's outputs, in place, in the form that the other methods take."""

    def predictions(self, outputs: Floats) -> Floats:
        return self.kind.predictions(outputs[:, 0])

    def loss(self, outputs: Floats, span: slice | None = None) -> Floats:
        """The metric on one split, or on them all. NaN where it is undefined."""
        if span is not None:
            return self._loss(np.ascontiguousarray(outputs[:, :, span]), span)
        if self.pools:
            return self._loss(outputs, slice(None))
        each = np.array([self.loss(outputs, span) for span in self.spans])
        defined = np.isfinite(each)
        with np.errstate(invalid="ignore"):
            return sum(np.where(defined, each, 0)) / defined.sum(axis=0)

    def score(self, outputs: Floats, loss: Floats) -> Floats:
        """The search score, given the loss."""
        return loss

    def parts(self, outputs: Floats) -> Floats | None:
        """Each row's share in the loss of a single subset, if rows have shares. Their mean is that loss."""
        return None

    def score_parts(self, outputs: Floats) -> Floats | None:
        """The same of the search score."""
        return self.parts(outputs)

    def _mean(self, values: Floats, span: slice) -> Floats:
        """Of subsets x some rows, by the rows' weights."""
        if not self.weighted:
            return values.mean(axis=1)
        return (values * self.weights[span]).sum(axis=1) / self.weights[span].sum()

    def _loss(self, outputs: Floats, span: slice) -> Floats:
        raise NotImplementedError
