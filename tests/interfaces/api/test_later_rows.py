"""A selector or a classifier reads later rows as it read those that it was fitted on."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeRegressor

from skerry import C45Classifier, InputError, IslandSelector, NaiveBayesClassifier, RelatedSelector

rng = np.random.default_rng(0)
X = pd.DataFrame({"town": rng.choice(["Oslo", "Pisa", "Ulm"], 150), "size": rng.normal(size=150)})
amount = 10 * (X.town == "Pisa") + 3 * X["size"]


def quick(learner="linear", **options):
    return IslandSelector(learner, **{"outer": 0, "n_jobs": 1, "evaluations": 4, "verbose": 0} | options)


def test_a_selector_fitted_on_dummies_predicts_from_its_own_transform():
    dummies = pd.get_dummies(X)
    selector = quick(evaluations=30).fit(dummies, amount)
    assert selector.score(dummies, amount) > 0.99
    for later in (selector.transform(dummies), dummies.astype(float), dummies.astype(str)):
        np.testing.assert_array_equal(selector.predict(later), selector.predict(dummies))


def test_text_keeps_its_number_format_and_its_order_of_dates():
    sizes, moments = (
        np.arange(1000, 4000, 50) + np.arange(60) % 2 / 2,
        pd.date_range("2021-01-01", periods=60, freq="5D"),
    )
    moments = moments[rng.permutation(60)]
    texts = pd.DataFrame(
        {
            "size": [f"{size:,}".removesuffix(".0").translate(str.maketrans(",.", ".,")) for size in sizes],
            "day": moments.strftime("%d/%m/%Y"),
        }
    )
    selector = quick(independent_rows=True).fit(texts, sizes / 30 + moments.dayofyear + rng.normal(size=60))
    typed = selector.predict(pd.DataFrame({"size": sizes, "day": moments}))
    alone = [selector.predict(texts[row : row + 1])[0] for row in range(0, 60, 4)]
    assert selector.support_.all()
    np.testing.assert_allclose(alone, typed[::4])


@pytest.mark.parametrize(
    "model", [quick("nb", keep=["town"]), NaiveBayesClassifier(), C45Classifier()], ids=str
)
def test_what_cannot_be_used_is_named_or_refused(model):
    model.fit(X, amount > 5)
    later = pd.DataFrame({"town": ["Pisa", "Bonn", "Graz"], "size": 0.0})
    with pytest.warns(UserWarning, match='In "town", 2 values that training never saw'):
        assert model.predict(later)[0]
    with pytest.raises(InputError, match='"town" held'):
        model.predict(later[1:])


def test_a_classifier_takes_1_for_true_and_expects_new_identifiers():
    known = pd.DataFrame({"id": [f"r{row}" for row in range(40)], "ticked": np.arange(40) % 2 == 0})
    model = NaiveBayesClassifier().fit(known, known.ticked)
    with pytest.warns(UserWarning, match='In "id"'):
        assert model.predict(pd.DataFrame({"id": ["a", "b"], "ticked": [1, 0]})).tolist() == [True, False]


def test_all_the_chosen_columns_that_are_missing_are_named():
    wide = pd.DataFrame(rng.normal(size=(60, 9)), columns=list("abcdefghi"))
    selector = quick(keep=list("abcdefgh")).fit(wide, wide.sum(axis=1) + rng.normal(size=60))
    with pytest.raises(InputError, match='lacks "b", "c", "d", "e", "f", "g" and "h"'):
        selector.predict(wide[["a", "i"]])


def test_a_users_estimator_gets_its_categories_as_it_was_trained_on_them():
    """Like LightGBM and XGBoost, this one goes by the codes of a pandas category, and takes no text."""
    codes = FunctionTransformer(lambda X: X.apply(lambda c: c.cat.codes if c.dtype == "category" else c))
    booster = make_pipeline(codes, DecisionTreeRegressor(max_depth=5))
    known = X.astype({"town": pd.CategoricalDtype(["Ulm", "Pisa", "Oslo"])})
    selector = quick(booster, cv=2).fit(known, amount)
    expected = selector.predict(known)
    assert selector.support_.all()
    for later in (X, X.astype({"town": "category"}), X.to_numpy()):
        np.testing.assert_array_equal(selector.predict(later), expected)
    with pytest.warns(UserWarning, match='In "town"|No row has'):
        unseen, missing = (selector.predict(X.assign(town=town)) for town in ("Bonn", None))
    np.testing.assert_array_equal(unseen, missing)


def test_a_selector_says_what_it_is_before_it_is_fitted():
    for options in ({"task": "classification"}, {"estimator": LogisticRegression()}, {"estimator": "nb"}):
        assert is_classifier(IslandSelector(**options))
    for options in ({"task": "regression"}, {"estimator": Ridge()}, {"scoring": "r2"}):
        assert is_regressor(IslandSelector(**options))
        assert not hasattr(IslandSelector(**options), "predict_proba")
    assert not is_classifier(IslandSelector())
    assert not is_classifier(IslandSelector(task="nonsense"))
    classes = np.repeat([0, 1, 2], 20)
    values = classes[:, None] + rng.normal(size=(60, 2)) / 4
    assert (
        cross_val_score(quick(task="classification", independent_rows=True), values, classes, cv=3).min()
        > 0.8
    )


def test_the_related_selector_warns_when_it_keeps_nothing():
    noise = np.random.default_rng(1).normal(size=(80, 4))
    with pytest.warns(UserWarning, match="none is kept"):
        assert not RelatedSelector(0.01).fit(noise[:, 1:], noise[:, 0]).support_.any()
