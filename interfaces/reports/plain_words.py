"""The answer for a reader from outside the field."""

from ...selection.analysis.result import Result
from ...selection.metrics import metric_named
from ..text import counted, listed, quoted
from .evidence import amount
from .sentences import forced, loss

# By the name of a loss.
_MEANINGS = {
    "RMSE": "the typical size of a miss, with large misses counting extra",
    "MSE": "the average of the squared misses",
    "MAE": "the average size of a miss",
    "1 - R²": "the share of the variation that it left unexplained",
    "1 - ROC AUC": "how often it put two rows of different classes in the wrong order",
    "1 - F1": "a blend of missed cases and false alarms, from 0 for none to 1",
    "1 - macro F1": "a blend of missed cases and false alarms in every class, from 0 for none to 1",
    "1 - Harrell's C": "how often it gave the higher risk to the row that lasted longer",
    "1 - Uno's C": "how often it gave the higher risk to the row that lasted longer",
    "integrated Brier score": "the average of the squared misses of its chances of surviving",
    "Poisson deviance": "how far the counts were from those that it expected",
    "Gamma deviance": "how far the amounts were from those that it expected",
    "Tweedie deviance": "how far the amounts were from those that it expected",
    "log loss": "a penalty for being unsure, and a large one for being sure and wrong",
}


def plain_answer(result: Result) -> str:
    data, estimate = result.data, result.estimate
    asked = (
        f"Skerry looked for the columns (features) of this table that help to predict {quoted(data.target)}."
    )
    if result.status == "interrupted":
        found = (
            " These are the best that it had found, and may change if it goes on." if result.selected else ""
        )
        return f"{asked} It was stopped before the end.{found}"
    if not result.selected:
        return f"{asked} On rows that were held back as a test, what it found did not clearly beat a blind guess."
    cost = result.front[result.choice or 0].cost if result.settings.priced else None
    price = "" if cost is None else f", at a cost of {amount(cost)}"
    parts = [asked, f"It recommends {len(result.selected):,} of the {data.features:,}{price}."]
    if held := forced(result):
        parts.append(f"{listed(held)} {'were' if held[1:] else 'was'} forced in, not chosen.")
    if estimate:
        others = (
            (f"with all {counted(data.features, 'column')}", estimate.all_features),
            ("for a blind guess", estimate.no_features),
        )
        against = " and ".join(
            f"{loss(value, result.metric)} {how}" for how, value in others if value is not None
        )
        parts.append(
            f"On rows that were held back as a test, a model built this way {_did(estimate.selected, result.metric)}."
        )
        parts += [f"That compares with {against}."] if against else []
    return " ".join(parts)


def _did(value: float, name: str) -> str:
    metric, figure = metric_named(name), loss(value, name)
    if metric.percent:
        return f"was wrong {figure} of the time" + (
            ", counting each class equally" if metric.by_class else ""
        )
    return f"scored {figure} in {metric.loss_name} ({_MEANINGS.get(metric.loss_name, 'lower is better')})"
