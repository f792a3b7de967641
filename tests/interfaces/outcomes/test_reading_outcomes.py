"""Events, exposures, and targets that are only half of an outcome."""

import numpy as np
import pandas as pd
import pytest

from outcomes import planted_outcome
from skerry import InputError
from skerry.interfaces.tables.loading import load
from skerry.interfaces.tables.preparation import Level, Roles
from skerry.interfaces.tables.reading.options import ReadOptions
from skerry.selection.learners import learner_named
from skerry.selection.metrics import default_metric
from skerry.selection.targets import CLASSES, COUNTS, SURVIVAL

TABLE = planted_outcome(SURVIVAL, rows=120, features=3)
EVENTS, TIMES = TABLE.target["event"] == 1, TABLE.target["time"]
RARE = np.random.default_rng(0).permutation(np.repeat([0, 1, 2, 3], [100, 14, 4, 2]))


@pytest.fixture
def read(tmp_path):
    def loaded(columns, learner="auto", **roles):
        pd.DataFrame(TABLE.values, columns=TABLE.names).assign(**columns).to_csv(
            tmp_path / "t.csv", index=False
        )
        return load(tmp_path / "t.csv", ReadOptions(), Roles(**roles), learner_named(learner))

    return loaded


def told(prepared, level=Level.DETAIL):
    return " ".join(note.text for note in prepared.notes if note.level >= level)


@pytest.mark.parametrize(
    ("name", "event", "censored"),
    [
        ("status", 1, 0),
        ("status", 2, 1),
        ("status", True, False),
        ("status", "Dead", "Alive"),
        ("status", "yes", "no"),
        ("status", "1:DECEASED", "0:LIVING"),
        ("status", "relapse", "no relapse"),
        ("status", "discharged", "censored"),
        ("cens", 1, 0),
        ("CNSR", 0, 1),
        ("is_censored", False, True),
    ],
)
def test_an_event_is_read_however_it_is_written_and_named(read, name, event, censored):
    prepared = read({name: np.where(EVENTS, event, censored), "time": TIMES}, event=name)
    assert np.array_equal(prepared.table.target, TABLE.target)
    assert prepared.table.names == TABLE.names
    assert f'the event is where "{name}" is "{event}"'.lower() in told(prepared).lower()


def test_words_that_say_nothing_are_asked_about(read):
    columns = {"state": np.where(EVENTS, "left", "right"), "time": TIMES}
    with pytest.raises(InputError, match=r'Which of "left" and "right".*--event "state=VALUE"'):
        read(columns, event="state")
    assert np.array_equal(read(columns, event="state=Left").table.target, TABLE.target)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"e": np.arange(120) % 3}, "competing events"),
        ({"e": 0}, "No row has the event"),
        ({"e": np.where(EVENTS, 1, np.nan)}, "censored or unknown"),
        ({"time": TIMES - 2}, "cannot be negative"),
        ({"tstart": TIMES // 2}, "start and stop times"),
    ],
)
def test_survival_that_cannot_be_handled_is_refused_by_name(read, columns, message):
    with pytest.raises(InputError, match=message):
        read({"e": EVENTS, "time": TIMES} | columns, target="time", event="e")


@pytest.mark.parametrize(
    ("time", "status"),
    [("time", "status"), ("OS_MONTHS", "OS_STATUS"), ("futime", "fustat"), ("OS.time", "OS")],
)
def test_neither_half_is_predicted_from_the_other(read, time, status):
    for target, other in ((time, status), (status, time)):
        prepared = read({time: TIMES + 0.5, status: 1 * EVENTS}, target=target)
        assert prepared.table.names == TABLE.names
        assert f'--target "{time}" --event "{status}"' in told(prepared, Level.ALARM)
        assert (
            other in read({time: TIMES + 0.5, status: 1 * EVENTS}, target=target, restore=[other]).table.names
        )


def test_a_pair_that_only_may_be_one_is_kept_and_warned_of(read):
    prepared = read({"tenure": TIMES, "Churn": EVENTS})
    assert "tenure" in prepared.table.names
    assert '--target "tenure" --event "Churn"' in told(prepared, Level.WARNING)
    assert "--event" not in told(read({"marital_status": EVENTS, "income": TIMES + 0.5}))


def test_a_copy_of_the_event_is_a_leak(read):
    assert '"cause" alone predicts' in told(
        read({"e": EVENTS, "cause": 3 * EVENTS, "time": TIMES}, event="e")
    )


def test_rows_with_no_exposure_are_dropped_and_a_negative_one_is_refused(read):
    years = np.r_[0, np.nan, np.linspace(0.1, 1, 118)]
    prepared = read({"years": years, "claims": RARE}, exposure="years")
    assert (prepared.table.kind, prepared.table.rows, prepared.table.names) == (COUNTS, 118, TABLE.names)
    assert 'Dropped 1 row with 0 for "years"' in told(prepared, Level.WARNING)
    with pytest.raises(InputError, match="An exposure must be a number of 0 or more"):
        read({"years": -years, "claims": RARE}, exposure="years")
    with pytest.raises(InputError, match="a count cannot be negative"):
        read({"years": years, "claims": RARE - 1}, exposure="years")


def test_a_count_is_never_given_balanced_classes(read):
    assert read({"claims": RARE}).table.kind is COUNTS
    as_classes = read({"claims": RARE}, learner="nb")
    assert (as_classes.table.kind, default_metric(as_classes.table)) == (CLASSES, "accuracy")
    assert "--task counts" in told(as_classes, Level.WARNING)
    assert default_metric(read({"label": 3 - RARE}).table) == "balanced_accuracy"
    assert "4 classes" in told(read({"label": 3 - RARE}), Level.NOTICE)
