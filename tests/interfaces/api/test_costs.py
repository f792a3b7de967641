import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from files import saved
from skerry import InputError, IslandSelector
from skerry.interfaces.cli.main import dispatch


def panel(rows=400, seed=0, classes=False):
    """The dear scan is the sum of two cheap tests."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 8)), columns=["a", "b", *(f"n{i}" for i in range(6))])
    X["scan"] = X.a + X.b
    y = X.scan + 0.5 * rng.normal(size=rows)
    return X, y > 0 if classes else y


def chosen(X, y, learner="auto", **options):
    selector = IslandSelector(learner, outer=0, n_jobs=1, verbose=0, **options).fit(X, y)
    return set(selector.get_feature_names_out()), selector


@pytest.mark.parametrize(
    ("learner", "rows", "classes"),
    [
        ("auto", 300, False),
        ("auto", 300, True),
        ("auto", 2500, True),
        ("linear", 300, False),
        (Ridge(), 300, False),
    ],
)
def test_two_cheap_columns_replace_their_dear_sum(learner, rows, classes):
    features, selector = chosen(*panel(rows, classes=classes), learner, costs={"scan": 20})
    assert features == {"a", "b"}
    assert selector.front_.query("chosen")["cost"].item() == 2
    assert selector.front_["cost"].is_monotonic_increasing


def test_a_dear_column_is_paid_for_when_nothing_cheap_will_do():
    X, y = panel()
    assert chosen(X.drop(columns="b"), y, costs={"scan": 20})[0] == {"scan"}
    assert chosen(X, y, costs={"a": 20, "b": 20, "scan": 30})[0] == {"scan"}


def test_a_group_is_paid_for_once_and_a_forced_column_counts():
    costs = {"a": 5, "b": 5, "scan": 8, "n0": 2.5}
    features, selector = chosen(*panel(), "linear", costs=costs, together=[["a", "b"]], keep=["n0"])
    assert features == {"a", "b", "n0"}
    assert selector.result_.front[selector.result_.choice].cost == 7.5


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from([0, 0.1, 0.2, 1, 7]), min_size=9, max_size=9),
    st.sampled_from([0.3, 1, 8]),
    st.sampled_from([("linear", "islands"), ("nb", "islands"), ("nb", "moga"), ("nb", "fss")]),
)
def test_no_point_of_the_front_is_over_the_cap(costs, cap, way):
    X, y = panel(120, classes=True)
    costs = dict(zip(X, costs, strict=True)) | {"a": 0.1}
    _, selector = chosen(
        X, y, way[0], search=way[1], costs=costs, max_cost=cap, max_features=4, evaluations=60
    )
    for point in selector.result_.front:
        assert point.cost == pytest.approx(sum(costs[name] for name in point.features))
        assert point.cost <= cap
        assert len(point.features) <= 4


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"costs": {"a": -1}}, 'cost of "a" must be a number of 0 or more'),
        ({"costs": {"a": "dear"}}, "must be a number"),
        ({"costs": {"a": np.nan}}, "must be a number"),
        ({"costs": {"scann": 1}}, 'Did you mean "scan"'),
        ({"costs": [1, 2]}, "must map columns"),
        ({"max_cost": 0.5}, "Nothing fits.*cheapest feature costs 1"),
        ({"costs": {"a": 9}, "keep": ["a"], "max_cost": 5}, "must be kept cost 9"),
    ],
)
def test_bad_costs_are_refused_by_name(options, words):
    with pytest.raises(InputError, match=words):
        chosen(*panel(), **options)


@pytest.mark.parametrize("text", [None, "scan,20.5\n", "\ufefftest;price\r\nScan;20,5\r\na;1,00\r\n"])
def test_the_command_takes_costs_as_typed_or_from_a_file(text, tmp_path, capsys):
    X, y = panel()
    if text:
        (tmp_path / "costs.csv").write_bytes(text.encode())
    words = ["run", str(saved(tmp_path, X.assign(y=y))), "--local", "--json", "--out", str(tmp_path / "run")]
    cost = str(tmp_path / "costs.csv") if text else "scan=20.5"
    assert dispatch([*words, "--learner", "linear", "--outer", "2", "--cost", cost]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["selected"], result["settings"]["costs"]["scan"]) == (["a", "b"], 20.5)
