"""Naive Bayes on bins, which it learns from each split's training rows."""

from ...arrays import Floats, Ints
from ...data.table import Table
from ...filters.discretise import learn_bins
from .model import NaiveBayes


class DiscreteNaiveBayes(NaiveBayes):
    @staticmethod
    def _coded(table: Table, train: Ints, test: Ints) -> tuple[Floats, Floats, Ints]:
        training = table.values[train]
        bins = learn_bins(training, table.arity, table.target[train], count_candidates=False)
        return bins.code(training), bins.code(table.values[test]), bins.arity
