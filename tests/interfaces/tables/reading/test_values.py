"""Every row and every value of a file is read as it was meant, and written as it was read."""

import csv
import datetime
import decimal
import stat

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from files import saved, workbook
from skerry import InputError, read_table
from skerry.interfaces.tables.dataframes import to_table
from skerry.interfaces.tables.reading import limits, read_grid
from skerry.interfaces.tables.reading.formulas import guarded, unguarded
from skerry.interfaces.tables.reading.options import ReadOptions
from skerry.interfaces.tables.writing import check_destination, write_grid

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PLACES = pd.DataFrame(np.random.default_rng(0).normal(50, 9, (30, 3)).round(1), columns=["a", "b", "y"])
PLACES.insert(0, "place", [f"P{chr(65 + n // 26)}{chr(65 + n % 26)}" for n in range(30)])
FORMATS = ["out.csv", "out.xlsx", "out.arff", "out.parquet"]


def parquet(folder, name="t.parquet", **columns):
    count = len(next(iter(columns.values())))
    pyarrow.parquet.write_table(pa.table(columns | {"y": np.arange(count) % 2}), folder / name)
    return folder / name


def copy(source, out, force=False):
    check_destination(out, source, force)
    grid = read_grid(source, ReadOptions(), verbatim=True)
    write_grid(grid, range(len(grid.columns)), out, force, copied=True)
    return out


@pytest.mark.parametrize(
    "names", [["SD", "SE"], ["Min", "Max"], ["N", "CV"], ["Shell", "Total"], ["Sum", "Mean"]]
)
@pytest.mark.parametrize("gap", [False, True])
def test_a_row_that_is_only_named_like_a_statistic_stays(tmp_path, names, gap):
    frame = PLACES.assign(place=[*PLACES["place"][:28], *names])
    frame.loc[[3, 29] if gap else [], "a"] = np.nan
    assert len(read_table(saved(tmp_path, frame))[1]) == 30
    assert len(read_table(workbook(tmp_path, [list(frame), *frame.fillna("").values]))[1]) == 30


@pytest.mark.parametrize("names", [["sum"], ["mean", "std", "sem"], ["min", "max"], ["count"], ["median"]])
@pytest.mark.parametrize("how", [{}, {"sep": ";", "decimal": ","}])
def test_true_statistics_go_and_the_row_above_them_stays(tmp_path, names, how):
    frame = PLACES.set_index("place").rename(index={"PBD": "SE"})
    text = pd.concat([frame, frame.agg(names).round(2)]).to_csv(index_label="place", **how)
    np.testing.assert_array_equal(read_table(saved(tmp_path, text))[1], PLACES["y"])


EARLY = [
    datetime.datetime(1850, 3, 4),
    datetime.datetime(1666, 9, 2, 1, 30),
    datetime.datetime(1900, 1, 1),
    datetime.datetime(2024, 1, 31),
]


def test_a_workbooks_dates_before_1900_are_read(tmp_path):
    book = openpyxl.Workbook()
    for row in [["day", "at", "y"], *([day, datetime.time(9, 30), 1] for day in EARLY)]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    X, _ = read_table(tmp_path / "t.xlsx")
    assert (X["day"].tolist(), set(X["at"])) == (EARLY, {pd.Timedelta(hours=9.5)})


@pytest.mark.parametrize("out", FORMATS)
def test_dates_decimals_and_times_keep_their_values_in_every_format(tmp_path, out):
    days = [*EARLY[:3], datetime.datetime(9999, 12, 31)]
    source = parquet(
        tmp_path,
        day=days,
        price=[decimal.Decimal(text) for text in ("19.99", "0.07", "-1.15", "4.35")],
        at=[datetime.time(9, 30), datetime.time(23, 0, 1), None, datetime.time(0)],
        span=[datetime.timedelta(hours=hours) for hours in (30, 0.5, 1, 100)],
    )
    for path in (source, copy(source, tmp_path / out)):
        X, y = read_table(path)
        assert (X["day"].tolist(), X["price"].tolist()) == (days, [19.99, 0.07, -1.15, 4.35])
        seconds = to_table(X[["at", "span"]], y).values.T
        np.testing.assert_allclose(seconds, [[34_200, 82_801, np.nan, 0], [108_000, 1_800, 3_600, 360_000]])


def test_times_as_people_write_them_are_quantities(tmp_path):
    path = saved(tmp_path, 'at,y\n12:15 AM,0\n1:00 pm,1\n-0:30,0\n"-1 day, 23:00:00",1\n36:00:00.5,0\n')
    assert read_table(path)[0]["at"].dt.total_seconds().tolist() == [900, 46_800, -1_800, -3_600, 129_600.5]
    assert read_table(path, nominal="at")[0]["at"][0] == "12:15 AM"


def test_a_frames_times_and_periods_are_quantities():
    X = pd.DataFrame(
        {"at": [datetime.time(0, 1), None], "month": pd.period_range("1970-01", periods=2, freq="M")}
    )
    np.testing.assert_array_equal(to_table(X, [0, 1]).values, [[60, 0], [np.nan, 31]])


@pytest.mark.parametrize("kind", [pa.int64(), pa.uint64(), pa.decimal128(20, 0), None])
def test_long_integers_stay_apart_beside_a_gap(tmp_path, kind):
    long = [2**60 + 1, 2**60 + 2, None]
    text = f"a,y\n{long[0]},0\n{long[1]},1\n,0\n"
    path = parquet(tmp_path, a=pa.array(long, kind)) if kind else saved(tmp_path, text)
    assert read_table(path)[0]["a"].tolist() == [*long[:2], pd.NA]
    assert list(read_table(path, nominal="a")[0]["a"].cat.categories) == list(map(str, long[:2]))


def test_spss_says_what_is_nominal_and_what_is_a_duration(tmp_path):
    frame = pd.DataFrame(
        {
            "code": [10, 2, 2],
            "part": [1, 2, 3],
            "size": [0.5, 1, 2],
            "span": [60, 108_000, None],
            "y": [1, 2, 3],
        }
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "t.sav",
        variable_measure=dict.fromkeys(["code", "part", "size"], "nominal"),
        variable_value_labels={"part": {1: "north"}},
        variable_format={"span": "TIME8"},
    )
    X, _ = read_table(tmp_path / "t.sav")
    assert [list(X[name].cat.categories) for name in ("code", "part")] == [["2", "10"], ["north", "2", "3"]]
    assert (X["size"].dtype, X["span"][1]) == (float, pd.Timedelta(hours=30))


def test_a_folder_of_parquet_parts_is_one_table(tmp_path):
    for number in range(12):
        parquet(
            tmp_path,
            f"part-{number}.parquet",
            a=[[number, number], [None, number + 0.5], [None, None]][number % 3],
        )
    saved(tmp_path, "", "_SUCCESS")
    expected = [[number, number + 0.5, np.nan][number % 3] for number in range(12)]
    np.testing.assert_array_equal(read_table(tmp_path)[0]["a"][1::2], expected)
    with pytest.raises(InputError, match="a part of the table itself"):
        copy(tmp_path, tmp_path / "part-0.parquet", force=True)
    parquet(tmp_path, "part-12.parquet", b=[1])
    with pytest.raises(InputError, match="different columns"):
        read_table(tmp_path)


def test_the_keys_in_a_folders_paths_are_columns(tmp_path):
    frame = PLACES.assign(place=["São Paulo"] * 10 + ["Z"] * 20, a=[9] * 5 + [10] * 25)
    frame.to_parquet(tmp_path / "t.parquet", partition_cols=["place", "a"])
    X, y = read_table(tmp_path / "t.parquet", "y")
    assert X.assign(y=y)[list(frame)].values.tolist() == frame.values.tolist()
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="no Parquet files"):
        read_table(tmp_path / "empty")


@pytest.mark.parametrize("how", ["plain", "in a list", "in a record", "shared starts"])
def test_repeated_text_in_parquet_is_refused_before_it_is_spelled_out(tmp_path, monkeypatch, how):
    cells = pa.DictionaryArray.from_arrays(np.zeros(2_000, np.int32), ["x" * 10_000])
    cells = {
        "in a list": pa.ListArray.from_arrays(np.arange(2_001), cells),
        "in a record": pa.StructArray.from_arrays([cells], ["t"]),
        "shared starts": cells.cast(pa.string()),
    }.get(how, cells)
    encoding = (
        {"use_dictionary": False, "column_encoding": {"a": "DELTA_BYTE_ARRAY"}}
        if how == "shared starts"
        else {}
    )
    path = tmp_path / "t.parquet"
    pyarrow.parquet.write_table(
        pa.table({"a": cells, "y": np.arange(2_000)}), path, store_schema=False, **encoding
    )
    assert len(read_grid(path, ReadOptions()).rows) == 2_000
    monkeypatch.setattr(limits, "WHOLE_BYTES", 2**24)
    with pytest.raises(InputError, match=r'column "a.*over 16 MiB'):
        read_grid(path, ReadOptions())


@pytest.mark.parametrize("out", FORMATS[:3])
def test_records_and_far_dates_are_written_as_text(tmp_path, out):
    source = parquet(
        tmp_path,
        record=[{"a": 1, "b": ["é"]}, None],
        far=pa.array([4_000_000, 0], pa.date32()),
        moment=pa.array([10**15, None], pa.timestamp("ms")),
        raw=[b"\xff", None],
        nothing=pa.array([None, None], pa.date32()),
    )
    assert len(read_table(source)[0]) == 2
    record, far, *_ = read_grid(copy(source, tmp_path / out), ReadOptions()).columns
    assert (record[0].as_py(), far.to_pylist()) == ('{"a": 1, "b": ["é"]}', ["12921-08-18", "1970-01-01"])


def test_typed_text_does_not_become_a_formula_in_csv(tmp_path):
    risky, safe = (
        ["=1+1", "+ve", "-2+3", "@SUM(A1)", "\t=A1", "'=x"],
        ["+", "-", "+/-", "-1.5", "+3", "A+", "'a"],
    )
    out = copy(parquet(tmp_path, **{"=name": risky + safe}), tmp_path / "out.csv")
    with out.open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == [f"'{text}" for text in ["=name", *risky]] + safe
    assert read_table(out)[0]["=name"][:4].tolist() == risky[:4]
    assert copy(out, tmp_path / "again.csv").read_bytes() == out.read_bytes()


@given(st.text("'=+-@ \t\n1a.", max_size=6).filter(lambda text: not text.startswith("'")))
def test_guarding_text_can_be_undone(text):
    assert unguarded(guarded(text)) == text


def test_a_replaced_file_keeps_its_mode_and_its_links(tmp_path):
    source, private, link = (
        saved(tmp_path, PLACES),
        saved(tmp_path, "old", "private.csv"),
        tmp_path / "link.csv",
    )
    private.chmod(0o640)
    link.symlink_to(private.name)
    copy(source, link, force=True)
    assert (link.is_symlink(), stat.S_IMODE(private.stat().st_mode)) == (True, 0o640)
    assert private.read_bytes() == source.read_bytes()
