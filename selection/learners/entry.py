"""What a learner states about itself. Other code asks the entry, and never compares a learner's name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name

import numpy as np

from .. import memory
from ..arrays import Ints, Split
from ..data.cells import Mending, tamed
from ..data.table import Table
from ..metrics.base import Metric
from .base import Model, Predictor, Scorer
from .mended import MendedModel, MendedPredictor, MendedWeigher
from .predictors import Deployed, Refitted
from .scorer import ModelScorer

_UNLIMITED = 10**9


@dataclass(frozen=True)
class Size:
    """The front's second objective."""

    title: str
    # False for the size of a model, which a feature that the model never uses leaves as it is.
    counts_features: bool


FEATURES = Size("number of features", counts_features=True)
NODES = Size("tree size (nodes)", counts_features=False)


@dataclass(frozen=True)
class Learner:
    name: str
    model: str = (
        ""  # "module:Class", a Model. It is imported when it is first used, as its kernels are slow to load.
    )
    regression: bool = False  # Whether it predicts numbers as well as classes.
    size: Size = FEATURES
    # "module:function", which does what `explain` says.
    explainer: str = ""
    # "module:Class", a Predictor, which may take more pains than the model with which subsets are compared.
    predictor: str = ""
    weighs: bool = False  # Whether its model is a Weigher, so that a search can begin by eliminating.
    takes_weights: bool = False  # Whether it heeds the weights of rows.

    evaluations: int = 8_000  # The default budget of one search on a small table.
    small: int = _UNLIMITED  # Past this many rows its budget shrinks, as each subset costs so much more.
    races: bool = True  # Under `auto`.
    # On tables of up to so many rows it wins the race on equal terms. On others it must be clearly the best.
    favoured_rows: int = 0
    # Whether a sample says too little of how it does on all the rows, and it is cheap enough to be tried on them.
    gains_from_rows: bool = False
    stride: float = 1 / 4  # The share of the features that a step of its elimination drops.
    refinements: int = 0  # The budget of a search that starts from that elimination.
    appraisals: int = (
        400  # Changes to its choice that an outer fold tries, to tell what each feature is worth.
    )
    longest_epoch: int = (
        2_000  # Proposals by one island. Only between epochs can a search be saved or stopped.
    )
    folds: int = 5
    repeats: int = 1  # Of the inner cross-validation, on a small table.
    rows: int = _UNLIMITED  # A search on more rows than this samples them.
    training_rows: int = _UNLIMITED  # The most rows that it learns from when it is tested on an outer fold.

    # What a process must be told to import, by its own command line, before it can run this learner.
    imports: tuple[str, ...] = ()
    sampled: bool = True  # Whether it holds its rows in dense blocks, and so gets a sample of a large table.
    smoothed: bool = True  # Whether its search score is a metric's smooth substitute, where there is one.
    threaded: bool = True  # Whether it computes in the thread that asks, and not in another process.
    reads_text: bool = False  # Whether free text may be of use to it.

    # How one run uses it. Without `mends` it takes cells as they are, as its published form does.
    mends: bool = False
    extremes: bool = False  # Whether the user vouches for every value, so that none is wild.

    def load(self) -> type[Model]:
        return resolve_name(self.model)

    def scorer(self, table: Table, columns: Ints, splits: Sequence[Split], metric: Metric) -> Scorer:
        """The ScorerFactory of a learner that has a model."""
        mended = partial(
            MendedWeigher if self.weighs else MendedModel,
            self.load(),
            self.extremes,
            self.size.counts_features,
        )
        return ModelScorer(mended if self.mends else self.load(), table, columns, splits, metric)

    def tester(self, table: Table, columns: Ints, splits: Sequence[Split], metric: Metric) -> Scorer:
        """The ScorerFactory of the model that `fit` gives. A `predictor` reads test rows piece by piece."""
        if not self.predictor:
            return self.scorer(table, columns, splits, metric)
        model = Deployed(self.fit, table, columns, splits)
        return ModelScorer(lambda *_: model, table, columns[:0], splits, metric)

    def fit(self, table: Table) -> Predictor:
        plain = resolve_name(self.predictor) if self.predictor else partial(Refitted, self.load())
        return MendedPredictor(plain, self.extremes, table) if self.mends else plain(table)

    def explain(self, table: Table) -> tuple[str, float, Ints]:
        """The model of a whole table as text, its size, and the features that it uses."""
        if not self.mends:
            return resolve_name(self.explainer)(table)
        mending = Mending.learn(table, np.arange(table.rows), self.extremes)
        text, size, used = resolve_name(self.explainer)(mending.table(table))
        return text, size, mending.owner[used]

    def taming(self, table: Table, rows: Ints) -> Table:
        """The table with the targets that it should learn from in those rows."""
        return tamed(table, rows) if self.mends and not self.extremes else table

    def search_rows(self, table: Table, columns: int) -> int:
        """The most rows that a search of so many columns may use."""
        if not self.sampled:
            return table.rows
        return max(200, min(self.rows, memory.CELLS // (columns * max(len(table.classes), 1))))

    def inner_repeats(self, rows: int) -> int:
        """Repeats calm the luck of the split, which matters less the more rows there are."""
        return max(1, min(self.repeats, 2_000 // rows))
