"""What a result means, in words. The terminal, the monitor and the report say the same things."""

import math
import shlex
from collections.abc import Sequence
from pathlib import Path

from ...agents.invite import learner_options
from ...selection.analysis.result import Result
from ...selection.analysis.stability import agreement
from ...selection.learners import learner_named
from ...selection.metrics import metric_named
from ...selection.records import FAILED
from ..text import LEAK, counted, leak_line, listed, quoted


def loss(value: float | None, metric: str) -> str:
    if value is None or value >= FAILED:
        return "failed"
    return f"{value:.1%}" if metric_named(metric).percent else figure(value)


def figure(value: float) -> str:
    """As `figure` in the pages' dom.js."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e12 else f"{value:#.3g}".rstrip(".")


def loss_title(metric: str) -> str:
    name = metric_named(metric).loss_name
    return name[0].upper() + name[1:]


def headline(result: Result) -> str:
    share = f"{len(result.selected):,} of {counted(result.data.features, 'feature')}"
    if result.status == "interrupted":
        return (
            f"Interrupted. Best so far: {share}"
            if result.selected
            else "Interrupted before any subset was found"
        )
    if result.estimate and not result.estimate.signal:
        return "No signal: nothing beat guessing, so no feature is recommended"
    return f"Keep {share}"


def verdict(result: Result) -> str:
    """The one thing to know about the answer."""
    estimate = result.estimate
    if result.status == "interrupted":
        return "It has not been tested on unseen rows." if result.selected else "The run can be resumed."
    if estimate is None:
        cause = "No outer fold could be scored" if result.settings.outer else "There were no outer folds"
        return f"{cause}, so nothing says how well they do on unseen rows, or that they beat guessing."
    if not estimate.signal:
        return (
            f"On unseen rows the predictions were not clearly better than chance (p = {estimate.p_value:.2g}; "
            "signal needs under 0.01). More rows or another learner may find what this run could not."
        )
    low, high = estimate.interval
    if (
        result.data.target_kind.tamed
        and low <= estimate.selected / 4
        and estimate.selected >= 0.9 * (estimate.no_features or math.inf)
    ):
        return "There is signal, but a few very large misses decide the loss, with features or without."
    if estimate.no_features is not None and estimate.selected >= estimate.no_features:
        name = metric_named(result.metric).loss_name
        return f"There is signal, but too little to bring the {name} below that of no features."
    if estimate.all_features is None:
        return "They beat guessing. The learner failed on all features together."
    # A result from before 0.3.0 has no paired interval, and only that of the estimate to go by.
    least, most = estimate.difference_interval or (low - estimate.all_features, high - estimate.all_features)
    if least > 0:
        return "All features together did better: cut the table only if fewer columns are worth that."
    if estimate.all_features_rows and estimate.all_features_rows < (estimate.selected_rows or math.inf):
        return "They beat guessing. The comparison with all features is uneven: that model learned from fewer rows."
    if most < 0:
        return "On unseen rows, selecting did better than keeping every feature."
    if estimate.all_features < estimate.selected:
        return "All features together did a little better, but within the interval."
    return "On unseen rows, selecting did no worse than keeping every feature."


def alarms(result: Result, raised: Sequence[str]) -> list[str]:
    """What may make the answer wrong: those `raised` when the table was read, and a leak that only the search found."""
    if not result.leak or any(line.startswith(LEAK) for line in raised):
        return list(raised)
    subject = f"{listed(result.leak)} {'together predict' if result.leak[1:] else 'alone predicts'}"
    return [*raised, leak_line(subject, result.data.target, "almost perfectly")]


def groups(result: Result) -> list[list[str]]:
    """The features that go together. Sets that share a feature are one."""
    merged: list[list[str]] = []
    for bundle in result.settings.together:
        joined = [name for group in merged if set(group) & set(bundle) for name in group]
        merged = [group for group in merged if group[0] not in joined]
        merged.append(list(dict.fromkeys([*joined, *bundle])))
    return [group for group in merged if group[1:]]


def forced(result: Result) -> list[str]:
    """The features that every subset had to have: those kept, and those that go together with one."""
    kept = result.settings.keep
    mates = (name for group in groups(result) if set(group) & set(kept) for name in group)
    return list(dict.fromkeys([*kept, *mates]))


def sureness(result: Result) -> str:
    """How far the outer folds agree. Agreeing on noise, or on what was forced, is no evidence."""
    if not result.stability:
        return ""
    if result.estimate and not result.estimate.signal:
        return "With no signal there is no choice to be sure of, however often the search picked the same columns."
    held = set(forced(result))
    if not held:
        return stability(result.stability.index)
    free = [share for name, share in result.stability.frequency.items() if name not in held]
    if not any(free):
        return "No outer fold added a feature to those that were forced."
    return f"{stability(agreement(free, len(result.folds), result.stability.shared))} Forced features are not counted."


def resume_command(folder: Path, learner: str) -> str:
    return shlex.join(["skerry", "resume", str(folder), *learner_options(learner_named(learner).imports)])


def stability(index: float) -> str:
    if index >= 0.75:
        return f"Stability {index:.2f}: the outer folds chose much the same features."
    if index >= 0.4:
        return f"Stability {index:.2f}: the outer folds agree on a core, and differ on the rest."
    return (
        f"Stability {index:.2f}: the outer folds agree little beyond chance, so other subsets may do as well."
    )


def search_score(result: Result) -> str:
    if result.choice is None:
        return ""
    point, metric = result.front[result.choice], metric_named(result.metric)
    seen = f"{metric.loss_name} {loss(point.search_loss, result.metric)}"
    if point.search_score != point.search_loss and learner_named(result.learner).smoothed:
        kind = f"{metric.search_score}; " if metric.search_score else ""
        seen = f"{figure(point.search_score)} ({kind}{seen})"
    return f"Search score, optimistic: {seen}."


def model(result: Result, point: int) -> str:
    """What predicts with a point of the front."""
    return blend(result.front[point].blend or {result.learner: 1.0})


def blend(weights: dict[str, float]) -> str:
    if len(weights) < 2:
        return next(iter(weights))
    *others, last = (f"{name} ({weight:.0%})" for name, weight in weights.items())
    return f"a blend of {', '.join(others)} and {last}"


def learner(result: Result) -> str:
    if result.choice is None or len(result.blend) < 2:
        return f"Learner: {result.learner}."
    return f"Model: {model(result, result.choice)}."


def threshold(result: Result) -> str:
    return line_between(result.threshold, result.data.positive, result.metric, result.learner)


def line_between(threshold: float | None, positive: str | None, metric: str, learner: str) -> str:
    """Where a balanced metric has put the line between the classes."""
    if threshold is not None:
        where = f"{quoted(positive or '')} is predicted where its probability is over {threshold:.3g}"
    elif metric_named(metric).evens_classes and learner_named(learner).smoothed:
        where = "the class is predicted whose probability is highest against its share of the rows"
    else:
        return ""
    return f"Probabilities are those of the real class shares. So that classes count alike, {where}."


def against_all_features(result: Result) -> str:
    estimate = result.estimate
    if not (
        estimate and estimate.difference_interval and estimate.all_features is not None and result.selected
    ):
        return ""
    scale, unit = (100, " points") if metric_named(result.metric).percent else (1, "")
    gap, low, high = (
        scale * x for x in (estimate.selected - estimate.all_features, *estimate.difference_interval)
    )
    style = "+z.1f" if unit else "+z.3g"
    return f"Selected less all features: {gap:{style}}{unit} (95% interval {low:{style}} to {high:{style}})."


def caveats(result: Result) -> list[str]:
    """What the run left out."""
    data, lines = result.data, []
    if result.searched_rows and result.searched_rows < data.rows:
        lines.append(f"The search used a sample: {result.searched_rows:,} of {data.rows:,} rows.")
    if result.searched_features and result.searched_features < data.features:
        lines.append(
            f"The features were screened: {result.searched_features:,} of {data.features:,} were searched."
        )
    if result.estimate:
        sampled = {"selected": result.estimate.selected_rows, "all": result.estimate.all_features_rows}
        lines += [
            f"In the outer folds, the model on {which} features learned from a sample of {rows:,} rows."
            for which, rows in sampled.items()
            if rows
        ]
    if result.failures:
        lines.append(
            f"The learner failed on {counted(result.failures, 'subset')}, which could not be chosen."
        )
    if result.settings.time_limit is not None:
        lines.append("With a time limit, another machine may give another answer.")
    return lines
