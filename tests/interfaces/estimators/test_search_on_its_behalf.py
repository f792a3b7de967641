"""By default, built-in learners do the searching for a user's estimator."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skerry import IslandSelector
from support import planted

TABLE = planted(150, 30, informative=3)
X, y = pd.DataFrame(TABLE.values, columns=TABLE.names), TABLE.target


def test_a_whole_run_takes_under_five_hundred_fits(tmp_path):
    tally = tmp_path / "fits"

    class Counted(LogisticRegression):
        def fit(self, X, y):
            with tally.open("a") as file:
                file.write(".")
            return super().fit(X, y)

    selector = IslandSelector(Counted()).fit(X, y)
    assert 200 < len(tally.read_text()) <= 500
    assert {"x0", "x1", "x2"} <= set(selector.result_.selected)
    assert len(selector.result_.selected) <= 6
    assert (selector.result_.learner, selector.result_.race) == ("estimator:Counted", {})


def test_an_estimator_that_fails_on_all_features_searches_for_itself():
    class Choosy(LogisticRegression):
        def fit(self, X, y):
            if "x0" in X or "x1" in X:
                raise ValueError("unwelcome")
            return super().fit(X, y)

    with pytest.warns(UserWarning, match="failed on"):
        assert "x2" in IslandSelector(Choosy(), outer=0).fit(X.iloc[:, :8], y).result_.selected


def test_free_text_is_found_though_no_built_in_learner_reads_it():
    words = [f"{'good' if label else 'bad'} thing number {row}" for row, label in enumerate(y)]
    text = make_pipeline(FunctionTransformer(lambda frame: frame.iloc[:, 0]), CountVectorizer())
    columns = make_column_transformer(
        (text, make_column_selector(dtype_exclude=np.number)), remainder="passthrough"
    )
    selector = IslandSelector(make_pipeline(columns, LogisticRegression()), outer=0)
    assert selector.fit(X.iloc[:, 2:6].assign(review=words), y).result_.selected == ("review",)


def test_a_scorer_that_needs_the_estimator_is_never_shown_a_built_in_learner():
    def margin(estimator, X, y):
        return float(np.mean(np.tanh(estimator.decision_function(X)) * (2 * y - 1)))

    assert "x0" in IslandSelector(LogisticRegression(), scoring=margin, outer=0).fit(X, y).result_.selected


def test_an_estimator_that_counts_the_cores_finds_one():
    class Counting(LogisticRegression):
        def fit(self, X, y):
            assert joblib.cpu_count(only_physical_cores=True) == 1
            return super().fit(X, y)

    assert IslandSelector(Counting(), outer=0, evaluations=2).fit(X, y).result_.failures == 0
