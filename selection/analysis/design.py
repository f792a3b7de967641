"""How a run parted its rows and chose its size, as far as its settings do not say."""

import msgspec
import numpy as np

from ..searches import search_class
from .base import Finished


class Design(msgspec.Struct, frozen=True):
    folds: int  # The outer folds or, without any, those that only chose the size.
    grouped: bool  # Whether no group was on both sides of one of them.
    in_time_order: bool
    by_rule: bool  # Whether those folds chose the size. If not, the search did.


def design(run: Finished) -> Design:
    problem, groups = run.problem, run.problem.table.groups
    grouped = groups is not None and not any(
        np.isin(groups[test], groups[train]).any() for train, test in problem.folds
    )
    by_rule = not search_class(problem.settings.search).chooses
    return Design(len(problem.folds), grouped, problem.in_time_order, by_rule)
