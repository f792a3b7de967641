"""What the report's sections on the model need beyond the result, already in words."""

import math
from typing import Any

from ...selection.analysis.result import Result
from ...selection.model.coefficients import Coefficient
from . import model_words
from .methods import methods

_MOST_COLUMNS = 6


def model_facts(result: Result, version: str) -> dict[str, Any]:
    figures = result.performance.figures if result.performance else {}
    effects = result.explanation.effects if result.explanation else ()
    return {
        "figures": [[model_words.FIGURES[name], *model_words.cells(own)] for name, own in figures.items()],
        "directions": [(next(iter(own.curves)), model_words.direction(own)) for own in effects],
        "predicted": model_words.predicted(
            result, result.data.positive or ("a class" if result.data.classes else result.data.target)
        ),
        "coefficients": _coefficients(result),
        "methods": methods(result, version),
    }


def _coefficients(result: Result) -> dict[str, Any] | None:
    if not (result.explanation and (entries := result.explanation.coefficients)):
        return None
    names, odds = list(entries[0].values)[:_MOST_COLUMNS], result.data.positive is not None
    rows = []
    for entry in entries:
        values = [entry.values[name] for name in names]
        ratio = [f"{math.exp(min(values[0], 700)):.4g}" if entry.feature is not None else ""] * odds
        rows.append([entry.feature, _term(entry), *(f"{value:+.4g}" for value in values), *ratio])
    titles = ["Coefficient", *["Odds ratio"] * odds] if len(names) == 1 else names
    return {"titles": titles, "rows": rows, "baseline": entries[0].baseline}


def _term(entry: Coefficient) -> str:
    if entry.feature is None:
        return "intercept"
    if entry.missing:
        return f"missing, against {entry.against or 'the mean'}"
    return "for each unit more" if entry.category is None else f"{entry.category}, against {entry.against}"
