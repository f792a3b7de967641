import asyncio
import json
import pickle
import subprocess
import sys
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, fbeta_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.utils import Bunch, estimator_checks

from files import saved
from skerry import InputError, IslandSelector, read_table
from skerry.interfaces.api.parameters import request_of
from skerry.interfaces.cli.main import dispatch
from support import planted

REAL = {"x0", "x1", "x2"}


def frames(**options):
    table = planted(**options)
    return pd.DataFrame(table.values, columns=table.names), pd.Series(np.array(["no", "yes"])[table.target])


X, y = frames()


def quick(estimator="nb", **options):
    return IslandSelector(estimator, **{"evaluations": 300, "outer": 3, "n_jobs": 1} | options)


def chosen(selector):
    return set(selector.get_feature_names_out())


def all_splits(problem):
    return [*problem.outer, *(split for splits in problem.inner for split in splits)]


@pytest.fixture(scope="module")
def fitted():
    return quick().fit(X, y)


@pytest.mark.filterwarnings("ignore")
def test_it_passes_scikit_learns_checks():
    selector = IslandSelector(evaluations=20, outer=2, n_jobs=1)
    # These want the very same answer from shuffled rows, whose folds differ. test_weights.py holds the promise.
    reshuffled = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    estimator_checks.check_estimator(
        selector, expected_failed_checks=dict.fromkeys(reshuffled, "other folds")
    )
    for check in (
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ):
        check("IslandSelector", selector)


def test_it_finds_planted_features_and_reports_on_them(fitted):
    assert chosen(fitted) >= REAL
    assert len(chosen(fitted)) <= 6
    assert fitted.signal_ is True
    assert fitted.estimate_.interval[0] < fitted.estimate_.selected < 0.2 < fitted.estimate_.no_features
    assert list(fitted.frequency_.index) == list(X)
    assert (fitted.frequency_[sorted(REAL)] == 1).all()
    assert set(fitted.front_.query("chosen")["features"].item()) == chosen(fitted)


def test_plots_and_the_report_show_the_fit(fitted, tmp_path):
    front = fitted.plot_front(Figure().subplots())
    assert list(front.lines[0].get_xdata()) == list(fitted.front_["n_features"])
    bars = fitted.plot_frequency(Figure().subplots())
    assert {label.get_text() for label in bars.get_yticklabels()} >= REAL
    assert fitted.report(tmp_path / "r.html") == (tmp_path / "r.html").read_text(encoding="utf-8")
    assert fitted.result_.data.sha256 in fitted.report()


def test_another_point_is_chosen_without_searching(fitted):
    other = pickle.loads(pickle.dumps(fitted)).choose(0)
    np.testing.assert_array_equal(other.transform(X), X[list(fitted.front_["features"][0])])
    with pytest.raises(InputError, match="no point 99"):
        other.choose(99)


def test_it_gives_the_command_lines_answer(tmp_path, capsys):
    frame = X.assign(id=np.arange(200), same=1, ward=np.arange(200) % 20, kind=["a", "b", "?", "a"] * 50, y=y)
    path = saved(tmp_path, frame)
    options = ["--evaluations", "300", "--outer", "3", "--seed", "5", "--groups", "ward", "--keep", "x7"]
    assert dispatch(["run", str(path), "--local", "--json", "--out", str(tmp_path / "run"), *options]) == 0
    result = json.loads(capsys.readouterr().out)
    for features in (read_table(path)[0], frame.drop(columns="y")):
        selector = quick("auto", random_state=5, keep=["x7"], ignore=["ward"], n_jobs=2)
        with pytest.warns(UserWarning, match='identifiers: "id"'):
            selector.fit(features, y, groups=frame["ward"])
        assert list(selector.get_feature_names_out()) == result["selected"]
        assert selector.estimate_.selected == result["estimate"]["selected"]
        assert list(selector.front_["search_score"]) == [point["search_score"] for point in result["front"]]


def test_it_works_in_a_grid_search_with_named_output_and_routed_groups():
    with config_context(enable_metadata_routing=True):
        selector = quick(outer=0, cv=GroupKFold(3)).set_fit_request(groups=True)
        pipeline = make_pipeline(selector, LogisticRegression()).set_output(transform="pandas")
        search = GridSearchCV(pipeline, {"islandselector__max_features": [1, 3]}, cv=GroupKFold(2))
        search.fit(X, y, groups=np.arange(200) // 4)
    assert set(search.best_estimator_[-1].feature_names_in_) == REAL


async def test_it_works_under_a_running_event_loop(fitted):
    assert asyncio.get_running_loop().is_running()
    assert chosen(quick().fit(X, y)) == chosen(fitted)


def test_with_an_invite_it_gives_the_local_answer(fitted, tmp_path):
    home, invite = str(tmp_path / "home"), tmp_path / "invite.json"

    @contextmanager
    def running(*words):
        command = [sys.executable, "-m", "skerry", *words]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            try:
                yield process
            finally:
                process.terminate()

    with running("serve", "--home", home, "--server", "builtin") as server:
        assert any("http://" in line for line in server.stdout)
        assert dispatch(["invite", "--home", home, "--out", str(invite)]) == 0
        with running("island", "--join", str(invite)):
            remote = quick(join=invite).fit(X, y)
    assert remote.result_.front == fitted.result_.front
    assert remote.estimate_ == fitted.estimate_


def test_no_signal_warns_and_keeps_a_subset():
    with pytest.warns(UserWarning, match="No signal"):
        selector = quick().fit(*frames(informative=0))
    assert selector.signal_ is False
    assert selector.transform(X).shape[1] >= 1


@pytest.mark.parametrize("cv", [None, GroupKFold(3)])
def test_no_patient_is_on_both_sides_of_any_split(cv, monkeypatch):
    from skerry.selection.learners.scorer import Folded

    patients, seen, original = np.arange(200) % 25, [], Folded.__init__

    def spy(self, table, columns, splits, *rest):
        seen.extend(splits)
        original(self, table, columns, splits, *rest)

    monkeypatch.setattr(Folded, "__init__", spy)
    quick(cv=cv).fit(X, y, groups=[f"P{number}" for number in patients])
    assert len(seen) > 12
    assert not any(np.isin(patients[test], patients[train]).any() for train, test in seen)


@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_a_splitter_that_ignores_the_groups_is_refused():
    with pytest.raises(InputError, match="both sides"):
        quick(cv=KFold(3)).fit(X, y, groups=np.arange(200) % 25)


@pytest.mark.parametrize("options", [{"cv": TimeSeriesSplit(3, gap=2)}, {"outer": TimeSeriesSplit(3, gap=2)}])
def test_time_order_governs_both_levels(options):
    problem = request_of(Bunch(**quick(**options).get_params(deep=False)), X, y, None).problem
    assert len(problem.outer) == 3
    assert all(train.max() + 2 < test.min() for train, test in all_splits(problem))
    assert REAL & chosen(quick(**options).fit(X, y))


@pytest.mark.parametrize("cv", [ShuffleSplit(3), list(KFold(4).split(X))], ids=["unseeded", "pairs"])
def test_splits_repeat_and_inner_ones_never_reach_a_test_row(cv):
    one, two = (
        request_of(Bunch(**quick(cv=cv).get_params(deep=False)), X, y, None).problem for _ in range(2)
    )
    np.testing.assert_equal(all_splits(one), all_splits(two))
    for (_, test), inner in zip(one.outer, one.inner[1:], strict=True):
        assert not any(np.isin(np.concatenate(split), test).any() for split in inner)


@pytest.mark.parametrize("learner", ["auto", "nb"])
def test_three_percent_positives_are_not_settled_by_the_majority(learner):
    rng = np.random.default_rng(0)
    rare = (rng.permutation(1000) < 30).astype(int)
    values = rng.normal(size=(1000, 10)) + 1.5 * np.outer(rare, np.arange(10) < 2)
    selector = quick(learner, outer=5).fit(values, rare)
    assert selector.signal_
    assert chosen(selector) >= {"x0", "x1"}
    assert selector.estimate_.selected < 0.3 < selector.estimate_.no_features


@pytest.mark.parametrize(
    "scoring",
    [
        "roc_auc",
        "f1",
        "neg_log_loss",
        "average_precision",
        make_scorer(fbeta_score, beta=2, pos_label="yes"),
        lambda model, rows, truth: np.mean(model.predict(rows) == truth),
    ],
    ids=["auc", "f1", "log", "named", "made", "function"],
)
def test_any_scorer_judges_a_built_in_learner(scoring):
    selector = quick(scoring=scoring, evaluations=40, cv=2).fit(X, y)
    assert len(REAL & chosen(selector)) >= 2
    assert selector.estimate_.selected < 0.6 * selector.estimate_.no_features


def test_regression():
    noise = np.random.default_rng(1).normal(size=200)
    selector = quick("auto").fit(X, 3 * X["x4"] - 2 * X["x9"] + noise)
    assert {"x4", "x9"} <= chosen(selector)
    assert selector.estimate_.selected == pytest.approx(1, abs=0.2)


def test_a_forced_noise_column_is_always_present_and_the_search_still_works():
    selector = quick(keep=["x9"]).fit(X, y)
    assert all("x9" in features for features in selector.front_["features"])
    assert REAL | {"x9"} <= chosen(selector)


def test_ignored_capped_and_bundled_columns():
    selector = quick(ignore=[0], together=[["x1", "x8"]], max_features=3).fit(X.to_numpy(), y)
    assert chosen(selector) == {"x1", "x2", "x8"}
    for features in selector.front_["features"]:
        assert ("x1" in features) == ("x8" in features)


@pytest.mark.parametrize("labels", [list(X), list(range(12))], ids=["names", "numbers"])
def test_reordered_columns_are_an_error(labels):
    frame = X.set_axis(labels, axis=1)
    with pytest.raises(ValueError, match="same order"):
        quick(outer=0).fit(frame, y).transform(frame[labels[::-1]])


def test_a_pickled_selector_transforms_alike_in_a_new_process(fitted):
    script = "import pickle, sys; s, X = pickle.load(sys.stdin.buffer); print(s.transform(X).tolist())"
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((fitted, X)))
    assert json.loads(output) == fitted.transform(X).tolist()


def test_a_sparse_matrix_gives_the_dense_result():
    dense = X.where(X > 0.5, 0).to_numpy()
    one, two = quick().fit(dense, y), quick().fit(sparse.csr_matrix(dense), y)
    assert one.result_.front == two.result_.front
    assert one.estimate_ == two.estimate_
    assert sparse.issparse(two.transform(sparse.csr_matrix(dense)))


def test_a_sparse_matrix_is_prepared_without_being_made_dense():
    matrix = sparse.random(4000, 5000, density=0.002, format="csr", random_state=0)
    tracemalloc.start()
    problem = request_of(Bunch(**quick().get_params(deep=False)), matrix, np.arange(4000) % 2, None).problem
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sparse.issparse(problem.table.values)
    assert peak < 4000 * 5000 * 8 / 3


def test_rows_without_a_target_are_dropped_and_a_stray_word_is_reported():
    with pytest.warns(UserWarning, match="Dropped 20 rows"):
        assert quick(outer=0).fit(X, y.where(y.index >= 20)).result_.data.rows == 180
    with pytest.raises(InputError, match='"x3" holds numbers, but row 7 has "low"'):
        quick().fit(X.assign(x3=X["x3"].astype(object).where(X.index != 7, "low")), y)


@pytest.mark.parametrize(
    ("options", "fit", "words"),
    [
        ({}, {"eval_set": np.ones(200)}, "eval_set"),
        ({"scoring": "roc_auc"}, {"y": np.arange(200) % 3}, "needs two classes"),
        ({"scoring": accuracy_score}, {}, "make_scorer"),
        ({"estimator": LogisticRegression}, {}, "object with a fit method"),
        ({"estimator": LogisticRegression(), "join": "invite.json"}, {}, "cannot be sent"),
        ({"max_features": 0.5}, {}, "max_features"),
        ({"keep": ["x99"]}, {}, "Did you mean"),
        ({"cv": GroupKFold(3)}, {}, "groups"),
        ({"cv": [(np.arange(100), np.arange(100, 200))]}, {}, "outer=0"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(options, fit, words):
    with pytest.raises(InputError, match=words):
        quick(**options).fit(**{"X": X, "y": y} | fit)


def test_a_users_splitter_is_shown_their_own_classes_and_groups():
    seen = []

    class BySite:
        def split(self, X, y, groups):
            seen.append((set(y), set(groups)))
            for site in sorted(set(groups)):
                yield np.flatnonzero(groups != site), np.flatnonzero(groups == site)

    sites = np.resize(["Lyon", "Graz", "Cork"], len(y))
    quick(cv=BySite()).fit(X, np.where(np.asarray(y) == np.asarray(y)[0], "ill", "well"), groups=sites)
    assert seen[0] == ({"ill", "well"}, {"Lyon", "Graz", "Cork"})


def test_a_number_that_is_both_a_label_and_another_position_is_refused():
    numbered = X.set_axis([2020, *range(X.shape[1] - 1)], axis=1)
    with pytest.raises(InputError, match='Write "3" for the first, or "2" for the second'):
        quick(keep=[3]).fit(numbered, y)
    assert quick(keep=["3", 2020], outer=0).fit(numbered, y).support_[[0, 4]].all()
