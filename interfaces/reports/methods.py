"""A paragraph for the methods section of a paper, true of one run."""

from ...selection.analysis.design import Design
from ...selection.analysis.result import Result
from ...selection.choice.rule import TOLERANCE
from ...selection.learners import AUTO
from ...selection.metrics import metric_named
from ..text import counted, listed, quoted
from . import model_words, sentences

_LEARNERS = {
    "linear": "a penalised linear model",
    "kernel": "kernel ridge regression",
    "boost": "gradient-boosted trees",
    "nb": "naive Bayes",
    "nb-discrete": "naive Bayes on discretised features",
    "knn": "nearest neighbours",
    "c45": "a C4.5 decision tree",
}


def methods(result: Result, version: str) -> str:
    """Empty unless the run is complete."""
    if not (design := result.design):
        return ""
    data, settings = result.data, result.settings
    weighted = f", weighted by {quoted(data.weights)}" if data.weights else ""
    censored = f" (censored unless {quoted(data.partner)} was {quoted(data.event)})"
    partner = censored if data.event else f" (for a unit of {quoted(data.partner)})" if data.partner else ""
    search = "a genetic search on a ring of islands" if design.by_rule else f'the search "{settings.search}"'
    learners = list(result.race) if settings.learner == AUTO and result.race else [result.learner]
    parts = [
        f"Features that predict {quoted(data.target)}{partner} were selected with Skerry {version} "
        f"(seed {settings.seed}) from {counted(data.features, 'candidate')} in {counted(data.rows, 'row')}{weighted}.",
        f"Subsets were proposed by {search}, and scored with {_and([_learner(name) for name in learners])}.",
        _rule(result, design),
        _answer(result),
        _estimate(result),
        *sentences.caveats(result),
    ]
    return " ".join(filter(None, parts))


def _rule(result: Result, design: Design) -> str:
    settings, parts = result.settings, []
    if design.folds:
        how = ["kept each group of rows whole"] * design.grouped
        how += ["each tested on rows later than its training rows"] * design.in_time_order
        parts.append(
            f"The whole search was repeated on the training rows of each of {design.folds} outer folds"
            f"{f', which {_and(how)}' if how else ''}."
        )
    tolerance = TOLERANCE if settings.tolerance is None else settings.tolerance
    parts.append(
        f"The size was the {'cheapest' if settings.priced else 'smallest'} whose score on those folds' test rows was "
        f"within one paired standard error of the best, plus {100 * tolerance:g}% of the best's gain over guessing, "
        "and the subset of that size came from a search on all rows."
        if design.by_rule
        else "The subset was that search's own choice on all rows."
    )
    if settings.max_features is not None:
        parts.append(f"At most {counted(settings.max_features, 'feature')} could be kept.")
    if settings.max_cost is not None:
        parts.append(f"The features could cost at most {settings.max_cost:g}.")
    if forced := sentences.forced(result):
        parts.append(f"Every subset had to include {listed(forced, most=20)}.")
    return " ".join(parts)


def _answer(result: Result) -> str:
    if not result.selected:
        p_value = result.estimate.p_value if result.estimate else 1
        return f"No feature was kept, since the predictions were not clearly better than chance (p = {p_value:.2g})."
    weights = [f"{_learner(name)} ({weight:.0%})" for name, weight in result.blend.items()]
    model = f"a weighted average of {_and(weights)}" if weights[1:] else _learner(result.learner)
    kept = f"{counted(len(result.selected), 'feature')}, {listed(result.selected, most=20)}"
    return f"This kept {kept}, modelled by {model}."


def _estimate(result: Result) -> str:
    if not (estimate := result.estimate):
        return "Performance on unseen rows was not estimated."

    def loss(value: float) -> str:
        return sentences.loss(value, result.metric)

    name = metric_named(result.metric).loss_name
    others = {"all features": estimate.all_features, "none": estimate.no_features}
    against = _and([f"{loss(value)} with {name}" for name, value in others.items() if value is not None])
    how = ", each at the size that the other folds chose" if result.design and result.design.by_rule else ""
    text = (
        f"On the outer folds' test rows{how}, the {name} was {loss(estimate.selected)} "
        f"(95% interval {' to '.join(map(loss, estimate.interval))}){f', against {against}' if against else ''}."
    )
    figures = result.performance.figures if result.performance and result.selected else {}
    titles = {"auc": "the AUC", "calibration_slope": "the calibration slope", "r2": "R²"}
    more = [
        "{} was {} ({})".format(titles[n], *model_words.cells(figures[n])) for n in titles if n in figures
    ]
    return f"{text} On the same rows, {_and(more)}." if more else text


def _learner(name: str) -> str:
    return _LEARNERS.get(name) or name.removeprefix("estimator:")


def _and(parts: list[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)
