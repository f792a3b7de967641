"""The learners, and what a run must know about each without loading its kernels."""

from dataclasses import dataclass
from functools import partial
from importlib import import_module

from .base import Model, ScorerFactory


@dataclass(frozen=True)
class Traits:
    model: str  # "module.Class" in this package.
    evaluations: int  # The default budget of one search on a small table.
    rows: int  # A search on more rows than this samples them.
    race: int = 400  # Its proposals in the race that `auto` holds.
    small: int = 10**9  # Past this many rows its budget shrinks, as each subset costs so much more.
    folds: int = 5
    repeats: int = 1  # Of the inner cross-validation, on a small table.
    regression: bool = False
    training_rows: int = 10**9  # The most rows that it learns from when it is tested on an outer fold.


LEARNERS = {
    "nb": Traits("naive_bayes.NaiveBayes", evaluations=20_000, rows=20_000, repeats=3),
    "nb-discrete": Traits("discrete_bayes.DiscreteNaiveBayes", evaluations=20_000, rows=20_000, repeats=3),
    "c45": Traits("c45.C45", evaluations=4_000, rows=5_000, race=160, small=1_000, training_rows=50_000),
    "knn": Traits(
        "knn.Neighbours", 8_000, rows=2_500, small=800, folds=10, regression=True, training_rows=10_000
    ),
    "linear": Traits("linear.Linear", evaluations=8_000, rows=20_000, repeats=2, regression=True),
}
# Any other name is a user's estimator, whose every fit costs milliseconds or more.
ESTIMATOR = Traits("", evaluations=240, rows=10**9, folds=3, regression=True)
AUTO = "auto"


def is_estimator(learner: str | None) -> bool:
    """Whether the name is that of a user's estimator: module:factory."""
    return ":" in (learner or "")


def traits(learner: str) -> Traits:
    return LEARNERS.get(learner, ESTIMATOR)


def contenders(regression: bool) -> tuple[str, ...]:
    """The learners that `auto` races. Of two that tie, the earlier wins."""
    return ("linear", "knn") if regression else ("linear", "nb", "knn", "c45")


def model_class(learner: str) -> type[Model]:
    module, name = LEARNERS[learner].model.split(".")
    return getattr(import_module(f"{__name__}.{module}"), name)


def scorer_factory(learner: str) -> ScorerFactory:
    from .scorer import ModelScorer

    return partial(ModelScorer, model_class(learner))
