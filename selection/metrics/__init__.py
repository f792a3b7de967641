"""The metrics, by scikit-learn's names: one entry each. All are used as losses, for which lower is better."""

import difflib
import math
import re
from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Floats
from ..data.table import Table
from ..errors import InputError
from ..targets import AMOUNTS, CLASSES, COUNTS, NUMBERS, SURVIVAL, TOTALS
from . import pooled
from .base import Metric

_JUDGES = f"{__name__}.judges"
_BRIER = "half the Brier score"
_PARTIAL = "the partial likelihood's loss, less that of no features"

ACCURACY = Metric(
    "accuracy",
    "error",
    f"{_JUDGES}:Error",
    CLASSES,
    pooled=pooled.error,
    fraction=True,
    percent=True,
    search_score=_BRIER,
)
BALANCED_ACCURACY = Metric(
    "balanced_accuracy",
    "balanced error",
    f"{_JUDGES}:BalancedError",
    CLASSES,
    pooled=pooled.balanced_error,
    evens_classes=True,
    fraction=True,
    by_class=True,
    percent=True,
    search_score=_BRIER,
)
RMSE = Metric(
    "neg_root_mean_squared_error",
    "RMSE",
    f"{_JUDGES}:RootSquaredError",
    NUMBERS,
    aliases=("rmse",),
    pooled=pooled.root_squared_error,
    recombined=pooled.root_mean_by_rows,
)
METRICS = {
    metric.name: metric
    for metric in (
        ACCURACY,
        BALANCED_ACCURACY,
        Metric(
            "neg_log_loss",
            "log loss",
            f"{_JUDGES}:LogLoss",
            CLASSES,
            aliases=("log_loss",),
            needs_probabilities=True,
        ),
        Metric(
            "f1",
            "1 - F1",
            f"{_JUDGES}:F1",
            CLASSES,
            pooled=pooled.f1,
            for_more_classes="f1_macro",
            fraction=True,
            by_class=True,
            search_score=_BRIER,
        ),
        Metric(
            "f1_macro",
            "1 - macro F1",
            f"{_JUDGES}:MacroF1",
            CLASSES,
            pooled=pooled.macro_f1,
            fraction=True,
            by_class=True,
            search_score=_BRIER,
        ),
        Metric(
            "roc_auc",
            "1 - ROC AUC",
            f"{_JUDGES}:Misordered",
            CLASSES,
            aliases=("auc",),
            needs_order=True,
            for_more_classes="roc_auc_ovr",
            fraction=True,
            by_class=True,
            search_score=_BRIER,
        ),
        RMSE,
        Metric(
            "neg_mean_squared_error",
            "MSE",
            f"{_JUDGES}:SquaredError",
            NUMBERS,
            aliases=("mse",),
            pooled=pooled.squared_error,
            recombined=pooled.mean_by_rows,
        ),
        Metric(
            "neg_mean_absolute_error",
            "MAE",
            f"{_JUDGES}:AbsoluteError",
            NUMBERS,
            aliases=("mae",),
            pooled=pooled.absolute_error,
            recombined=pooled.mean_by_rows,
        ),
        Metric(
            "r2",
            "1 - R²",
            f"{_JUDGES}:Unexplained",
            NUMBERS,
            pooled=pooled.unexplained,
            recombined=pooled.unexplained_by_rows,
        ),
        *(
            Metric(
                f"neg_mean_{family.lower()}_deviance",
                f"{family} deviance",
                f"{__name__}.deviance:MeanDeviance",
                kind,
                aliases=(family.lower(), f"mean_{family.lower()}_deviance"),
                pooled=pooled.mean_deviance,
                recombined=pooled.mean_by_rows,
            )
            for family, kind in (("Poisson", COUNTS), ("Gamma", AMOUNTS), ("Tweedie", TOTALS))
        ),
        *(
            Metric(
                name,
                f"1 - {author}'s C",
                f"{__name__}.survival:{author}",
                SURVIVAL,
                aliases=(f"{author.lower()}_c", *aliases),
                needs_order=True,
                fraction=True,
                by_class=True,
                search_score=_PARTIAL,
                sizes_by_loss=True,  # Risks that are too far apart are still in the right order.
            )
            for name, author, aliases in (
                ("concordance_index", "Harrell", ("c_index", "concordance_index_censored")),
                ("concordance_index_ipcw", "Uno", ()),
            )
        ),
        Metric(
            "neg_integrated_brier_score",
            "integrated Brier score",
            f"{__name__}.survival:IntegratedBrier",
            SURVIVAL,
            aliases=("ibs", "integrated_brier_score"),
            needs_probabilities=True,
            fraction=True,
            search_score=_PARTIAL,
        ),
    )
}


def metric_named(name: str) -> Metric:
    """The entry of that name or alias. Any other name gets one that calls scikit-learn."""
    known = (metric for metric in METRICS.values() if name in (metric.name, *metric.aliases))
    return next(known, None) or sklearn_metric(name)


def sklearn_metric(name: str) -> Metric:
    """All that is known of it is what its name says."""

    def says(pattern: str) -> bool:
        return re.search(pattern, name) is not None

    order, probabilities = says("auc|average_precision|top_k"), says("log_loss|brier")
    classes = (
        order or probabilities or says("accuracy|^f1|precision|recall|jaccard|matthews|likelihood_ratio")
    )
    return replace(
        own_metric(name),
        kind=NUMBERS if says("mse$|_error|deviance|variance|d2_absolute") else CLASSES if classes else None,
        pooled=None
        if order or probabilities or says("likelihood_ratio")
        else partial(_pooled_by_sklearn, name),
        needs_probabilities=probabilities or says("auc_ov|top_k"),
        needs_order=order,
        fraction=order or says("^(f1|precision|recall|jaccard)"),
        by_class=order or says("matthews|^(f1|precision|recall|jaccard)(_macro)?$"),
        floor=-math.inf if says("^positive_likelihood") else 0.0,
    )


def own_metric(name: str) -> Metric:
    """The entry for a scorer of which nothing is known. It is applied fold by fold."""
    loss_name = name.removeprefix("neg_") if name.startswith("neg_") else f"1 - {name}"
    return Metric(
        name, loss_name, f"{__name__}.sklearn_judge:SklearnJudge", None, compiled=False, floor=-math.inf
    )


def _pooled_by_sklearn(
    name: str, truth: np.ndarray, predictions: Floats, weight: Floats, positive: int
) -> float:
    from .sklearn_judge import pooled_loss

    return pooled_loss(own_metric(name), truth, predictions, weight, positive)


def default_metric(table: Table) -> str:
    return table.kind.default_metric(table.target, table.row_weights(), table.classes)


def metric_for(name: str, table: Table) -> Metric:
    """The metric of that name, bound to the table, if it suits the table's target."""
    metric, kind = metric_named(name), table.kind
    # A learner with no log scale takes counts for plain numbers, and scikit-learn then scores it.
    if kind is NUMBERS and metric.kind in (COUNTS, AMOUNTS):
        metric = sklearn_metric(metric.name)
    if not metric.compiled:
        _check_known(metric.name)
    if metric.kind is not kind and (metric.compiled or kind.by_likelihood):
        offered = (other.name for other in METRICS.values() if other.kind is kind)
        raise InputError(
            f"The metric {metric.name} does not suit a target that is {kind.noun}. Try {', '.join(offered)}."
        )
    if not kind.nominal:
        return metric
    counts = np.bincount(table.target, minlength=len(table.classes))
    present = np.flatnonzero(counts)
    if metric.for_more_classes and len(present) != 2:
        raise InputError(
            f'The metric {metric.name} needs two classes, and "{table.target_name}" has {len(present)}. '
            f"Try {metric.for_more_classes}."
        )
    # As in scikit-learn, 1 or True is the positive class. Of other labels, the rarer one is.
    ones = [c for c in present if table.classes[c].lower() in ("1", "1.0", "true")]
    positive = ones[0] if ones else min(present[::-1], key=lambda c: counts[c])
    return replace(metric, positive=int(positive), two_classes=len(present) == 2)


def _check_known(name: str) -> None:
    from sklearn.metrics import get_scorer_names

    known = [*get_scorer_names(), *METRICS]
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1)
        hint = f"Did you mean {close[0]}?" if close else "Use one of scikit-learn's names, such as accuracy."
        raise InputError(f'There is no metric "{name}". {hint}')
