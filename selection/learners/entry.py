"""What a learner states about itself. Other code asks the entry, and never compares a learner's name."""

from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name

from ..arrays import Ints, Split
from ..data.table import Table
from ..targets.base import Kind
from .base import Model, Predictor, Tuning
from .refitted import Refitted

_UNLIMITED = 10**9


@dataclass(frozen=True)
class Learner:
    name: str
    # "module:Class", a Model. It is imported when it is first used, as its kernels are slow to load.
    model: str = ""
    # "module:function", from a table and a Tuning to a Predictor. It may take more pains than the Model does.
    trainer: str = ""
    explainer: str = ""  # "module:function", which does what `explain` says.
    # The `model` and the `trainer` for a target that is learned by its likelihood, if it has them.
    log_model: str = ""
    log_trainer: str = ""
    own_size: str = ""  # What its Model gives as a subset's size, if that is not the number of features.

    numbers: bool = False  # Whether it predicts numbers as well as classes.
    blends: bool = False  # Whether it has an island, and a part in the blend, under `auto`.
    weighs: bool = False  # Whether its model is a Weigher, so that its island can begin by eliminating.
    tunes: bool = False  # Whether its model is a Tuner.
    # Whether its model is a sum of one term for each feature, so that it has no use for what matters only together.
    additive: bool = False
    takes_weights: bool = False  # Whether it heeds the weights of rows.
    made_of_rows: bool = False  # Whether what its trainer gives holds the training rows.

    proposals: int = 600  # What one island can afford in about the time that the others take.
    appraisals: int = 400  # Drops and swaps that an outer fold can afford.
    rows: int = _UNLIMITED  # The most rows that it learns from while subsets are compared.
    training_rows: int = _UNLIMITED  # The most that the model which is handed over learns from.

    # What a process must be told to import, by its own command line, before it can run this learner.
    imports: tuple[str, ...] = ()
    sampled: bool = True  # Whether it holds its rows in dense blocks, and so gets a sample of a large table.
    smoothed: bool = True  # Whether its search score is a metric's smooth substitute, where there is one.
    threaded: bool = True  # Whether it computes in the thread that asks, and not in another process.
    reads_text: bool = False  # Whether free text may be of use to it.

    @property
    def keeps_rows(self) -> bool:
        """Whether the training rows go wherever the model of a built-in learner does."""
        return self.made_of_rows or not self.trainer

    def load(self) -> type[Model]:
        return resolve_name(self.model)

    def predicts(self, kind: Kind) -> bool:
        """One with no model of its own is asked where it is loaded."""
        return (
            kind.nominal or not self.model or (bool(self.log_model) if kind.by_likelihood else self.numbers)
        )

    def model_of(self, table: Table, splits: Sequence[Split]) -> Model:
        return (resolve_name(self.log_model) if table.kind.by_likelihood else self.load())(table, splits)

    def fit(self, table: Table, tuning: Tuning) -> Predictor:
        if table.kind.by_likelihood:
            return resolve_name(self.log_trainer)(table, tuning)
        return resolve_name(self.trainer)(table, tuning) if self.trainer else Refitted(self.load(), table)

    def explain(self, table: Table) -> tuple[str, float, Ints]:
        """The model of a whole table as text, its size, and the features that it uses."""
        return resolve_name(self.explainer)(table)
