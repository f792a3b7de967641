"""A fit that hangs cannot hold up a run that has a time limit."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from skerry import InputError, IslandSelector
from skerry.interfaces.estimators import patience
from skerry.interfaces.estimators.patience import Patience
from support import planted
from terminal import result_in

pytest_plugins = ["stage"]

TABLE = planted(rows=60, features=4, informative=2, shift=2)
MODELS = """
import os, re
from sklearn.naive_bayes import GaussianNB

class Hangs(GaussianNB):
    def fit(self, X, y):
        if self.hangs(X):
            re.match("(a+)+$", "a" * 80 + "b")  # It holds the GIL.
        return super().fit(X, y)

class Always(Hangs):
    def hangs(self, X):
        return True

class OnX0(Hangs):
    def hangs(self, X):
        return "x0" in X and os.path.exists("run/invite.json")  # So only on the agent.

class Tires(Hangs):
    def hangs(self, X):
        with open("fits", "a") as fits:
            fits.write(".")
        return os.path.getsize("fits") > 20
"""


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(patience, "LEAST_SECONDS", 0.5)
    classes = {"__name__": "__main__"}
    exec(MODELS, classes)
    return classes


def selector(estimator):
    return IslandSelector(estimator, time_limit=0.5, evaluations=24, outer=0, n_jobs=1, verbose=0)


def test_an_estimator_that_always_hangs_is_an_error_that_says_so(models):
    with pytest.raises(InputError, match=r"time limit has passed.*hang"):
        selector(models["Always"]()).fit(TABLE.values, TABLE.target)


def test_fits_that_go_on_hanging_leave_the_best_so_far_and_stop_no_pipeline(models):
    with pytest.warns(UserWarning, match="time limit has passed|best so far") as said:
        chosen = selector(models["Tires"]()).fit_transform(TABLE.values, TABLE.target)
    assert len(said) == 2
    assert chosen.shape[1] > 0


def test_on_agents_the_subsets_that_hang_lose_and_the_run_completes(stage):
    (stage.folder / "models.py").write_text(MODELS)
    (stage.folder / "sitecustomize.py").write_text(
        "from skerry.interfaces.estimators import patience\npatience.Patience.seconds = lambda *_: 1.0\n"
    )
    settings = ("--learner", "models:OnX0", "--evaluations", 24, "--outer", 0, "--max-features", 2)
    inside = ["env", f"PYTHONPATH={stage.folder}"]
    run = stage.run(
        *settings,
        "--seed-filter",
        "none",
        "--time-limit",
        150,
        "--agents",
        1,
        server="builtin",
        inside=inside,
    )
    assert run.status() == 0, run.text()
    result = result_in(stage.out)
    assert result["failures"] > 0
    assert result["selected"]
    assert all("x0" not in point["features"] for point in result["front"])


@given(limit=st.floats(0.01, 1e5), longest=st.floats(0, 1e3))
def test_however_many_fits_hang_the_wait_for_them_is_bounded(limit, longest):
    waiting, now = Patience(limit, 0.0), 0.0
    waiting.ended([0], longest)

    def hang_for_ever():
        nonlocal now
        for _ in range(1000):
            now += waiting.seconds(now)
            waiting.hung([0], now)

    with pytest.raises(InputError):
        hang_for_ever()
    assert now <= limit + 2 * max(patience.LEAST_SECONDS, min(10 * longest, limit))


def test_a_slow_fit_is_not_taken_for_a_hung_one_just_because_time_is_short():
    waiting = Patience(100, 0.0)
    waiting.ended([0], 5.0)
    assert waiting.seconds(now=99) == waiting.seconds(now=500) == 50


@pytest.mark.parametrize(
    ("hung", "refused", "tried"),
    [
        ([[0, 1], [0, 2]], [[0], [0, 3]], [[1, 2, 3], [4]]),
        ([[1, 2, 3], [1, 2, 3]], [[2, 3, 4], [1, 2, 3, 4]], [[1, 3], [4]]),
        ([[1], [1], [1, 2]], [], [[1], [1, 2]]),
        ([[0]], [], [[0]]),
    ],
    ids=["a feature", "a width", "nothing new", "once"],
)
def test_what_hung_twice_and_never_worked_is_not_tried_again(hung, refused, tried):
    waiting = Patience(100, 0.0)
    for subset in ([1, 2], [3]):
        waiting.ended(subset, 0.1)
    for subset in hung:
        waiting.hung(subset, 1.0)
    assert [subset for subset in refused + tried if waiting.would_hang(subset)] == refused
