"""The filters. Each is loaded when it is first asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name

from ..data.table import Table
from .base import Verdict


@dataclass(frozen=True)
class Filter:
    function: str  # "module:function", which is imported when it is first used.
    univariate: bool  # Whether a feature's score is the same whatever other features the table has.
    # Whether it selects only sets that pass a test, which a search could not find alone.
    conclusive: bool = False
    # Whether it tests what it finds. It then takes any table, with its rows and their order, and has its own budget.
    tests: bool = False
    quick: str | None = (
        None  # A function that finds nearly the same sooner, which is enough to seed a search.
    )

    def load(self) -> Callable[..., Verdict]:
        return resolve_name(self.function)

    def apply(self, table: Table, quickly: bool = False) -> Verdict:
        """The table is dense and has classes."""
        return (resolve_name(self.quick) if quickly and self.quick else self.load())(table)


RELATED = "related"  # Every run has it, whatever filters seed its searches.
FILTERS = {
    "info-gain": Filter(f"{__name__}.contingency:info_gain", univariate=True),
    "chi2": Filter(f"{__name__}.contingency:chi2", univariate=True),
    "su": Filter(f"{__name__}.contingency:su", univariate=True),
    "relieff": Filter(
        f"{__name__}.relieff:relieff", univariate=False, quick=f"{__name__}.relieff:quick_relieff"
    ),
    "pairs": Filter(f"{__name__}.related.pairs:pairs", univariate=False, conclusive=True, tests=True),
    "fcbf": Filter(f"{__name__}.subsets:fcbf", univariate=False),
    "interact": Filter(f"{__name__}.subsets:interact", univariate=False),
    "cfs": Filter(f"{__name__}.subsets:cfs", univariate=False),
    RELATED: Filter(f"{__name__}.related.q_values:related", univariate=False, tests=True),
}
