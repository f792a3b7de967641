"""Rows that are not independent are kept from passing for signal, and rows that are stay as they are."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold

import troubles
from files import arguments, saved, told
from skerry import IslandSelector
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.cli.table_options import load_table, problem_from_options
from skerry.interfaces.tables.preparation import Roles, prepare
from skerry.selection.data.settings import Settings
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


DAYS = pd.date_range("2020-01-01", periods=200)
TIMES = {
    "compact": DAYS.strftime("%Y%m%d").astype(int),
    "months": [f"{1998 + n // 12}m{n % 12 + 1}" for n in range(200)],
    "periods": pd.period_range("1998-01", periods=200, freq="M"),
    "uneven seconds": np.random.default_rng(0).exponential(3600, 200).cumsum(),
}


@pytest.mark.parametrize("times", TIMES)
@pytest.mark.parametrize("ignore", [[], ["date"]])
def test_time_is_found_however_it_is_written(times, ignore):
    frame = troubles.walks(np.random.default_rng(0), 200).assign(date=TIMES[times])
    found = prepared(frame.sample(frac=1, random_state=0), ignore=ignore)
    assert (found.time, found.table.values[:, 0].tolist()) == ("date", frame.x0.tolist())
    assert "date" not in found.table.names


def test_a_row_with_no_date_keeps_its_place_if_it_has_one_and_is_dropped_if_not():
    frame = troubles.walks(np.random.default_rng(0), 200)
    frame.loc[50, "date"] = pd.NaT
    shuffled = frame.sample(frac=1, random_state=0)
    for roles in ({}, {"time": "date"}):
        assert prepared(frame, **roles).table.target.tolist() == frame.y.tolist()
        assert prepared(shuffled, **roles).table.target.tolist() == frame.y.drop(50).tolist()
        assert "Dropped 1 row" in told(prepared(shuffled, **roles))


@given(seed=seeds, rows=st.sampled_from([120, 200, 400, 900, 4_500]), noise=st.sampled_from([0, 2]))
def test_a_series_with_no_time_is_tested_in_the_order_of_its_rows(seed, rows, noise):
    rng = np.random.default_rng(seed)
    frame = troubles.walks(rng, rows).drop(columns="date")
    found = prepared(frame + noise * rng.normal(size=frame.shape))
    assert (found.time, found.times.tolist()) == (None, list(range(rows)))


@given(
    seed=seeds,
    rows=sizes,
    classes=st.booleans(),
    by=st.sampled_from(["y", "x0", "x2"]),
    counter=st.booleans(),
)
def test_a_sorted_table_is_no_series(seed, rows, classes, by, counter):
    rng = np.random.default_rng(seed)
    frame = troubles.linear(rng, rows).add(3 * rng.normal(size=rows), axis=0)
    frame = (frame.assign(y=frame.y > 0) if classes else frame).sort_values(by)
    found = prepared(frame.assign(n=np.arange(rows)) if counter else frame)
    assert (found.times, found.table.groups) == (None, None)


@given(seed=seeds, people=st.integers(30, 120), text=st.booleans(), ignore=st.sampled_from([[], ["MRN"]]))
def test_one_persons_rows_are_found_under_any_name_even_if_it_is_ignored(seed, people, text, ignore):
    frame = troubles.visits(np.random.default_rng(seed), 6 * people, name="MRN").sample(
        frac=1, random_state=seed
    )
    found = prepared(frame.assign(MRN="P" + frame.MRN.astype(str)) if text else frame, ignore=ignore)
    assert found.table.groups.tolist() == pd.factorize(frame.MRN)[0].tolist()
    assert found.times is None


@given(seed=seeds, rows=st.integers(300, 900), kind=st.sampled_from(["category", "slope", "threshold"]))
def test_a_category_or_a_whole_number_that_steers_the_target_stays_a_feature(seed, rows, kind):
    rng = np.random.default_rng(seed)
    frame, age = troubles.linear(rng, rows), rng.integers(18, 70, rows)
    frame = {
        "category": frame.assign(c=[f"kind {n}" for n in age], y=frame.y + 5 * rng.normal(size=70)[age]),
        "slope": frame.add(age / 3, axis=0).assign(c=age),
        "threshold": frame.add(age / 3, axis=0).assign(c=age, y=age > 50),
    }[kind]
    found = prepared(frame)
    assert (found.times, found.table.groups, found.table.names[-1]) == (None, None, "c")


@pytest.mark.parametrize(("own", "common"), [(1, 0), (0, 1), (1, 1)])
def test_a_panel_is_split_by_what_its_rows_share(own, common):
    frame = troubles.panel(np.random.default_rng(0), 30, 20, own, common).sample(frac=1, random_state=0)
    for found in (prepared(frame), prepared(frame.set_index(["firm", "year"]))):
        assert (found.table.groups is not None, found.time) == (bool(own), "year" if common else None)


@pytest.mark.parametrize("years", [4, 8, 30])
@pytest.mark.parametrize("groups", [[], ["--groups", "firm"]])
def test_a_panel_is_tested_on_later_years_of_other_groups(tmp_path, years, groups):
    frame = troubles.panel(np.random.default_rng(0), 12, years).sample(frac=1, random_state=0)
    args = arguments(saved(tmp_path, frame), "--target", "y", "--time-column", "year", *groups)
    found = load_table(args)
    problem, rows = problem_from_options(args, found, Settings(learner="linear")), frame.iloc[found.rows]
    for train, test in [*problem.outer, *(split for splits in problem.inner for split in splits)]:
        assert rows.year.iloc[train].max() < rows.year.iloc[test].min()
        assert set(rows.firm.iloc[train]).isdisjoint(rows.firm.iloc[test]) == bool(groups)
    tested = rows.iloc[np.concatenate([test for _, test in problem.outer])]
    assert len(tested) == tested.index.nunique() == 12 * tested.year.nunique()


def test_a_run_that_found_its_time_can_predict(tmp_path):
    frame = troubles.walks(np.random.default_rng(0), 200).assign(
        date=TIMES["months"], y=lambda f: f.x0 + f.x1
    )
    frame.loc[50, "date"] = None
    data, run = str(saved(tmp_path, frame.sample(frac=1, random_state=0))), str(tmp_path / "run")
    assert (
        dispatch(
            ["run", data, "--target", "y", "--learner", "linear", "--local", "--outer", "0", "--out", run]
        )
        == 0
    )
    assert dispatch(["predict", run, data, "--out", str(tmp_path / "out.csv")]) == 0
    assert pd.read_csv(tmp_path / "out.csv").prediction.corr(pd.read_csv(data).y) > 0.99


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
        result = IslandSelector("linear", outer=10).fit(X, y).result_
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
