"""What a filter is given, and what it gives."""

from dataclasses import dataclass, replace

from ..arrays import Floats
from ..data.table import Table

FDR = 0.1  # The share of false finds that is allowed unless the user says otherwise.


@dataclass(frozen=True)
class Verdict:
    scores: Floats  # One per feature, finite; higher is better.
    selected: tuple[int, ...] | None = None  # Ascending, from the filters that choose a subset.
    q_values: Floats | None = None  # One per feature, from the filter that tests each.
    sets: tuple[tuple[int, ...], ...] = ()  # Of features that matter only together, surest first.
    p_values: tuple[float, ...] = ()  # Of those sets, corrected for all that were tried.

    def members(self) -> dict[int, float]:
        """The features of the sets, surest first, each with the p-value of its surest set."""
        found: dict[int, float] = {}
        for features, p_value in zip(self.sets, self.p_values, strict=True):
            found |= {feature: p_value for feature in features if feature not in found}
        return found


def with_classes(table: Table) -> Table:
    """Filters need classes, so any other target is cut into bins."""
    if table.kind.nominal:
        return table
    bins = table.kind.bins(table.target)
    return replace(table, target=bins, classes=tuple(map(str, range(bins.max() + 1))))
