"""What a learner states about itself. Other code asks the entry, and never compares a learner's name."""

from dataclasses import dataclass
from pkgutil import resolve_name

from ..arrays import Ints
from ..data.table import Table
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
    own_size: str = ""  # What its Model gives as a subset's size, if that is not the number of features.

    regression: bool = False  # Whether it predicts numbers as well as classes.
    blends: bool = False  # Whether it has an island, and a part in the blend, under `auto`.
    weighs: bool = False  # Whether its model is a Weigher, so that its island can begin by eliminating.
    tunes: bool = False  # Whether its model is a Tuner.
    takes_weights: bool = False  # Whether it heeds the weights of rows.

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

    def load(self) -> type[Model]:
        return resolve_name(self.model)

    def fit(self, table: Table, tuning: Tuning) -> Predictor:
        return resolve_name(self.trainer)(table, tuning) if self.trainer else Refitted(self.load(), table)

    def explain(self, table: Table) -> tuple[str, float, Ints]:
        """The model of a whole table as text, its size, and the features that it uses."""
        return resolve_name(self.explainer)(table)
