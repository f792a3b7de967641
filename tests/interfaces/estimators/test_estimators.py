import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer, matthews_corrcoef, precision_score, recall_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import ExtraTreeClassifier

from files import saved
from skerry import InputError, IslandSelector
from skerry.interfaces.estimators import UserEstimator
from skerry.interfaces.estimators.fitting import Material
from skerry.selection.metrics import metric_for
from support import planted

TABLE = planted(rows=120, features=6, informative=2, shift=2)
X, y = pd.DataFrame(TABLE.values, columns=TABLE.names), np.array(["no", "yes"])[TABLE.target]

# No main guard, and a class that only this script has.
HANGING = """
import os, pathlib, re, warnings
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB
from skerry import IslandSelector

class Hangs(GaussianNB):
    def fit(self, X, y):
        os.environ["FITS"] = os.environ.get("FITS", "") + "."
        if len(os.environ["FITS"]) > 20:
            pathlib.Path("pid").write_text(str(os.getpid()))
            pathlib.Path("pid").rename("hung")
            re.match("(a+)+$", "a" * 80 + "b")  # It holds the GIL.
        return super().fit(X, y)

selector = IslandSelector(Hangs(), n_jobs=1).fit(*load_wine(return_X_y=True))
print(selector.result_.status, selector.get_support().sum())
"""


def quick(estimator, **options):
    return IslandSelector(estimator, **{"evaluations": 24, "outer": 0, "n_jobs": 1, "verbose": 0} | options)


def checking(inspect, model):
    return make_pipeline(FunctionTransformer(inspect), model)


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(autouse=True)
def no_worker_is_left():
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(
    ("model", "names"),
    [
        (LogisticRegression(), ["accuracy", "neg_log_loss", "roc_auc", "matthews_corrcoef", "precision"]),
        (RidgeClassifier(), ["roc_auc", "average_precision"]),
    ],
    ids=["probabilities", "margins"],
)
def test_losses_are_scikit_learns_whatever_the_labels(model, names):
    splits, labels = list(KFold(3).split(X)), np.array(["no", "yes"])
    mask = np.array([[True, False, False, True, True, False]])
    pooled = {"matthews_corrcoef": matthews_corrcoef, "precision": precision_score, "recall": recall_score}
    with UserEstimator("model", Material(model, X, np.arange(6), TABLE.target, labels)) as estimator:
        for name in names:
            metric = metric_for(name, TABLE)
            score = cross_val_score(
                model, X.loc[:, mask[0]], TABLE.target, cv=splits, scoring=get_scorer(name)
            )
            loss = estimator(TABLE, np.arange(6), splits, metric).score(mask)[0, 1]
            if name in pooled:
                predictions = cross_val_predict(model, X.loc[:, mask[0]], TABLE.target, cv=splits)
                score = np.array(pooled[name](TABLE.target, predictions))
            assert loss == pytest.approx(metric.as_loss(score.mean()), abs=1e-6), name


def test_gaps_categories_and_text_reach_the_pipeline_intact():
    frame = pd.DataFrame(
        {
            "dose": X["x3"].where(X.index % 5 > 0),
            "ward": pd.Categorical(np.where(X["x0"] > 1, "east", "west"), ["west", "east", "shut"]),
            "note": [f"seen on day {day}" for day in range(120)],
            "city": np.where(X["x4"] > 0, " Bern", "NA"),
        }
    )

    def intact(part):
        pd.testing.assert_frame_equal(part, frame.loc[part.index, part.columns])
        return part

    columns = make_column_transformer(
        (SimpleImputer(), make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
    )
    selector = quick(checking(intact, make_pipeline(columns, LogisticRegression()))).fit(frame, y)
    assert (selector.result_.failures, selector.result_.data.features) == (0, 4)
    assert "ward" in selector.get_feature_names_out()
    intact(selector.set_output(transform="pandas").transform(frame))


def test_a_sparse_matrix_reaches_a_regressor_sparse():
    def still_sparse(part):
        assert sparse.issparse(part)
        return part

    selector = quick(checking(still_sparse, Ridge()), outer=3)
    selector.fit(sparse.csr_matrix(X), (3 * X["x4"] + X["x0"] / 9).round())
    assert selector.signal_
    assert "x4" in selector.get_feature_names_out()
    assert selector.estimate_.selected < selector.estimate_.no_features / 3


def test_failing_on_every_subset_is_an_early_error_with_the_cause():
    with pytest.raises(InputError, match=r"failed on every subset tried: ValueError: .*NaN"):
        quick(GaussianNB(), evaluations=10**6).fit(X.mask(np.eye(6, dtype=bool)[np.arange(120) % 6]), y)


def test_subsets_that_fail_lose_and_are_counted():
    def fussy(part):
        if "x0" in part:
            raise ArithmeticError("x0 is unwelcome")
        return part

    with pytest.warns(UserWarning, match=r"failed on \d+ subsets.*x0 is unwelcome"):
        selector = quick(checking(fussy, GaussianNB()), outer=2).fit(X, y)
    assert selector.result_.failures > 0
    assert selector.estimate_.all_features is None
    assert all("x0" not in features for features in selector.front_["features"])
    assert "x1" in selector.get_feature_names_out()


def test_a_fit_that_kills_its_process_costs_only_that_subset():
    def fatal(part):
        return os._exit(3) if "x0" in part else part

    material = Material(checking(fatal, GaussianNB()), X, np.arange(6), TABLE.target, np.arange(2))
    with UserEstimator("model", material) as estimator:
        scorer = estimator(TABLE, np.arange(2), list(KFold(2).split(X)), metric_for("accuracy", TABLE))
        died, lived = scorer.score(np.eye(2, dtype=bool))[:, 1]
    assert lived < 0.3 < 1 < died
    assert "status 3" in estimator.last_failure


def test_a_majority_guesser_still_leads_to_the_real_feature():
    rare = (X["x2"] > X["x2"].quantile(0.95)).astype(int)
    selector = quick(LogisticRegression(C=0.01), max_features=1, filters=[], evaluations=48)
    with pytest.warns(UserWarning, match="Likely leak"):
        assert list(selector.fit(X, rare).get_feature_names_out()) == ["x2"]


def test_an_unseeded_estimator_gives_the_command_lines_answer_on_any_number_of_workers(tmp_path, capsys):
    (tmp_path / "models.py").write_text("from sklearn.tree import ExtraTreeClassifier as tree\n")
    saved(tmp_path, X.assign(y=y))
    options = [
        "--local",
        "--threads",
        "1",
        "--json",
        "--learner",
        "models:tree",
        "--evaluations",
        "24",
        "--outer",
        "2",
    ]
    command = [sys.executable, "-m", "skerry", "run", "table.csv", *options]
    result = json.loads(subprocess.check_output(command, cwd=tmp_path))
    selector = quick(ExtraTreeClassifier(), outer=2, n_jobs=2, verbose=1).fit(X, y)
    assert list(selector.front_["search_score"]) == [point["search_score"] for point in result["front"]]
    assert selector.estimate_.selected == result["estimate"]["selected"]
    assert "ExtraTreeClassifier will be fitted about 258 times" in capsys.readouterr().err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_hung_fit_ends_with_its_script_and_ctrl_c_keeps_the_best_so_far(tmp_path, stop):
    (tmp_path / "script.py").write_text(
        "import signal; signal.signal(2, signal.default_int_handler)" + HANGING
    )
    with subprocess.Popen(
        [sys.executable, "script.py"], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as script:
        try:
            until(lambda: (tmp_path / "hung").exists() or script.poll() is not None)
            script.send_signal(stop)
            output = script.communicate(timeout=30)[0]
        finally:
            script.kill()
    until(lambda: gone(int((tmp_path / "hung").read_text())), 30)
    if stop == signal.SIGINT:
        status, features = output.split()
        assert status == "interrupted"
        assert int(features) > 0
