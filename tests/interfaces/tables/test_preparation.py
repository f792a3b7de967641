"""The command line and the selector make the same problem of the same table."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import PredefinedSplit
from sklearn.utils import Bunch

from skerry import IslandSelector
from skerry.interfaces.api.parameters import request_of
from skerry.interfaces.cli.commands.run import settings_of
from skerry.interfaces.cli.main import parser
from skerry.interfaces.cli.table_options import load_table, problem_from_options
from skerry.interfaces.tables.preparation import Level
from skerry.selection.run.packing import pack

FOLD = np.arange(90) % 4


def folds():
    return PredefinedSplit(FOLD)


def untidy(seed, values):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(90, 4)).round(3), columns=list("abcd"))
    frame = frame.assign(same=1, id=range(90), kind=rng.choice(["p", "q"], 90), site=np.arange(90) // 3)
    frame.loc[rng.choice(90, 3), "a"] = np.inf
    return frame.assign(y=pd.Series(rng.permutation(90) % values).mask(rng.random(90) < 0.1))


def by_command(path, *options):
    args = parser().parse_args(["run", str(path), "--target", "y", *options])
    loaded = load_table(args)
    return problem_from_options(
        args, loaded, settings_of(args, keep=loaded.keep, together=loaded.together)
    ), loaded


def by_selector(frame, groups=None, **parameters):
    given = Bunch(**IslandSelector(**parameters).get_params(deep=False))
    return request_of(given, frame.drop(columns="y"), frame.y, groups)


@given(
    seed=st.integers(0, 999), values=st.sampled_from([2, 3, 26]), grouped=st.booleans(), restore=st.booleans()
)
def test_both_ways_in_give_one_problem_and_warn_of_as_much(seed, values, grouped, restore, tmp_path_factory):
    frame, path = untidy(seed, values), tmp_path_factory.mktemp("table") / "table.csv"
    frame.to_csv(path, index=False)
    options = ["--keep", "B", "--together", "c,d", "--groups" if grouped else "--ignore", "site"]
    problem, loaded = by_command(path, *options, *(["--restore", "id"] if restore else []))
    roles = {
        "keep": ["B"],
        "together": [["c", "d"]],
        "ignore": ["site"],
        "restore": ["id"] if restore else [],
    }
    request = by_selector(frame, frame.site if grouped else None, **roles)
    assert pack(request.problem) == pack(problem)
    ours, theirs = (
        [n.text[:20] for n in p.notes if n.level > Level.DETAIL] for p in (loaded, request.prepared)
    )
    assert ours == theirs


def test_the_selector_says_when_it_takes_whole_numbers_for_a_quantity():
    frame = untidy(0, 26).dropna()
    with pytest.warns(
        UserWarning, match='regression, from 0 to 25. If its numbers are classes, add task="class'
    ):
        IslandSelector("linear", outer=0).fit(frame[["b", "c"]], frame.y)
    assert IslandSelector("linear", outer=0, task="regression").fit(frame[["b", "c"]], frame.y).notes_ == []


@pytest.mark.parametrize("as_array", [False, True])
def test_infinity_reaches_an_estimator_as_a_missing_value(as_array):
    class Strict(HistGradientBoostingClassifier):
        def fit(self, X, y):
            assert not np.isinf(np.asarray(X)).any()
            return super().fit(X, y)

    frame = untidy(0, 2).dropna()
    X = frame[["a", "b"]].to_numpy() if as_array else frame[["a", "b"]]
    with pytest.warns(UserWarning, match="Infinite values count as missing"):
        assert IslandSelector(Strict(max_iter=2), outer=0, n_jobs=1).fit(X, frame.y).result_.failures == 0


@pytest.mark.parametrize("form", ["places", "masks", "predefined", "command line"])
def test_fixed_splits_mean_the_rows_as_given_when_some_have_no_target(form, tmp_path):
    frame = untidy(1, 2)
    if form == "command line":
        frame.to_csv(tmp_path / "table.csv", index=False)
        problem, _ = by_command(tmp_path / "table.csv", "--splitter", f"{__name__}:folds")
    else:
        masks = [(k != FOLD, k == FOLD) for k in range(4)]
        cv = {"places": list(folds().split()), "masks": masks, "predefined": folds()}[form]
        problem = by_selector(frame, cv=cv).problem
    fold = FOLD[frame.y.notna()]
    for splits in (problem.outer, problem.inner[0]):
        assert [test.tolist() for _, test in splits] == [np.flatnonzero(fold == k).tolist() for k in range(4)]
