"""What a test means, in words, and its report. The terminal and the page say the same things."""

from ...selection.analysis.performance import Figure
from ...selection.model.drift import Drift
from ..export.card import Card
from ..reports import model_words, sentences
from ..reports.document import standalone
from ..text import counted, quoted
from . import Validation, exceeds

_HEADLINES = {
    "held up": "The model held up",
    "worse": "The model did not hold up",
    "no better than guessing": "The model did not hold up",
    "too few rows": "These rows cannot tell whether the model held up",
    "not unseen": "This is no fair test: the model was trained on some of these rows",
    "no estimate": "The run has no estimate to compare with",
}
_CHANGES = {"higher": "is higher", "lower": "is lower", "other": "is spread differently"}
_SLOPES = (0.8, 1.25)
_LEAST_INTERCEPT = 0.2


def headline(test: Validation) -> str:
    return _HEADLINES[test.verdict]


def verdict(test: Validation) -> str:
    ours, name = test.performance.figures, sentences.loss_title(test.metric)
    both = ""
    if test.loss:
        both = f"{name}: {sentences.loss(test.loss.value, test.metric)} on these {counted(test.rows, 'row')}"
        expected = test.estimate.selected if test.estimate else test.outer_loss
        both += (
            ". "
            if expected is None
            else f", where the run estimated {sentences.loss(expected, test.metric)}. "
        )
    worse = "That is clearly worse."
    if exceeds(before := test.estimated_figures.get("auc"), now := ours.get("auc")) and before and now:
        worse = (
            f"The AUC fell from {before.value:.3f} to {now.value:.3f}, which is more than chance explains."
        )
    return (
        both
        + {
            "held up": "That is no worse than chance explains.",
            "worse": worse,
            "no better than guessing": "Here its predictions are not clearly better than guessing.",
            "too few rows": "There are too few rows, or too few of one class, to tell it from guessing.",
            "not unseen": "The figures flatter it. Test it on other rows.",
            "no estimate": "",
        }[test.verdict]
    ).strip()


def findings(test: Validation) -> list[str]:
    return list(filter(None, [_overlap(test), _drift(test), _target(test), _calibration(test)]))


def figures(test: Validation) -> list[list[str]]:
    """A name, then a value and an interval for these rows, and the same for the run."""

    def loss(figure: Figure | None) -> list[str]:
        return model_words.cells(figure, lambda value: sentences.loss(value, test.metric))

    expected = loss(Figure(test.estimate.selected, test.estimate.interval) if test.estimate else None)
    if not test.estimate and test.outer_loss is not None:
        expected[0] = sentences.loss(test.outer_loss, test.metric)
    first = [sentences.loss_title(test.metric), *loss(test.loss), *expected]
    others = (
        [
            model_words.FIGURES[name],
            *model_words.cells(own),
            *model_words.cells(test.estimated_figures.get(name)),
        ]
        for name, own in test.performance.figures.items()
    )
    return [first, *(row for row in others if row[0] != first[0])]


def page(test: Validation, card: Card, name: str, notes: list[str]) -> str:
    facts = {
        "name": name,
        "about": f"{counted(test.rows, 'row')}, predicting {test.target}",
        "headline": headline(test),
        "sound": test.verdict == "held up",
        "verdict": verdict(test),
        "findings": findings(test),
        "figures": figures(test),
        "performance": test.performance,
        "data": {"classes": test.classes, "positive": test.positive, "target": test.target},
        "threshold": card.threshold,
        "drift": [
            (own.column, f"{own.index:.2f}", _change(own) if own.drifted else "")
            for own in sorted(test.drift, key=lambda own: (not own.drifted, -own.index))
        ],
        "notes": notes,
        "footer": f"The model is {model_words.model(card)}, from Skerry {card.version}.",
    }
    return standalone("test", facts)


def _overlap(test: Validation) -> str:
    own = test.overlap
    if not own.rows:
        return ""
    if not own.exact:
        return (
            f"About {own.rows:,} of these rows were also in training, judging by the chosen columns. A test of the "
            "run's folder compares more columns, and names the rows if it can."
        )
    some = ", ".join(map(str, own.places[:5])) + (f" and {own.rows - 5:,} more" if own.rows > 5 else "")
    were = "1 row was" if own.rows == 1 else f"{own.rows:,} rows were"
    then = f", and {'is' if own.rows == 1 else 'are'} left out" if own.left_out else ""
    return f"{were} also in training{then}: {'row' if own.rows == 1 else 'rows'} {some}."


def _change(own: Drift) -> str:
    were, are = own.missing
    return _CHANGES.get(own.change) or f"is missing or unknown in {are:.0%} of the rows, against {were:.0%}"


def _drift(test: Validation) -> str:
    drifted = sorted((own for own in test.drift if own.drifted), key=lambda own: -own.index)
    if not drifted:
        return "No chosen column has clearly drifted."
    more = f"; and {len(drifted) - 6:,} more" if len(drifted) > 6 else ""
    return (
        f"Drifted since training: {'; '.join(f'{quoted(d.column)} {_change(d)}' for d in drifted[:6])}{more}."
    )


def _target(test: Validation) -> str:
    if not test.target_drift.drifted:
        return ""
    change = "has other shares of its classes" if test.classes else _change(test.target_drift)
    return f"The target {change} than in training, which moves the figures too."


def _calibration(test: Validation) -> str:
    slope, intercept = (
        test.performance.figures.get(f"calibration_{part}") for part in ("slope", "intercept")
    )
    faults = []
    if slope and not (slope.interval[1] >= _SLOPES[0] and slope.interval[0] <= _SLOPES[1]):
        faults.append("too extreme" if slope.value < 1 else "too cautious")
    if intercept and max(intercept.interval[0], -intercept.interval[1]) > _LEAST_INTERCEPT:
        faults.append("too high" if intercept.value < 0 else "too low")
    whose = "each row's likeliest class" if test.positive is None else quoted(test.positive)
    return f"For these rows, the probabilities of {whose} are {' and '.join(faults)}." if faults else ""
