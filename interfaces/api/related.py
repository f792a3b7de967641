"""Every feature that is related to the target, as a scikit-learn selector."""

import warnings
from numbers import Real
from typing import Any, Self

import numpy as np

from ...selection.errors import InputError
from ...selection.filters import RELATED
from ...selection.learners import AUTO, learner_named
from ...selection.run.whole_table import verdict_on
from ..tables.preparation import Roles, prepare
from ..tables.task import asked_kind
from .columns import ColumnSelector
from .parameters import as_parameter, columns_beside, named


class RelatedSelector(ColumnSelector):
    """Keeps every feature that is related to the target, alone or with a few others, and redundant ones too.

    Parameters
    ----------
    fdr : float, default=0.1
        The share of false finds that is allowed among the features kept, on average.
    ignore, restore : list of names or positions
        Columns that are left out, or spared from being set aside as identifiers or constants.
    task : {"classification", "regression", "counts", "survival"}, optional
        By default it follows from the target.
    time_order : bool, default=False
        The rows are a series in time. Most are found without this.
    independent_rows : bool, default=False
        Take rows as independent even if they look like copies, a series in time, or rows of one person.

    Attributes
    ----------
    q_values_ : array of float
        For each column, the least `fdr` at which it is kept. It is not the chance that this column is a false
        find, and says nothing of cause or of strength. A column that was set aside has 1.
    support_ : array of bool
    notes_ : list of str
        What was set aside or looks suspicious.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(400, 6))
    >>> RelatedSelector().fit(X, X[:, 1] * X[:, 4] > 0).get_support(indices=True).tolist()
    [1, 4]
    """

    def __init__(
        self,
        fdr: float = 0.1,
        *,
        ignore: Any = (),
        restore: Any = (),
        task: str | None = None,
        time_order: bool = False,
        independent_rows: bool = False,
    ):
        self.fdr = fdr
        self.ignore = ignore
        self.restore = restore
        self.task = task
        self.time_order = time_order
        self.independent_rows = independent_rows

    def fit(
        self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None, exposure: Any = None
    ) -> Self:
        """Rows of one of the `groups` count as one piece of evidence, and so do the copies that a weight stands for.

        `y` and `exposure` are as `IslandSelector.fit` takes them.
        """
        X = self._to_fit(X, y)
        if not isinstance(self.fdr, Real) or not 0 < float(self.fdr) < 1:
            raise InputError(f"fdr must be a share between 0 and 1, such as 0.1, not {self.fdr!r}.")
        y, beside = columns_beside(X, y, groups, sample_weight, exposure)
        roles = Roles(
            target=str(y.name),
            kind=asked_kind(self.task, None, None),
            ignore=named(self.ignore, X),
            restore=named(self.restore, X),
            independent=bool(self.independent_rows or self.time_order),
            trust_extremes=True,  # The tests go by ranks, to which no value is wild.
        )
        prepared = prepare(X, y, roles, learner_named(AUTO), as_parameter, **beside)
        self._tell(prepared)
        in_time_order = bool(self.time_order) or prepared.times is not None
        verdict, _ = verdict_on(prepared.table, RELATED, in_time_order=in_time_order)
        self.q_values_ = np.ones(X.shape[1])
        self.q_values_[prepared.columns] = verdict.q_values
        self.support_ = self.q_values_ <= self.fdr
        if not self.support_.any():
            self.notes_.append(f"No feature is related to the target at fdr={self.fdr:g}, so none is kept.")
            warnings.warn(self.notes_[-1], stacklevel=2)
        return self
