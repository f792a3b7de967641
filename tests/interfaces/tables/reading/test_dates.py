import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from files import clinic, loaded, saved
from skerry import read_table
from skerry.interfaces.tables.reading.dates import dates, declared_dates

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(*texts):
    found = dates("day", texts, [])
    return None if found is None else found[0].astype(str).tolist()


def moments(*texts):
    return np.array(texts, "datetime64[us]").astype(str).tolist()


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["3/7/11", "2/15/12"], ["2011-03-07", "2012-02-15"]),
        (["7.3.11", "15.2.12"], ["2011-03-07", "2012-02-15"]),
        (["07-Mar-11", "15-SEPT-45"], ["2011-03-07", "1945-09-15"]),
        (["99-03-07", "01-12-25"], ["1999-03-07", "2001-12-25"]),
        (["3/17/30", "3/17/38", "3/17/60"], ["1930-03-17", "1938-03-17", "1960-03-17"]),
        (["3/17/28", "3/17/33", "3/17/39"], ["2028-03-17", "2033-03-17", "2039-03-17"]),
        (["2/15/12 9:22 PM", "2/16/12", "12/31/9999"], ["2012-02-15T21:22", "2012-02-16", "9999-12-31"]),
        (["9999-12-31 23:59:59.9999999", "0001-01-01"], ["9999-12-31T23:59:59.999999", "0001-01-01"]),
        (["2024-01-31T10:00:00+02:00", "0000-00-00"], ["2024-01-31T08:00", "NaT"]),
        (["31JAN2024:10:00:00", "Wed, 31 January 2024 10:00 EST"], ["2024-01-31T10:00"] * 2),
        (["March 7, 2011"], ["2011-03-07"]),
    ],
)
def test_dates_as_people_write_them(texts, expected):
    assert read(*texts) == moments(*expected)


@pytest.mark.parametrize("texts", [["3/7/11", "4/8/12"], ["15/2/12", "2/15/12"], ["1.2.3"], ["2024-02-30"]])
def test_what_is_no_date_beyond_doubt_stays_text(texts):
    assert read(*texts) is None


def test_a_log_with_the_year_first_is_not_scattered_over_decades():
    days = pd.date_range("2011-12-01", periods=60)
    assert read(*days.strftime("%y-%m-%d")) == moments(*days.astype(str))


@given(st.lists(st.datetimes(), min_size=1, max_size=5))
def test_any_moment_of_the_calendar_is_read_exactly(values):
    texts = [value.isoformat() for value in values]
    assert read(*texts) == moments(*texts)


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("MM.yyyy", "02.2012", "2012-02-01"),
        ("dd/MM/yy", "01/02/45", "1945-02-01"),
        ("yyyyMMdd", "99991231", "9999-12-31"),
        ("yyyy-MM-dd'T'HH:mm:ss.SSSZ", "2024-01-31T10:00:00.250+0100", "2024-01-31T09:00:00.25"),
        ("EEE MMM dd HH:mm:ss zzz yyyy", "Wed Jan 31 10:00:00 CET 2024", "2024-01-31T10:00"),
        ("d MMMM yyyy h 'o''clock' a", "7 March 2011 3 o'clock PM", "2011-03-07T15:00"),
    ],
)
def test_a_declared_pattern_is_followed(pattern, text, expected):
    assert declared_dates([text], pattern).astype(str).tolist() == moments(expected)


def test_arff_dates_follow_their_declaration_where_they_could_be_read_both_ways(tmp_path):
    text = '@relation r\n@attribute d date "dd/MM/yyyy"\n@attribute y real\n@data\n01/02/2024,1\n?,2\n'
    assert read_table(saved(tmp_path, text, "t.arff"))[0]["d"].tolist() == [
        pd.Timestamp("2024-02-01"),
        pd.NaT,
    ]


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet", "spark.parquet"])
def test_the_end_of_the_calendar_becomes_a_number_of_days(tmp_path, name):
    ends = [datetime.datetime(9999, 12, 31), datetime.datetime(1970, 1, 11)] * 20
    frame, path = clinic().assign(age=np.array(ends, "datetime64[us]")), tmp_path / name
    if name.endswith("parquet"):
        spark = {"use_deprecated_int96_timestamps": True, "store_schema": False} if "spark" in name else {}
        pyarrow.parquet.write_table(pa.table(frame), path, **spark)
    else:
        (frame.to_csv if name.endswith("csv") else frame.to_excel)(path, index=False)
    assert loaded(path).table.values[:2, 0].tolist() == [2_932_896, 10]
