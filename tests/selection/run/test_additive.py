"""A learner that adds one term for each feature does not pay for the filters that look for interactions."""

import numpy as np

from skerry.selection.data.settings import Settings
from skerry.selection.filters import RELATED
from skerry.selection.filters.base import FDR
from skerry.selection.run.definition import define_problem
from skerry.selection.run.ranking import ranking
from support import numeric_table

VALUES = np.random.default_rng(0).normal(size=(400, 8))
TABLE = numeric_table(VALUES, VALUES[:, 0] + np.sign(VALUES[:, 1] * VALUES[:, 2]), classes=0)


def problem(learner, **settings):
    return define_problem(TABLE, Settings(learner=learner, outer=3, **settings))


def related(learner, search):
    found = ranking(problem(learner), search, RELATED)
    return {feature: q for feature, q in zip(found.features, found.q_values, strict=True) if q <= FDR}


def test_it_has_those_filters_only_if_they_are_asked_for():
    assert problem("linear").filters == ("info-gain", RELATED)
    assert problem("linear", filters=("pairs",)).filters == ("pairs", RELATED)
    assert {"relieff", "pairs"} < set(problem("auto").filters)


def test_its_result_still_lists_a_pair_as_related_and_its_folds_test_features_alone():
    assert related("linear", 0) == related("auto", 0)
    assert set(related("auto", 0)) == set(related("auto", 1)) == {0, 1, 2}
    assert set(related("linear", 1)) == {0}
