import numpy as np
import pytest

from skerry import NaiveBayesClassifier, read_table, score_subsets
from support import WEKA_SETS, holdout, shared, weka


@pytest.mark.parametrize("name", WEKA_SETS)
def test_holdout_errors_agree_with_weka(name):
    X, y = read_table(shared(f"datasets/{name}.arff"))
    reference = weka(name)["holdout"]
    cases = [*reference["subsets"], reference["full"]]
    masks = [np.isin(np.arange(X.shape[1]), case["attributes"]) for case in cases]
    errors = score_subsets(X, y, masks, cv=[holdout(len(X))]).error * reference["n_test"]
    for case, count in zip(cases, errors.round(), strict=True):
        assert abs(count - case["naive_bayes"]["test_errors"]) <= case["naive_bayes"]["tied_rows"]


@pytest.mark.parametrize("name", WEKA_SETS)
def test_the_classifier_predicts_as_weka_does(name):
    X, y = read_table(shared(f"datasets/{name}.arff"))
    reference = weka(name)["holdout"]["full"]["naive_bayes"]
    train, test = holdout(len(X))
    model = NaiveBayesClassifier().fit(X.iloc[train], y.iloc[train])
    declared = y.cat.categories
    assert (model.predict(X.iloc[test]) != declared[reference["predictions"]]).sum() <= reference["tied_rows"]
    columns = [model.classes_.tolist().index(label) for label in declared]
    probabilities = model.predict_proba(X.iloc[test[:5]])[:, columns]
    np.testing.assert_allclose(probabilities, reference["first_probabilities"], atol=1e-9)
