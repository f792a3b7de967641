"""Rows that are not independent are kept from passing for signal, and rows that are stay as they are."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold

import troubles
from skerry import IslandSelector
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.tables.preparation import Roles, prepare
from skerry.selection.learners import learner_named
from terminal import result_in

seeds, sizes, widths = st.integers(0, 10_000), st.integers(120, 900), st.integers(5, 30)


def prepared(frame, **roles):
    return prepare(
        frame.drop(columns="y"), frame.y, Roles(**roles), learner_named("auto"), lambda name, _: name
    )


@pytest.mark.parametrize("make", [troubles.repeated, troubles.oversampled])
@given(seed=seeds, rows=sizes, features=widths)
def test_exact_copies_share_a_group_and_no_other_rows_do(make, seed, rows, features):
    frame = make(np.random.default_rng(seed), rows, features).sample(frac=1, random_state=seed)
    assert (
        pd.factorize(prepared(frame).table.groups)[0].tolist()
        == frame.groupby(list(frame), sort=False).ngroup().tolist()
    )


@given(
    seed=seeds,
    rows=sizes,
    features=widths,
    times=st.integers(2, 8),
    jitter=st.sampled_from([0.001, 0.02, 0.06]),
)
def test_near_copies_share_a_group(seed, rows, features, times, jitter):
    groups = prepared(
        troubles.jittered(np.random.default_rng(seed), rows, features, times, jitter)
    ).table.groups
    by_source = groups.reshape(-1, times)
    assert (by_source == by_source[:, :1]).mean() > 0.98
    assert groups.max() + 1 > 0.85 * len(by_source)


@given(seed=seeds, rows=st.integers(150, 400), bits=st.integers(12, 30))
def test_copies_among_bits_are_told_from_repeats_by_nature(seed, rows, bits):
    assert prepared(troubles.repeated_bits(np.random.default_rng(seed), rows, bits)).table.groups is not None


@given(
    seed=seeds,
    rows=sizes,
    features=st.integers(2, 14),
    kind=st.sampled_from(["bits", "rounded", "clusters", "skewed"]),
)
def test_rows_that_are_alike_by_nature_stay_as_they_are(seed, rows, features, kind):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, features))
    y = (values[:, 0] > 0) ^ (values[:, 1] > 0) ^ (rng.random(rows) < 0.05)
    if kind == "clusters":
        y = rng.integers(12, size=rows)
    values = {
        "bits": lambda: values[:, :9] > 0,
        "rounded": lambda: values[:, :4].round(),
        "clusters": lambda: values + 30 * rng.normal(size=(12, features))[y],
        "skewed": lambda: np.exp(2 * values),
    }[kind]()
    assert prepared(pd.DataFrame(values).add_prefix("x").assign(y=y)).table.groups is None


@pytest.mark.parametrize("name", ["patient_id", "PID", "Subject", "CustomerNo"])
@pytest.mark.parametrize("text", [False, True])
def test_an_identifier_that_rows_share_is_their_group_and_no_feature(name, text):
    frame = troubles.visits(np.random.default_rng(0), 240, name=name)
    found = prepared(frame.assign(**{name: "P" + frame[name].astype(str)}) if text else frame)
    assert found.table.groups.tolist() == (np.arange(240) // 6).tolist()
    assert name not in found.table.names
    assert prepared(frame, restore=[name]).table.groups is None


@pytest.mark.parametrize("name", ["PID", "Order", "row", "No."])
def test_a_counter_is_set_aside_in_any_order_and_an_amount_is_not(name):
    rng = np.random.default_rng(0)
    frame = troubles.noise(rng, 200).assign(
        **{name: 500 + rng.permutation(200), "paid": rng.permutation(10**5)[:200]}
    )
    assert prepared(frame).aside.keys() == {name}


@given(seed=seeds, rows=sizes, classes=st.booleans(), shuffled=st.booleans())
def test_a_series_is_put_in_time_order_without_its_date(seed, rows, classes, shuffled):
    frame = troubles.walks(np.random.default_rng(seed), rows)
    frame = frame.assign(y=frame.y > frame.y.median()) if classes else frame
    found = prepared(frame.sample(frac=1, random_state=seed) if shuffled else frame)
    assert found.time == "date"
    assert "date" not in found.table.names
    assert found.table.values[:, 0].tolist() == frame.x0.tolist()


@given(
    seed=seeds,
    rows=sizes,
    effect=st.sampled_from(["none", "slope", "strong", "threshold"]),
    ordered=st.booleans(),
)
def test_a_date_of_birth_changes_nothing(seed, rows, effect, ordered):
    rng = np.random.default_rng(seed)
    age = rng.uniform(18, 90, rows)
    frame = troubles.linear(rng, rows).assign(
        age=age, born=pd.Timestamp("2020") - pd.to_timedelta((age * 365).round(), "D")
    )
    frame["y"] = {
        "none": frame.y,
        "slope": frame.y + age / 10,
        "strong": frame.y + age,
        "threshold": age > 65,
    }[effect]
    found = prepared(frame.sort_values("born") if ordered else frame)
    assert found.time is None
    assert "born" in found.table.names


@pytest.mark.parametrize("make", [troubles.oversampled, troubles.jittered, troubles.visits, troubles.walks])
def test_no_signal_is_claimed_unless_the_user_overrules_it(make, tmp_path, capsys):
    frame = make(np.random.default_rng(3), 240)
    frame.to_csv(tmp_path / "table.csv", index=False)
    options = [
        "run",
        str(tmp_path / "table.csv"),
        "--target",
        "y",
        "--learner",
        "knn",
        "--evaluations",
        "200",
        "--local",
    ]
    assert dispatch([*options, "--out", str(tmp_path / "a")]) == 0
    assert "To overrule that, add --independent-rows." in capsys.readouterr().err
    assert dispatch([*options, "--out", str(tmp_path / "b"), "--independent-rows"]) == 0
    assert [result_in(tmp_path / run)["estimate"]["signal"] for run in "ab"] == [False, True]
    with pytest.warns(UserWarning, match="independent_rows=True|No signal|Set aside"):
        selector = IslandSelector("knn", evaluations=200).fit(frame.drop(columns="y"), frame.y)
    assert selector.estimate_.selected == result_in(tmp_path / "a")["estimate"]["selected"]


def test_copies_join_the_users_groups_and_are_pointed_out_to_their_splitter():
    frame = troubles.repeated(np.random.default_rng(0), 90)
    groups = prepared(frame.assign(site=np.arange(120) // 2), groups="site").table.groups
    assert (groups[:30] == groups[90:]).all()
    with pytest.warns(UserWarning, match="your splits may part them"):
        IslandSelector("nb", cv=KFold(3), outer=0, evaluations=50).fit(frame.drop(columns="y"), frame.y)


def test_in_time_order_the_interval_spans_how_the_folds_drift():
    rng = np.random.default_rng(0)
    frame = troubles.linear(rng, 2_000)
    y = (
        frame.y
        + np.repeat(rng.uniform(1, 3, 20), 100) * rng.normal(size=2_000)
        + 0.2 * rng.normal(size=2_000).cumsum()
    )
    X = frame.drop(columns="y").set_index(pd.date_range("2020", periods=2_000, freq="h"))
    with pytest.warns(UserWarning, match="tested in time order"):
        result = IslandSelector("linear").fit(X, y).result_
    low, high = result.estimate.interval
    assert sum(low <= fold.loss <= high for fold in result.folds) >= 9


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_copies_of_a_class_do_not_tilt_the_estimate():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 5)), np.arange(200) < 50
    rows = np.concatenate([np.arange(200), np.tile(np.arange(50), 5)])
    estimate = IslandSelector("nb", outer=3, evaluations=50).fit(X[rows], y[rows]).estimate_
    assert estimate.no_features == pytest.approx(
        0.75
    )  # It guesses the copied class, which is a quarter of the originals.
