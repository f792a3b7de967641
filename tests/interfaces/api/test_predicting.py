"""The model that a fitted selector hands over."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, r2_score, roc_auc_score
from sklearn.model_selection import cross_val_score

from skerry import InputError, IslandSelector
from skerry.selection.learners import LEARNERS


def shop(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 5)), columns=list("abcde")).assign(
        town=rng.choice(["Oslo", "Pisa", "Ulm"], rows)
    )
    X.loc[::11, "b"] = np.nan
    return X, 2 * X.a + 3 * (X.town == "Pisa") - 1 + 0.3 * rng.normal(size=rows)


X, amount = shop()
NEW, new_amount = shop(seed=1)
label, new_label = (pd.Series(np.where(y > 0, "yes", "no")) for y in (amount, new_amount))


def quick(learner="auto", **options):
    return IslandSelector(learner, **{"outer": 0, "n_jobs": 1, "evaluations": 60} | options)


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_predicts_classes_from_the_chosen_columns_alone(learner):
    selector = quick(learner).fit(X, label.astype(pd.CategoricalDtype(["yes", "maybe", "no"])))
    assert selector.classes_.tolist() == ["no", "yes"]
    shares = selector.predict_proba(NEW)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert (selector.classes_[shares.argmax(axis=1)] == selector.predict(NEW)).all()
    assert selector.score(NEW, new_label) == (selector.predict(NEW) == new_label).mean() > 0.85
    spoiled = NEW.assign(**dict.fromkeys(X.columns[~selector.support_], 7.0))
    assert np.array_equal(pickle.loads(pickle.dumps(selector)).predict_proba(spoiled[:9]), shares[:9])


@pytest.mark.parametrize("learner", [name for name, entry in LEARNERS.items() if entry.numbers])
def test_every_learner_of_numbers_predicts_them(learner):
    selector = quick(learner).fit(X, amount)
    assert selector.score(NEW, new_amount) == r2_score(new_amount, selector.predict(NEW)) > 0.9
    assert not hasattr(selector, "predict_proba")
    assert not hasattr(selector, "classes_")


def test_the_estimate_is_of_the_model_that_is_handed_over():
    folds = [(np.arange(300)[k != np.arange(300) % 3], np.arange(k, 300, 3)) for k in range(3)]
    whole = quick("boost", outer=folds).fit(X, amount)
    (train, test), fold = folds[0], whole.result_.folds[0]
    columns = list(fold.selected)
    again = quick("boost", keep=columns[1:]).fit(X.iloc[train][columns], amount.iloc[train]).choose(-1)
    assert np.sqrt(np.mean((again.predict(X.iloc[test][columns]) - amount.iloc[test]) ** 2)) == pytest.approx(
        fold.loss
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_unseen_category_is_missing_and_a_slip_of_case_is_not():
    selector = quick("linear").fit(X, amount)
    unseen, missing, slip, right = (
        selector.predict(NEW.assign(town=town)) for town in ("Bonn", None, " pisa", "Pisa")
    )
    assert np.array_equal(unseen, missing)
    assert np.array_equal(slip, right)
    with pytest.raises(InputError, match='"a" held numbers'):
        selector.predict(NEW.assign(a="many"))


def test_another_point_of_the_front_has_its_own_model_and_the_users_table_may_change():
    mine = X.copy()
    selector = quick("linear").fit(mine, amount)
    mine.loc[:, "a"] = 0.0
    assert selector.score(NEW, new_amount) > 0.9 > selector.choose(0).score(NEW, new_amount) > 0.3


def test_score_follows_scoring_and_scikit_learns_scorers_accept_it():
    selector = quick("nb", scoring="f1").fit(X, label)
    assert selector.score(NEW, new_label) == f1_score(
        new_label, selector.predict(NEW), pos_label=label.value_counts().idxmin()
    )
    assert roc_auc_score(new_label, selector.predict_proba(NEW)[:, 1]) > 0.9
    assert cross_val_score(quick("nb"), X, label, scoring="roc_auc", cv=2).min() > 0.9


def test_a_balanced_run_predicts_the_rare_class():
    selector = quick("linear").fit(X, amount + 2 * X.c.sample(frac=1, random_state=0).to_numpy() > 5)
    assert selector.result_.metric == "balanced_accuracy"
    assert selector.predict(NEW).mean() > 0.12


def test_a_sparse_matrix_and_a_users_estimator_are_predicted_for():
    values, new = (sparse.csr_matrix(frame[list("acde")]) for frame in (X, NEW))
    selector = quick(LogisticRegression(), evaluations=12).fit(values, label)
    expected = (
        LogisticRegression().fit(selector.transform(values), label).predict_proba(selector.transform(new))
    )
    np.testing.assert_allclose(selector.predict_proba(new), expected)
    assert quick("linear").fit(values, label).score(new, new_label) > 0.7
