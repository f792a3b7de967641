"""The learners: one entry each."""

from dataclasses import replace

from ..data.table import Table
from ..errors import InputError
from .entry import NODES, Learner

AUTO = "auto"

# Of two that tie in the race, the earlier wins.
LEARNERS = {
    learner.name: learner
    for learner in (
        Learner(
            "linear",
            f"{__name__}.linear:Linear",
            regression=True,
            predictor=f"{__name__}.linear:LinearPredictor",
            weighs=True,
            takes_weights=True,
            gains_from_rows=True,
            small=2_000,
            stride=1 / 8,
            refinements=400,
            repeats=2,
        ),
        Learner(
            "nb",
            f"{__name__}.bayes.model:NaiveBayes",
            takes_weights=True,
            evaluations=20_000,
            rows=20_000,
            repeats=3,
        ),
        Learner(
            "nb-discrete",
            f"{__name__}.bayes.discrete:DiscreteNaiveBayes",
            evaluations=20_000,
            races=False,
            rows=20_000,
            repeats=3,
        ),
        Learner(
            "knn",
            f"{__name__}.knn:Neighbours",
            regression=True,
            small=800,
            folds=10,
            appraisals=60,
            rows=2_500,
            training_rows=10_000,
        ),
        Learner(
            "c45",
            f"{__name__}.c45.model:C45",
            size=NODES,
            explainer=f"{__name__}.c45.model:describe",
            evaluations=4_000,
            appraisals=60,
            small=1_000,
            races=False,
            rows=5_000,
            training_rows=50_000,
        ),
        Learner(
            "kernel",
            f"{__name__}.kernel.model:Kernel",
            regression=True,
            predictor=f"{__name__}.kernel.model:KernelPredictor",
            weighs=True,
            takes_weights=True,
            evaluations=400,
            small=300,
            favoured_rows=1_500,
            refinements=8,
            appraisals=24,
            longest_epoch=50,
            rows=5_000,
            training_rows=50_000,
        ),
        Learner(
            "boost",
            f"{__name__}.boost.model:Boost",
            regression=True,
            predictor=f"{__name__}.boost.model:BoostPredictor",
            weighs=True,
            takes_weights=True,
            evaluations=1_000,
            small=1_000,
            favoured_rows=10**9,
            gains_from_rows=True,
            stride=0.1,
            refinements=32,
            appraisals=24,
            longest_epoch=50,
            rows=20_000,
            training_rows=200_000,
        ),
    )
}

# Given no feature, it guesses from the training rows' classes, or their mean.
GUESSER = LEARNERS["linear"]

# A user's own, whose every fit costs milliseconds or more.
ESTIMATOR = Learner(
    "estimator",
    regression=True,
    takes_weights=True,  # The estimator itself is asked where it is loaded.
    evaluations=240,
    appraisals=6,
    races=False,
    longest_epoch=50,
    folds=3,
    sampled=False,
    smoothed=False,
    threaded=False,
    reads_text=True,
)


def learner_named(name: str) -> Learner:
    """A built-in learner, or a user's estimator if the name is module:factory. `auto` has an entry with no model."""
    if ":" in name:
        return replace(ESTIMATOR, name=name, imports=(name,))
    return LEARNERS.get(name) or Learner(name, regression=True, takes_weights=True)


def contenders(table: Table) -> tuple[Learner, ...]:
    """The learners that `auto` races."""
    return tuple(
        entry
        for entry in LEARNERS.values()
        if entry.races
        and (entry.regression or not table.regression)
        and (entry.takes_weights or table.weights is None)
    )


def check_target(learner: Learner, table: Table) -> None:
    if table.regression and not learner.regression:
        *others, last = (entry.name for entry in LEARNERS.values() if entry.regression)
        raise InputError(
            f'{learner.name} predicts classes, and "{table.target_name}" is a number. '
            f"Try {', '.join(others)} or {last}."
        )
    if table.weights is not None and not learner.takes_weights:
        *others, last = (entry.name for entry in LEARNERS.values() if entry.takes_weights)
        raise InputError(f"{learner.name} cannot take weights. Try {', '.join(others)} or {last}.")
