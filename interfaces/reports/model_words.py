"""What is said of a model, in words."""

from collections.abc import Callable, Sequence

from ...selection.analysis.performance import Figure
from ...selection.analysis.result import Result
from ...selection.model.effects import Effect
from ..export.card import Card
from ..text import counted, listed, quoted
from . import sentences

FIGURES = {
    "auc": "AUC",
    "log_loss": "Log loss",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
    "concordance": "Harrell's C",
    "d2": "Deviance explained",
    "actual_to_expected": "Actual to expected",
}
_WITH = {
    "rises": "rises with",
    "falls": "falls with",
    "rises, then falls": "peaks in the middle of",
    "falls, then rises": "dips in the middle of",
    "flat": "on average hardly moves with",
}
_MOST_TOLD = 8


def model(card: Card) -> str:
    return f"{sentences.blend(card.blend)} on {counted(len(card.inputs), 'feature')}"


def threshold(card: Card) -> str:
    return sentences.line_between(card.threshold, card.positive, card.metric, next(iter(card.blend)))


def number(value: float) -> str:
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e12 else f"{value:z#.3g}".rstrip(".")


def cells(figure: Figure | None, worded: Callable[[float], str] = number) -> list[str]:
    """Its value and its interval."""
    return [worded(figure.value), " to ".join(map(worded, figure.interval))] if figure else ["", ""]


def figures(result: Result) -> str:
    """On one line."""
    if not (result.performance and result.selected):
        return ""
    own = [(FIGURES[name], figure.value) for name, figure in result.performance.figures.items()]
    told = [
        f"{name if name.isupper() or name.startswith('Brier') else name.lower()} {number(value)}"
        for name, value in own
        if name not in (sentences.loss_title(result.metric), FIGURES["calibration_intercept"])
    ]
    return ", ".join(told)


def direction(effect: Effect) -> str:
    """Of its first curve."""
    if effect.direction != "differs":
        return effect.direction
    top = _highest(effect)
    return "is highest where it is missing" if top is None else f"is highest at {quoted(top)}"


def directions(result: Result) -> list[str]:
    """A sentence for each class that the first features bear on most, or one for the target."""
    effects = result.explanation.effects[:_MOST_TOLD] if result.explanation else ()
    return [
        f"The {predicted(result, quoted(about))} "
        + _joined([own for own in effects if next(iter(own.curves)) == about])
        for about in dict.fromkeys(next(iter(own.curves)) for own in effects)
    ]


def predicted(result: Result, name: str) -> str:
    """What an effect's curve of that name shows."""
    kind = result.data.target_kind
    return (
        "risk of the event"
        if kind.over_time
        else f"{'probability of' if kind.nominal else 'predicted'} {name}"
    )


def _joined(effects: Sequence[Effect]) -> str:
    alike = {way: [own.feature for own in effects if own.direction == way] for way in _WITH}
    parts = [f"{_WITH[way]} {listed(names, most=_MOST_TOLD)}" for way, names in alike.items() if names]
    parts += [
        f"is highest where {quoted(own.feature)} is {'missing' if (top := _highest(own)) is None else quoted(top)}"
        for own in effects
        if own.direction == "differs"
    ]
    return f"{'; '.join(parts)}."


def _highest(effect: Effect) -> float | str | None:
    curve = next(iter(effect.curves.values()))
    return effect.values[curve.index(max(curve))]
