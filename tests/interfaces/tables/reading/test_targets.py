import datetime

import numpy as np
import pandas as pd
import pytest

from files import clinic, loaded, saved
from skerry import InputError, IslandSelector, read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DAYS = pd.date_range("2024-01-01", periods=40)
TEXTS = [
    ("dates", DAYS.strftime("%Y-%m-%d")),
    ("dates", ["01/02/2024", "03/04/2024"] * 20),
    ("times or durations", [f"1:{n:02}:30" for n in range(10)] * 4),
    ("durations", ["1h 30m", "2h 5m"] * 20),
    ("durations", ["PT5M", "P1DT2H"] * 20),
    ("lists", ["['a', 'b']", "['a']"] * 20),
    ("lists, pairs", [f"({n}, True)" for n in range(40)]),
    ("several labels", ["cat", "dog", "cat;dog", "dog;fish"] * 10),
    ("several labels", ["Email, Phone", "Phone", "Email, Post", "Post"] * 10),
    ("several labels", ["1|2", "2", "1|2|3", "3"] * 10),
    ("survival times", [f"{n}{'+' * (n % 2)}" for n in range(40)]),
    ("free text", [f"seen on day {n}" for n in range(40)]),
    ("identifiers", [f"K{n}" for n in range(40)]),
]
TYPED = [
    ("dates", DAYS),
    ("dates", DAYS.date),
    ("times or durations", DAYS - DAYS[0]),
    ("times", [datetime.time(9, n % 4) for n in range(40)]),
    ("lists", [["a"], ["a", "b"]] * 20),
    ("lists, pairs or records", [{"time": n, "event": True} for n in range(40)]),
]


@pytest.mark.parametrize(("kind", "values"), TEXTS + TYPED)
def test_a_target_of_another_kind_is_refused_by_name(tmp_path, kind, values):
    frame, refusal = clinic().assign(outcome=values), f'The target "outcome" holds {kind}'
    paths = [saved(tmp_path, frame.to_parquet(), "t.parquet")]
    for path in paths + [saved(tmp_path, frame)] * isinstance(values[0], str):
        with pytest.raises(InputError, match=refusal):
            read_table(path)
    with pytest.raises(InputError, match=refusal):
        IslandSelector().fit(frame[["age", "income"]], frame["outcome"])


@pytest.mark.parametrize("y", [np.eye(9, 2), pd.DataFrame(np.eye(9, 2))])
def test_several_outputs_are_named(y):
    with pytest.raises(InputError, match=r"it has 2.*several labels"):
        IslandSelector().fit(np.eye(9), y)


@pytest.mark.parametrize(
    "labels",
    [
        ["Paris, Texas", "Austin, Texas", "Paris, France", "Lyon, France"],
        ["Yes", "Yes, often", "Yes, rarely", "No"],
        ["good", "very good", "bad", "very bad"],
        ["(0, 10]", "(10, 20]", "[20, 30)", "30+"],
        ["0", "1+", "2+", "3+"],
        ["A/T", "T/A", "A/A", "T/T"],
        ["P1", "P2", "PT", "10-19"],
    ],
)
def test_classes_that_only_look_like_something_else_pass(tmp_path, labels):
    assert set(read_table(saved(tmp_path, clinic().assign(outcome=labels * 10)))[1]) == set(labels)


def test_a_user_can_say_that_the_values_are_classes(tmp_path):
    path = saved(tmp_path, clinic().assign(outcome=["09:00", "13:00"] * 20))
    with pytest.raises(InputError, match='--nominal "outcome"'):
        loaded(path)
    assert loaded(path, "--nominal", "outcome").table.classes == ("09:00", "13:00")
