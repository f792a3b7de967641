"""Metrics, by scikit-learn's names, as losses: lower is better."""

import difflib
from dataclasses import dataclass
from typing import Any

import numpy as np

from .errors import InputError
from .table import Table

# The metrics with a compiled path, and what each one's loss is called.
CLASSIFICATION = {
    "accuracy": "error",
    "balanced_accuracy": "balanced error",
    "neg_log_loss": "log loss",
    "f1": "1 - F1",
    "f1_macro": "1 - macro F1",
    "roc_auc": "1 - ROC AUC",
}
REGRESSION = {
    "neg_root_mean_squared_error": "RMSE",
    "neg_mean_squared_error": "MSE",
    "neg_mean_absolute_error": "MAE",
    "r2": "1 - R²",
}
FRACTIONS = {"accuracy", "balanced_accuracy", "f1", "f1_macro", "roc_auc"}  # Their losses lie in [0, 1].
_ALIASES = {
    "log_loss": "neg_log_loss",
    "rmse": "neg_root_mean_squared_error",
    "mse": "neg_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "auc": "roc_auc",
}


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    positive: int = 1  # The class that F1 is about.
    scorer: Any = None  # A user's own scikit-learn scorer, which `name` then only labels.
    labels: Any = None  # The classes as that scorer knows them, in the table's order.

    @property
    def compiled(self) -> bool:
        return self.scorer is None and (self.name in CLASSIFICATION or self.name in REGRESSION)

    def as_loss(self, score: float) -> float:
        """A scikit-learn score, for which higher is better, as a loss."""
        return -score if self.name.startswith("neg_") else 1 - score


def loss_name(metric: str) -> str:
    other = metric.removeprefix("neg_") if metric.startswith("neg_") else f"1 - {metric}"
    return (CLASSIFICATION | REGRESSION).get(metric, other)


def default_metric(table: Table) -> str:
    if table.regression:
        return "neg_root_mean_squared_error"
    return "balanced_accuracy" if np.bincount(table.target).max() > 0.8 * table.rows else "accuracy"


def metric_for(name: str, table: Table) -> Metric:
    """The metric of that name, if it suits the table's target."""
    name = _ALIASES.get(name, name)
    if name in (CLASSIFICATION if table.regression else REGRESSION):
        kind, offered = ("a number", REGRESSION) if table.regression else ("a class", CLASSIFICATION)
        raise InputError(
            f"The metric {name} does not suit a target that is {kind}. Try {', '.join(offered)}."
        )
    if name not in CLASSIFICATION and name not in REGRESSION:
        _check_known(name)
    if table.regression:
        return Metric(name)
    counts = np.bincount(table.target, minlength=len(table.classes))
    present = np.flatnonzero(counts)
    if name in ("f1", "roc_auc") and len(present) != 2:
        other = "f1_macro" if name == "f1" else "roc_auc_ovr"
        raise InputError(
            f'The metric {name} needs two classes, and "{table.target_name}" has {len(present)}. Try {other}.'
        )
    # As in scikit-learn, 1 or True is the positive class. Of other labels, the rarer one is.
    ones = [c for c in present if table.classes[c].lower() in ("1", "1.0", "true")]
    return Metric(name, positive=int(ones[0] if ones else min(present[::-1], key=lambda c: counts[c])))


def _check_known(name: str) -> None:
    from sklearn.metrics import get_scorer_names

    known = get_scorer_names()
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {close[0]}?" if close else "Use one of scikit-learn's names, such as accuracy."
        raise InputError(f'There is no metric "{name}". {hint}')
