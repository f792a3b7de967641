"""The filters. Each is loaded when it is first asked for."""

from dataclasses import dataclass
from importlib import import_module

from ..arrays import Floats
from ..table import Table


@dataclass(frozen=True)
class Verdict:
    scores: Floats  # One per feature, finite; higher is better.
    selected: tuple[int, ...] | None = None  # Ascending, from the filters that choose a subset.


@dataclass(frozen=True)
class Filter:
    function: str  # "module.function" in this package.
    univariate: bool  # Whether a feature's score is the same whatever other features the table has.

    def apply(self, table: Table) -> Verdict:
        """The table is dense and has classes."""
        module, name = self.function.split(".")
        return getattr(import_module(f"{__name__}.{module}"), name)(table)


FILTERS = {
    "info-gain": Filter("contingency.info_gain", univariate=True),
    "chi2": Filter("contingency.chi2", univariate=True),
    "su": Filter("contingency.su", univariate=True),
    "relieff": Filter("relieff.relieff", univariate=False),
    "fcbf": Filter("subsets.fcbf", univariate=False),
    "interact": Filter("subsets.interact", univariate=False),
    "cfs": Filter("subsets.cfs", univariate=False),
}
