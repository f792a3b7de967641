"""What a result says of single features, in words: their worth, their substitutes, their cost and their q-values."""

from collections.abc import Sequence

from ...selection.analysis.result import Result
from ...selection.analysis.worth import Swap, Worth
from ...selection.filters.base import FDR
from ...selection.metrics import metric_named
from ..text import counted, listed
from .sentences import groups

_RIVALS = 2  # Named in a sentence.
Q_VALUE = (
    "A q-value of 0.05 means that, of the features with that q-value or less, about 5% at most are expected to be "
    "false finds. It is not the chance that one feature is false, and it says nothing of cause, of strength, or of "
    "whether a model needs the feature."
)


def by_group(worth: Sequence[Worth]) -> list[Worth]:
    """Features that go together have one entry, that of the first."""
    seen: set[str] = set()
    firsts = []
    for entry in worth:
        firsts += [] if entry.feature in seen else [entry]
        seen.update(entry.together)
    return firsts


def rivals(result: Result) -> str:
    """Of the features that most outer folds chose, and that the answer lacks."""
    if not (result.stability and result.selected):
        return ""
    shares, group = result.stability.frequency, {name: each for each in groups(result) for name in each}
    others = [name for name, share in shares.items() if share > 0.5 and name not in result.selected]
    others.sort(key=lambda name: -shares[name])
    named = list({" + ".join(group.get(name, [name])): shares[name] for name in others}.items())
    some = ", ".join(f"{name} ({share:.0%})" for name, share in named[:_RIVALS])
    more = f" and {len(named) - _RIVALS:,} more" if named[_RIVALS:] else ""
    return f"Most folds also chose {some}{more}." if named else ""


def related(result: Result) -> str:
    if result.related is None:
        return ""
    if not result.related:
        return "No feature passes the test of being related to the target, alone or with others."
    count = f"{len(result.related):,} of {counted(result.data.features, 'feature')}"
    sets = f" More together than apart: {'; '.join(map(listed, result.sets))}." if result.sets else ""
    return (
        f"Related to the target, needed or not: {count}, with at most {FDR:.0%} false finds expected.{sets}"
    )


def cost(result: Result) -> str:
    if not result.settings.priced or result.choice is None or not result.selected:
        return ""
    lowest = min(
        result.front, key=lambda point: point.search_score if point.outer_loss is None else point.outer_loss
    )
    chosen, best = result.front[result.choice].cost or 0, lowest.cost or 0
    cap = "" if result.settings.max_cost is None else f" of at most {amount(result.settings.max_cost)}"
    rival = f" The best-scoring subset costs {amount(best)}." if best > chosen else ""
    return f"Cost: {amount(chosen)}{cap}.{rival}"


def unlisted(result: Result) -> str:
    listed_costs = len(result.settings.costs or ())
    lacking = result.settings.priced and listed_costs < result.data.features
    return "A feature that was given no cost costs 1." if lacking else ""


def amount(value: float) -> str:
    return f"{value:,.10g}"


def failing(result: Result) -> str:
    return f"It fails whenever it is given {listed(result.failing, 'or')}." if result.failing else ""


def rise(entry: Worth | Swap, metric: str) -> str:
    """Of the loss. For a loss that is a percentage, in points."""
    return "not tested" if entry.rise is None else _signed(entry.rise, entry, metric)


def interval(entry: Worth | Swap, metric: str) -> str:
    if entry.interval is None:
        return "one fold only" if entry.folds else ""
    return " to ".join(_signed(bound, entry, metric) for bound in entry.interval)


def rise_title(metric: str) -> str:
    entry = metric_named(metric)
    return f"{entry.loss_name}{' (points)' if entry.percent else ''}"


def _signed(value: float, entry: Worth | Swap, metric: str) -> str:
    """To about two digits of the largest of the entry's figures."""
    if metric_named(metric).percent:
        return f"{100 * value:+z.1f}"
    largest = max(map(abs, (value, *(entry.interval or ()))))
    digits = 1 - int(f"{largest:e}".partition("e")[2])
    return f"{value:+z,.{max(digits, 0)}f}" if -10 < digits < 8 else f"{value:+z.1e}"
