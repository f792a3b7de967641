"""The learners: one entry each."""

from dataclasses import replace

from ..data.table import Table
from ..errors import InputError
from .entry import Learner

AUTO = "auto"

# Under `auto`, the islands of those that blend follow each other round the ring in this order.
LEARNERS = {
    learner.name: learner
    for learner in (
        Learner(
            "linear",
            f"{__name__}.linear.model:Linear",
            f"{__name__}.linear.model:fit",
            log_model=f"{__name__}.linear.log_scale:LogLinear",
            log_trainer=f"{__name__}.linear.log_scale:fit",
            numbers=True,
            blends=True,
            additive=True,
            weighs=True,
            tunes=True,
            takes_weights=True,
            proposals=2_000,
        ),
        Learner(
            "kernel",
            f"{__name__}.kernel.model:Kernel",
            f"{__name__}.kernel.model:fit",
            numbers=True,
            blends=True,
            weighs=True,
            tunes=True,
            takes_weights=True,
            proposals=60,
            appraisals=24,
            rows=5_000,
            training_rows=50_000,
        ),
        Learner(
            "boost",
            f"{__name__}.boost.model:Boost",
            f"{__name__}.boost.model:fit",
            log_model=f"{__name__}.boost.log_scale:LogBoost",
            log_trainer=f"{__name__}.boost.log_scale:fit",
            numbers=True,
            blends=True,
            weighs=True,
            tunes=True,
            takes_weights=True,
            proposals=50,
            appraisals=24,
            rows=20_000,
            training_rows=200_000,
        ),
        Learner(
            "nb",
            f"{__name__}.bayes.model:NaiveBayes",
            f"{__name__}.bayes.fitted:fit",
            takes_weights=True,
            proposals=3_000,
            rows=20_000,
        ),
        Learner(
            "nb-discrete",
            f"{__name__}.bayes.discrete:DiscreteNaiveBayes",
            f"{__name__}.bayes.fitted:fit_discrete",
            proposals=3_000,
            rows=20_000,
        ),
        Learner(
            "knn",
            f"{__name__}.knn:Neighbours",
            f"{__name__}.knn:fit",
            made_of_rows=True,
            numbers=True,
            proposals=600,
            appraisals=60,
            rows=2_500,
            training_rows=10_000,
        ),
        Learner(
            "c45",
            f"{__name__}.c45.model:C45",
            f"{__name__}.c45.fitted:fit",
            own_size="tree size (nodes)",
            explainer=f"{__name__}.c45.model:describe",
            proposals=600,
            appraisals=60,
            rows=5_000,
            training_rows=50_000,
        ),
    )
}

# A user's own, whose every fit costs milliseconds or more.
ESTIMATOR = Learner(
    "estimator",
    takes_weights=True,  # The estimator itself is asked where it is loaded.
    proposals=240,
    appraisals=6,
    sampled=False,
    smoothed=False,
    threaded=False,
    reads_text=True,
)


def learner_named(name: str) -> Learner:
    """A built-in learner, or a user's estimator if the name is module:factory. `auto` has an entry with no model."""
    if ":" in name:
        return replace(ESTIMATOR, name=name, imports=(name,))
    return LEARNERS.get(name) or Learner(name, takes_weights=True)


def blended(table: Table) -> tuple[Learner, ...]:
    """The learners of `auto`."""
    return tuple(
        entry
        for entry in LEARNERS.values()
        if entry.blends and entry.predicts(table.kind) and (entry.takes_weights or table.weights is None)
    )


def check_target(learner: Learner, table: Table) -> None:
    if not learner.predicts(table.kind):
        *others, last = (entry.name for entry in LEARNERS.values() if entry.predicts(table.kind))
        does = "classes and numbers" if learner.numbers else "classes"
        raise InputError(
            f'{learner.name} predicts {does}, and "{table.target_name}" is {table.kind.noun}. '
            f"Try {', '.join(others)} or {last}."
        )
    if table.weights is not None and not learner.takes_weights:
        *others, last = (entry.name for entry in LEARNERS.values() if entry.takes_weights)
        raise InputError(f"{learner.name} cannot take weights. Try {', '.join(others)} or {last}.")
