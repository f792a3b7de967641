"""From the outer folds to an estimate, its interval and a test against guessing."""

import math

import msgspec
import numpy as np

from ..arrays import Floats, Ints
from ..data.folds import effective_rows, variance_inflation
from ..metrics.base import Metric
from ..model.predicted import unpacked
from ..problem import Problem
from ..randomness import stream
from ..records import Assessment
from ..targets import kind_of
from ..targets.base import mid_ranks
from .base import Finished

Z_INTERVAL = 1.959964  # 95%, two-sided.
_SIGNAL_LEVEL = 0.01
_RESAMPLES = 300
_MOST_UNITS, _MANY_ROWS = 2_000, 50_000


class Estimate(msgspec.Struct, frozen=True):
    selected: float
    interval: tuple[float, float]
    all_features: float | None  # None if the learner fails on all features.
    no_features: float | None
    signal: bool
    p_value: float
    # If the outer models learned from a sample, to stay within the budget: how many rows it had.
    selected_rows: int | None = None
    all_features_rows: int | None = None
    # The 95% interval of `selected` less `all_features`, from the same rows.
    difference_interval: tuple[float, float] | None = None


def estimate(run: Finished) -> Estimate | None:
    """None if no outer fold has a loss."""
    problem, outcomes = run.problem, run.folds
    if not outcomes:
        return None
    table, metric = problem.table, problem.metric
    tests = [test for _, test in problem.outer]
    rows = np.concatenate(tests)
    _, units = np.unique(rows if table.groups is None else table.groups[rows], return_inverse=True)
    truth, weights = table.target[rows], table.test_weights()[rows]
    pooled = metric.pooled is not None
    inflation = variance_inflation(problem.outer)

    def overall(assessments: list[Assessment]) -> float | None:
        losses = _losses(assessments)
        if not len(losses):
            return None
        if not pooled:
            return float(losses.mean())
        loss = _pooled(metric, truth, _predictions(assessments), weights)
        return loss if math.isfinite(loss) else None

    chosen = [outcome.selected for outcome in outcomes]
    selected = overall(chosen)
    if selected is None:
        return None
    wholes = [outcome.all_features for outcome in outcomes]
    everything = overall(wholes)
    both = [(a.loss, b.loss) for a, b in zip(chosen, wholes, strict=True) if None not in (a.loss, b.loss)]
    gaps = -np.diff(np.array(both or [(0.0, 0.0)])).ravel()
    if pooled:
        ours, theirs = _resampled(
            problem, truth, [_predictions(chosen), _predictions(wholes)], weights, units
        )
        spread = Z_INTERVAL * math.sqrt(inflation * np.nanvar(ours))
        gap_spread = (
            0.0 if everything is None else Z_INTERVAL * math.sqrt(inflation * np.nanvar(ours - theirs))
        )
    else:
        spread, gap_spread = spread_of_folds(_losses(chosen), problem), spread_of_folds(gaps, problem)
    gap = None if everything is None else selected - everything if pooled else float(gaps.mean())
    if problem.in_time_order:
        spread = max(spread, _spread_of_the_next(_losses(chosen)))
        gap_spread = max(gap_spread, _spread_of_the_next(gaps))
    if metric.fraction:
        # A loss of exactly 0 or 1 has no spread to tell how many independent rows stand behind it.
        interval = wilson(selected, spread, effective_rows(table, rows, metric.by_class) / inflation)
    else:
        interval = (max(selected - spread, metric.floor), selected + spread)
    if problem.in_time_order and not metric.fraction and (losses := _losses(chosen)).min() > 0:
        # A stretch may be several times worse than the others, but cannot be as much better.
        logs = np.log(losses)
        interval = interval[0], max(interval[1], math.exp(logs.mean() + min(_spread_of_the_next(logs), 3)))
    evidence = [
        unpacked(outcome.own_evidence or outcome.evidence, "<f4").reshape(len(test), -1)
        for outcome, test in zip(outcomes, tests, strict=True)
    ]
    p_value = guessing_p_value(
        [table.target[test] for test in tests],
        evidence,
        units,
        len(table.classes),
        inflation,
        problem.in_time_order,
        None if table.weights is None else table.row_weights(rows),
    )
    return Estimate(
        selected=selected,
        interval=interval,
        all_features=everything,
        no_features=1 - 1 / len(np.unique(truth))
        if metric.evens_classes
        else overall([o.no_features for o in outcomes]),
        signal=p_value < _SIGNAL_LEVEL,
        p_value=p_value,
        selected_rows=_sampled(chosen, problem),
        all_features_rows=_sampled(wholes, problem),
        difference_interval=None if gap is None else (gap - gap_spread, gap + gap_spread),
    )


def guessing_p_value(
    truths: list[np.ndarray],
    evidence: list[Floats],
    units: Ints,
    classes: int,
    inflation: float,
    in_time_order: bool,
    weights: Floats | None = None,
) -> float:
    """One-sided: do rows rank higher for their own class (or value) than they would by chance?

    For two classes this is the Mann-Whitney test of ROC AUC, which imbalance cannot fool. For survival times it
    is the log-rank test of a trend, and for counts the score test. Rows are compared within their fold, as each fold
    has its own model, unless most folds hold a single class.
    """
    if sum(len(np.unique(truth)) > 1 for truth in truths) * 2 <= len(truths):
        truths, evidence = [np.concatenate(truths)], [np.concatenate(evidence)]
    kind, everyone = kind_of(truths[0]), np.concatenate(truths)
    shares, variance = [], 0.0
    says = np.split(
        np.ones(len(units)) if weights is None else weights, np.cumsum(list(map(len, truths)))[:-1]
    )
    for truth, scores, say in zip(truths, evidence, says, strict=True):
        actual, uneven = kind.surprises(truth, say, everyone, classes), kind.variances(truth, say)
        actual = (actual - np.average(actual, axis=0, weights=say)) * say[:, None]
        ranks = np.column_stack([mid_ranks(column) for column in scores.T[: actual.shape[1]]])
        ranks = ranks - np.average(ranks, axis=0, weights=say if uneven is None else say * uneven)
        shares.append((actual * ranks).sum(axis=1))
        ranks = ranks if uneven is None else ranks * np.sqrt(uneven)[:, None]
        variance += (
            ((actual.T @ actual) * (ranks.T @ ranks)).sum()
            / max(len(truth) - 1, 1)
            * (_persistence(actual, ranks) if in_time_order else 1)
        )
    share = np.concatenate(shares)
    if variance <= 0 or not share.any():
        return 1.0
    if weights is not None:  # The heavy rows may also be those with extreme scores.
        variance = max(variance, (share**2).sum())
    # Rows of one group repeat each other, and so do the tests of one row.
    variance *= max(1.0, (np.bincount(units, share) ** 2).sum() / (share**2).sum())
    return float(f"{math.erfc(share.sum() / math.sqrt(2 * inflation * variance)) / 2:.6g}")


def _persistence(actual: Floats, ranks: Floats) -> float:
    """Bartlett's factor: how much more two series correlate by chance when each follows from its own past."""

    def lagged(series: Floats) -> Floats:
        lags = np.array(
            [(series[k:] * series[: len(series) - k]).sum() for k in range(min(len(series) // 3 + 1, 200))]
        )
        return lags / (lags[0] or 1)

    return max(1.0, 2 * float(np.maximum(lagged(actual), 0) @ np.maximum(lagged(ranks), 0)) - 1)


def _spread_of_the_next(losses: Floats) -> float:
    """In time order each fold is a stretch with a level of its own, and the one to come will be another."""
    from scipy.special import stdtrit

    if len(losses) < 2:
        return 0.0
    return float(stdtrit(len(losses) - 1, 0.975) * losses.std(ddof=1) * math.sqrt(1 + 1 / len(losses)))


def _sampled(assessments: list[Assessment], problem: Problem) -> int | None:
    folds = zip(assessments, problem.outer, strict=True)
    return min(
        (a.rows for a, (train, _) in folds if a.rows < len(train) or problem.rows is not None), default=None
    )


def _losses(assessments: list[Assessment]) -> Floats:
    return np.array([a.loss for a in assessments if a.loss is not None])


def _predictions(assessments: list[Assessment]) -> Floats:
    return np.concatenate([unpacked(a.predictions, "<f8") for a in assessments])


def _pooled(metric: Metric, truth: np.ndarray, predictions: Floats, weight: Floats) -> float:
    if metric.pooled is None or np.isnan(predictions).any():
        return math.nan
    return metric.pooled(truth, predictions, weight, metric.positive)


def _resampled(
    problem: Problem, truth: np.ndarray, models: list[Floats], weights: Floats, units: Ints
) -> Floats:
    """Models x draws: the pooled loss of their predictions, on rows or whole groups drawn with replacement."""
    rng, count, metric = stream(problem.settings.seed, "interval"), int(units.max()) + 1, problem.metric
    if count > _MOST_UNITS:  # Drawing batches of them says the same, and is quicker.
        units, count = rng.permutation(count)[units] % _MOST_UNITS, _MOST_UNITS
    resamples = _RESAMPLES if metric.compiled and len(truth) <= _MANY_ROWS else _RESAMPLES // 3
    draws = (
        np.bincount(rng.integers(count, size=count), minlength=count)[units] * weights
        for _ in range(resamples)
    )
    return np.array([[_pooled(metric, truth, own, draw) for own in models] for draw in draws]).T


def spread_of_folds(losses: Floats, problem: Problem) -> float:
    from scipy.special import stdtrit

    if len(losses) < 2:
        return abs(float(losses[0]))
    overlap = np.mean([len(test) / len(train) for train, test in problem.outer])
    return float(stdtrit(len(losses) - 1, 0.975) * losses.std(ddof=1) * math.sqrt(1 / len(losses) + overlap))


def wilson(share: float, spread: float, units: float) -> tuple[float, float]:
    """An interval that stays within [0, 1] and keeps its width near either end."""
    known = spread > 0 and 0 < share < 1
    size = share * (1 - share) * (Z_INTERVAL / spread) ** 2 if known else units
    pull = Z_INTERVAL**2 / size
    middle = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(share, middle - half)), min(1.0, max(share, middle + half))
