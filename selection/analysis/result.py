"""The answer of a run, as `result.json` holds it."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import msgspec
import numpy as np

from ..choice.curve import by_search_score, offered, point_at
from ..data.settings import Settings
from ..filters import RELATED
from ..filters.base import FDR
from ..learners import AUTO
from ..records import FAILED, Member, Part
from ..run.ledger import Ledger
from ..searches.scored import Scored, front_of
from ..targets import CLASSES, KINDS, NUMBERS
from ..targets.base import Kind
from .base import Finished, finished
from .design import Design, design
from .estimate import Estimate, estimate
from .explanation import Explanation, explanation
from .leak import leak
from .performance import Performance, performance
from .ratios import Ratio, ratios
from .stability import Stability, stability
from .survival import Survival, survival
from .worth import Worth, worth

FORMAT = 1

# Each fills the field of `Result` that has its name. The field is None until the run is complete.
ANALYSES: tuple[Callable[[Finished], Any], ...] = (
    estimate,
    stability,
    leak,
    ratios,
    survival,
    worth,
    performance,
    explanation,
    design,
)


class Data(msgspec.Struct, frozen=True):
    rows: int
    features: int
    sha256: str
    target: str
    classes: tuple[str, ...]  # Empty for any other kind of target.
    weights: str | None = None  # The name of the rows' weights, if they have any.
    positive: str | None = None  # Of two classes, the one that metrics and thresholds are about.
    kind: Literal[*KINDS] | None = None  # type: ignore[valid-type]  # Of the target. Before 0.3.0, `classes` alone told it.
    partner: str | None = None  # The column of events or exposures that completes the target.
    event: str | None = None  # The value of that column which stands for the event.
    longest: float | None = None  # Of survival times.

    @property
    def target_kind(self) -> Kind:
        return KINDS[self.kind] if self.kind else CLASSES if self.classes else NUMBERS


class FrontPoint(msgspec.Struct, frozen=True, omit_defaults=True):
    features: tuple[str, ...]
    search_score: float  # What the search minimised.
    search_loss: float  # The metric on the search's own folds. Both are optimistic.
    # The test loss of each outer fold's best subset that is no larger than this one.
    outer_loss: float | None = None
    tree_size: float | None = None  # Averaged over the inner folds.
    tree: str | None = None
    cost: float | None = None
    blend: dict[str, float] = {}  # Each learner's weight in this point's model, the largest first.
    tuning: dict[str, tuple[float, ...]] = {}  # What the inner folds chose for each of them.

    def parts(self, learner: str) -> tuple[Part, ...]:
        """A point from before 0.3.0 has no blend, and its model is the result's `learner`."""
        weights = self.blend or {learner: 1.0}
        return tuple(
            Part(learner=name, weight=w, tuning=self.tuning.get(name, ())) for name, w in weights.items()
        )


class Fold(msgspec.Struct, frozen=True):
    learner: str
    selected: tuple[str, ...]
    loss: float | None


class Result(msgspec.Struct, frozen=True):
    format: int
    status: Literal["complete", "interrupted"]
    learner: str  # Under `auto`, the largest part of the recommended point's blend.
    metric: str
    settings: Settings
    data: Data
    selected: tuple[str, ...]
    front: tuple[FrontPoint, ...]
    choice: int | None  # The point of the front that the search picked, even if there is no signal.
    estimate: Estimate | None
    stability: Stability | None
    folds: tuple[Fold, ...]
    race: dict[str, float]  # Under `auto`, the best search score of each learner's islands on all rows.
    searched_rows: int | None  # Fewer than the table's if they were sampled.
    searched_features: int | None  # Fewer than the table's if they were screened.
    evaluations: int
    failures: int  # Subsets on which the learner failed.
    leak: tuple[str, ...] | None = None  # A few features that predict too well to be believed.
    failing: tuple[str, ...] = ()  # Features with which the learner always failed.
    worth: tuple[Worth, ...] | None = None
    related: dict[str, float] | None = None  # The q-values of the features that pass, surest first.
    blend: dict[str, float] = {}  # That of the recommended point.
    sets: tuple[tuple[str, ...], ...] = ()  # Features that a test found to matter together.
    # Of two classes, the probability of `data.positive` above which it is predicted, if that is not a half.
    threshold: float | None = None
    ratios: tuple[Ratio, ...] | None = None
    survival: Survival | None = None
    performance: Performance | None = None
    explanation: Explanation | None = None
    design: Design | None = None

    def __getitem__(self, key: str) -> Any:
        """A copy of a field as `result.json` has it, in plain lists and dicts."""
        if key not in self.__struct_fields__:
            raise KeyError(key)
        return msgspec.json.decode(msgspec.json.encode(getattr(self, key)))

    def __iter__(self) -> Iterator[str]:
        return iter(self.__struct_fields__)

    def keys(self) -> tuple[str, ...]:
        return self.__struct_fields__


def result_of(ledger: Ledger) -> Result:
    """The answer or, if the run is unfinished, the best so far. It scores nothing, so it is quick."""
    problem, whole = ledger.problem, ledger.accounts[0]
    table = problem.table

    def named(features: tuple[int, ...]) -> tuple[str, ...]:
        return tuple(table.names[f] for f in features)

    run, of_model = finished(ledger), ledger.plan.measure.of_model
    analysed = {analysis.__name__: analysis(run) if run else None for analysis in ANALYSES}
    if whole.outcome:
        members = offered(problem, whole.outcome.front)
        choice = members.index(run.choice if run else whole.outcome.front[whole.outcome.choice])
    else:
        choice = by_search_score(members := front_so_far(ledger))
    blend = members[choice].blend if members else ()
    honest, metric = analysed["estimate"], problem.metric
    if honest and not honest.signal:
        analysed["worth"], analysed["explanation"] = (), None
    losses = [_outer_loss(member, ledger) if run else None for member in members]
    if honest:
        losses[choice] = honest.selected
    tilt = (
        metric.tilt(table, np.arange(table.rows)) if metric.two_classes and problem.learner.smoothed else None
    )
    return Result(
        format=FORMAT,
        status="complete" if ledger.finished else "interrupted",
        learner=blend[0].learner if blend else whole.brief.learner if whole.brief else problem.learner.name,
        metric=problem.metric.name,
        settings=problem.settings,
        data=Data(
            table.rows,
            table.features,
            problem.table.sha256,
            table.target_name,
            table.classes,
            table.weights_name,
            table.classes[metric.positive] if metric.two_classes else None,
            table.kind.name,
            table.partner_name,
            table.event,
            float(table.kind.plain(table.target).max()) if table.kind.over_time else None,
        ),
        selected=named(members[choice].features) if members and (honest is None or honest.signal) else (),
        front=tuple(
            FrontPoint(
                features=named(member.features),
                search_score=member.score,
                search_loss=member.loss,
                outer_loss=loss,
                tree_size=member.size if of_model else None,
                tree=member.tree,
                cost=problem.cost_of(member.features),
                blend={part.learner: part.weight for part in member.blend},
                tuning={part.learner: part.tuning for part in member.blend if part.tuning},
            )
            for member, loss in zip(members, losses, strict=True)
        ),
        choice=choice if members else None,
        folds=tuple(
            Fold(member.blend[0].learner, named(member.features), fold.selected.loss)
            for member, fold in (zip(run.choices, run.folds, strict=True) if run else ())
        ),
        race=_best_scores(ledger) if problem.learner.name == AUTO else {},
        searched_rows=whole.outcome.rows if whole.outcome else None,
        searched_features=sum(map(len, whole.brief.genes)) + len(problem.forced) if whole.brief else None,
        evaluations=sum(account.evaluations for account in ledger.accounts),
        failures=sum(i.failures for a in ledger.accounts if a.checkpoint for i in a.checkpoint.islands),
        failing=named(whole.outcome.failing) if whole.outcome else (),
        related=_related(ledger),
        blend={part.learner: part.weight for part in blend},
        sets=tuple(named(found) for ranking in whole.rankings.values() for found in ranking.sets),
        threshold=None if tilt is None else round(float(1 - tilt[metric.positive] / tilt.sum()), 6),
        **analysed,
    )


def front_so_far(ledger: Ledger, search: int = 0) -> list[Member]:
    """The front of a search at its last checkpoint, smallest first. Each point has the learner that scored it."""
    problem, brief, checkpoint = (
        ledger.problem,
        ledger.accounts[search].brief,
        ledger.accounts[search].checkpoint,
    )
    if brief is None or checkpoint is None:
        return []
    points = [(point, island.index) for island in checkpoint.islands for point in island.archive]
    scored, members = Scored.from_points([point for point, _ in points], len(brief.genes)), []
    for place in front_of(scored.scores, scored.masks.sum(axis=1)):
        (point, island), genes = points[place], np.flatnonzero(scored.masks[place])
        learner = ledger.plan.learner_of(island).name if brief.learner == AUTO else brief.learner
        members.append(
            Member(
                features=tuple(sorted([*problem.forced, *(f for g in genes for f in brief.genes[g])])),
                score=point.score,
                loss=point.loss,
                size=point.size,
                blend=(Part(learner=learner, weight=1.0),),
            )
        )
    return offered(problem, members)


def _best_scores(ledger: Ledger) -> dict[str, float]:
    checkpoint, best = ledger.accounts[0].checkpoint, dict[str, float]()
    for island in checkpoint.islands if checkpoint else ():
        name = ledger.plan.learner_of(island.index).name
        best[name] = min([best.get(name, FAILED), *(point.score for point in island.archive)])
    return best


def _related(ledger: Ledger) -> dict[str, float] | None:
    """A member of a set has the lower of its own q-value and the set's corrected p-value."""
    rankings, names = ledger.accounts[0].rankings, ledger.problem.table.names
    if RELATED not in rankings:
        return None
    ordered = (rankings[name] for name in sorted(rankings))
    tests = (pair for ranking in ordered for pair in zip(ranking.q_values, ranking.features, strict=False))
    found: dict[str, float] = {}
    for q_value, feature in sorted(tests, key=lambda test: test[0]):
        if q_value <= FDR:
            found.setdefault(names[feature], q_value)
    return found


def _outer_loss(member: Member, ledger: Ledger) -> float | None:
    """Of the outer folds' points of that size. They are put together as they are for the estimate."""
    problem, metric = ledger.problem, ledger.problem.metric
    fronts = (offered(problem, a.outcome.front) for a in ledger.accounts[1:] if a.outcome)
    alike = [
        (f[point_at(f, member.bound)], test) for f, (_, test) in zip(fronts, problem.outer, strict=False)
    ]
    if metric.pooled and (cells := [cell for other, _ in alike for cell in other.confusion]):
        truth, predicted, rows = np.array(cells).T
        return metric.pooled(
            truth.astype(np.int64), predicted.astype(float), rows.astype(float), metric.positive
        )
    weights = problem.table.test_weights()
    defined = [
        (other.test_loss, (problem.table.target[test], weights[test]))
        for other, test in alike
        if other.test_loss is not None
    ]
    if not defined:
        return None
    return metric.over_folds(np.array([loss for loss, _ in defined]), [truth for _, truth in defined])
