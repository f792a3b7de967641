"""The filters. Each is loaded when it is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name

from .. import memory
from ..data.table import Table
from .base import Verdict


@dataclass(frozen=True)
class Filter:
    function: str  # "module:function", which is imported when it is first used.
    univariate: bool  # Whether a feature's score is the same whatever other features the table has.
    # A joint filter compares all pairs of rows, or of features. Past so many cells it gives up rows, down to
    # `fewest_rows`, and then the features with the least information gain.
    cells: int = memory.PASSING_CELLS
    fewest_rows: int = 3_000
    conclusive: bool = (
        False  # Whether it selects only what passes a test, and that a search could not find alone.
    )

    # Whether it gives q-values. It then takes any table, with its rows and their order, and keeps to a budget itself.
    tests: bool = False

    def load(self) -> Callable[..., Verdict]:
        return resolve_name(self.function)

    def apply(self, table: Table) -> Verdict:
        """The table is dense and has classes."""
        return self.load()(table)


RELATED = "related"  # Every run has it, whatever filters seed its searches.
FILTERS = {
    "info-gain": Filter(f"{__name__}.contingency:info_gain", univariate=True),
    "chi2": Filter(f"{__name__}.contingency:chi2", univariate=True),
    "su": Filter(f"{__name__}.contingency:su", univariate=True),
    "relieff": Filter(f"{__name__}.relieff:relieff", univariate=False),
    "pairs": Filter(
        f"{__name__}.pairs:pairs", univariate=False, cells=memory.CELLS // 2, fewest_rows=600, conclusive=True
    ),
    "fcbf": Filter(f"{__name__}.subsets:fcbf", univariate=False),
    "interact": Filter(f"{__name__}.subsets:interact", univariate=False),
    "cfs": Filter(f"{__name__}.subsets:cfs", univariate=False),
    RELATED: Filter(f"{__name__}.related.q_values:related", univariate=False, tests=True),
}
