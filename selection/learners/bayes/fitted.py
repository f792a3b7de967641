"""Naive Bayes on all the features of a table, as plain data."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...data.table import Table
from ...filters.discretise import Bins, learn_bins
from ..base import Tuning
from .likelihoods import Likelihoods, learn


@dataclass(frozen=True)
class BayesFit:
    likelihoods: Likelihoods
    bins: Bins | None = None
    logarithmic = True

    def outputs(self, values: Floats) -> Floats:
        terms = self.likelihoods.log_terms(self.bins.code(values) if self.bins else values)
        logs = terms.sum(axis=0) + self.likelihoods.log_prior[:, None]
        return (logs - logs.max(axis=0)).astype(np.float32)


def fit(table: Table, tuning: Tuning) -> BayesFit:
    return BayesFit(learn(table.values, table.arity, table.target, len(table.classes), table.row_weights()))


def fit_discrete(table: Table, tuning: Tuning) -> BayesFit:
    bins = learn_bins(table.values, table.arity, table.target, count_candidates=False)
    coded = bins.code(table.values)
    return BayesFit(learn(coded, bins.arity, table.target, len(table.classes), table.row_weights()), bins)
