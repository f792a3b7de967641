"""The answer of a run, as `result.json` holds it."""

from collections.abc import Callable
from typing import Any, Literal

import msgspec
import numpy as np

from ..data.settings import Settings
from ..filters import RELATED
from ..filters.base import FDR
from ..learners import AUTO, LEARNERS, learner_named
from ..records import Member
from ..run.ledger import Ledger
from ..searches.scored import Scored
from .base import Finished, finished
from .estimate import Estimate, estimate
from .leak import leak
from .stability import Stability, stability
from .worth import Worth, worth

FORMAT = 1

# Each fills the field of `Result` that has its name. The field is None until the run is complete.
ANALYSES: tuple[Callable[[Finished], Any], ...] = (estimate, stability, leak, worth)


class Data(msgspec.Struct, frozen=True):
    rows: int
    features: int
    sha256: str
    target: str
    classes: tuple[str, ...]  # Empty for regression.
    weights: str | None = None  # The name of the rows' weights, if they have any.


class FrontPoint(msgspec.Struct, frozen=True, omit_defaults=True):
    features: tuple[str, ...]
    search_score: float  # What the search minimised.
    search_loss: float  # The metric on the search's own folds. Both are optimistic.
    # The test loss of each outer fold's best subset that is no larger than this one.
    outer_loss: float | None = None
    tree_size: float | None = None  # Averaged over the inner folds.
    tree: str | None = None
    cost: float | None = None


class Fold(msgspec.Struct, frozen=True):
    learner: str
    selected: tuple[str, ...]
    loss: float | None


class Result(msgspec.Struct, frozen=True):
    format: int
    status: Literal["complete", "interrupted"]
    learner: str  # Under `auto`, the one that won the race on all rows.
    metric: str
    settings: Settings
    data: Data
    selected: tuple[str, ...]
    front: tuple[FrontPoint, ...]
    choice: int | None  # The point of the front that the search picked, even if there is no signal.
    estimate: Estimate | None
    stability: Stability | None
    folds: tuple[Fold, ...]
    race: dict[str, float]  # Each learner's search score in the race on all rows.
    searched_rows: int | None  # Fewer than the table's if they were sampled.
    searched_features: int | None  # Fewer than the table's if they were screened.
    evaluations: int
    failures: int  # Subsets on which the learner failed.
    leak: tuple[str, ...] | None = None  # A few features that predict too well to be believed.
    failing: tuple[str, ...] = ()  # Features with which the learner always failed.
    worth: tuple[Worth, ...] | None = None
    related: dict[str, float] | None = None  # The q-values of the features that pass, surest first.


def result_of(ledger: Ledger) -> Result:
    """The answer or, if the run is unfinished, the best so far. It scores nothing, so it is quick."""
    problem, whole = ledger.problem, ledger.accounts[0]
    table = problem.table

    def named(features: tuple[int, ...]) -> tuple[str, ...]:
        return tuple(table.names[f] for f in features)

    run, trials = finished(ledger), whole.heats | whole.trials
    tested = run.folds if run else ()
    analysed = {analysis.__name__: analysis(run) if run else None for analysis in ANALYSES}
    members, choice = (whole.outcome.front, whole.outcome.choice) if whole.outcome else _so_far(ledger)
    learner = whole.brief.learner if whole.brief else problem.learner.name
    honest, tests = analysed["estimate"], whole.rankings.get(RELATED)
    if honest and not honest.signal:
        analysed["worth"] = ()
    return Result(
        format=FORMAT,
        status="complete" if ledger.finished else "interrupted",
        learner=learner,
        metric=problem.metric.name,
        settings=problem.settings,
        data=Data(
            table.rows,
            table.features,
            problem.table.sha256,
            table.target_name,
            table.classes,
            table.weights_name,
        ),
        selected=named(members[choice].features) if members and (honest is None or honest.signal) else (),
        front=tuple(
            FrontPoint(
                features=named(member.features),
                search_score=member.score,
                search_loss=member.loss,
                outer_loss=_outer_loss(member, learner, run),
                tree_size=None
                if learner_named(learner).size.counts_features or problem.priced
                else member.size,
                tree=member.tree,
                cost=problem.cost_of(member.features),
            )
            for member in members
        ),
        choice=choice if members else None,
        folds=tuple(
            Fold(outcome.learner, named(outcome.chosen), outcome.selected.loss if outcome.selected else None)
            for outcome in tested
        ),
        race={
            name: trials[name].score for name in LEARNERS if name in trials and problem.learner.name == AUTO
        },
        searched_rows=whole.outcome.rows if whole.outcome else None,
        searched_features=sum(map(len, whole.brief.genes)) + len(problem.forced) if whole.brief else None,
        evaluations=sum(account.evaluations for account in ledger.accounts),
        failures=sum(i.failures for a in ledger.accounts if a.checkpoint for i in a.checkpoint.islands)
        + sum(trial.failures for a in ledger.accounts for trial in a.trials.values()),
        failing=named(whole.outcome.failing) if whole.outcome else (),
        related={table.names[f]: q for f, q in zip(tests.features, tests.q_values, strict=False) if q <= FDR}
        if tests
        else None,
        **analysed,
    )


def front_so_far(ledger: Ledger, search: int = 0) -> tuple[Member, ...]:
    """The front of a search at its last checkpoint, smallest first."""
    brief, checkpoint = ledger.accounts[search].brief, ledger.accounts[search].checkpoint
    if brief is None or checkpoint is None:
        return ()
    front = Scored.from_points([p for i in checkpoint.islands for p in i.archive], len(brief.genes)).front()
    return tuple(
        Member(
            features=tuple(
                sorted([*ledger.problem.forced, *(f for g in np.flatnonzero(mask) for f in brief.genes[g])])
            ),
            score=score,
            loss=loss,
            size=size,
        )
        for mask, (score, loss, size) in zip(front.masks, front.scores.tolist(), strict=True)
    )


def _so_far(ledger: Ledger) -> tuple[tuple[Member, ...], int]:
    """With no time to measure standard errors, "not clearly worse" means within 5% of the best score."""
    front = front_so_far(ledger)
    good = (
        i for i, member in enumerate(front) if member.score <= front[-1].score + 0.05 * abs(front[-1].score)
    )
    return front, next(good, 0)


def _outer_loss(member: Member, learner: str, run: Finished | None) -> float | None:
    """The folds are put together as they are for the estimate."""
    if run is None:
        return None
    alike, metric, weights = [], run.problem.metric, run.problem.table.test_weights()
    for outcome, (_, test) in zip(run.folds, run.problem.outer, strict=True):
        if learner == outcome.learner or run.problem.priced:
            fitting = [other for other in outcome.front if other.size <= member.size]
        else:
            fitting = [other for other in outcome.front if len(other.features) <= len(member.features)]
        alike.append((fitting[-1] if fitting else outcome.front[0], test))
    if metric.pooled and (cells := [cell for other, _ in alike for cell in other.confusion]):
        truth, predicted, rows = np.array(cells).T
        return metric.pooled(
            truth.astype(np.int64), predicted.astype(float), rows.astype(float), metric.positive
        )
    defined = [
        (other.test_loss, (run.problem.table.target[test], weights[test]))
        for other, test in alike
        if other.test_loss is not None
    ]
    return (
        metric.over_folds(np.array([loss for loss, _ in defined]), [truth for _, truth in defined])
        if defined
        else None
    )
