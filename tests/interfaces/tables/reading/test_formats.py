"""ARFF, Parquet, workbooks, the files of statistical packages, and sparse files."""

import datetime
import gzip
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from files import assert_same_table, clinic, loaded, saved, told
from skerry import InputError, read_table
from skerry.interfaces.tables.dataframes import to_table
from skerry.interfaces.tables.reading import limits, read_grid, sheet_names
from skerry.interfaces.tables.reading.formats import statistical, weka
from skerry.interfaces.tables.reading.grid import Grid
from skerry.interfaces.tables.reading.options import ReadOptions
from skerry.interfaces.tables.reading.source import Source
from skerry.interfaces.tables.writing import write_grid
from support import shared

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FRAME = clinic().rename(columns={"größe": "height"})
TRUTH = to_table(FRAME.drop(columns="outcome"), FRAME["outcome"])
DECLARED = (
    "@relation r\n@attribute a real [0,9]\n@attribute c {u 'v %w',}% why\n@attribute y {p,q}\n@data % now\n"
)


@pytest.mark.parametrize(
    "name",
    [
        *(
            "blanks.arff",
            "trailing_comma.arff",
            "month_format.arff",
            "open_ended_dates.csv",
            "short_years.csv",
        ),
        *("typed_text.parquet", "footnote.xlsx", "far_format.xlsx", "study.dta"),
    ],
)
def test_the_shared_cases_hold_one_table(name):
    (X, y), (clean, classes) = (read_table(shared(f"cases/{case}")) for case in (name, "survey.csv"))
    np.testing.assert_array_equal(X[list(clean)], clean)
    assert (len(y), y.cat.codes.nunique()) == (150, 2)
    assert pd.crosstab(y, classes).to_numpy().max(axis=1).sum() == 150


@pytest.mark.parametrize(
    "rows",
    [
        "1.5 u p\n? 'v %w' q\n",
        '1.5\t,u,,p,\n% between\n\n?,"v %w",q,\n',
        "+1.5d,u,p % why\r?,'v \\%w',q%why\r",
        "1.5,u,p,{1}\n,'v %w',q\n",
        "{0 1.5}\n{0 ?,1 'v %w' 2 q}\n",
        "1.5,u,p\n{0 ?, 1 'v %w', 2 q}\n",
        "{0 1.5}\n?,'v %w',q\n",
    ],
)
@pytest.mark.parametrize("name", ["t.arff", "t.txt"])
def test_arff_values_are_parted_as_weka_parts_them(tmp_path, rows, name):
    X, y = read_table(saved(tmp_path, DECLARED + rows, name))
    np.testing.assert_array_equal(X["a"], [1.5, np.nan])
    assert (X["c"].tolist(), y.tolist()) == (["u", "v %w"], ["p", "q"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DECLARED + "1,u,p\nlots,u,p\n", "Line 7.*a word where a number"),
        (DECLARED + "{0 1}\n{3 1}\n", "Line 7.*an index that no attribute has"),
        (DECLARED + "{0 1, 2\n", "Line 6.*not a sparse row"),
        (DECLARED + "{2 z}\n", 'Line 6.*"y" does not declare'),
        ("@relation r\n@attribute bag relational\n", "Line 2.*a table inside each row"),
        (
            "@relation r\n@attribute d date MM.yyyy\n@attribute y real\n@data\n13.2020,1\n",
            'Line 5 has "13.2020"',
        ),
    ],
)
def test_a_fault_in_arff_is_named_with_its_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(tmp_path, text, "t.arff"))


def test_arff_weights_weigh_the_rows(tmp_path):
    rows = "".join(f"{n * 7 % 10},u,{'pq'[n % 2]},{{{n + 1}}}\n" for n in range(20))
    table = loaded(saved(tmp_path, DECLARED + rows, "t.arff")).table
    assert table.names == ("a",)
    np.testing.assert_allclose(table.weights / table.weights[0], np.arange(20) + 1)


def test_arff_weights_become_a_column(tmp_path):
    X, _ = read_table(saved(tmp_path, DECLARED + "1,u,p,{2.5}\n{0 2}, {3}\n3,u,q\n", "t.arff"))
    assert X["weight"].tolist() == [2.5, 3, 1]


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=4), min_size=1, max_size=4
    )
)
def test_any_text_survives_arff(tmp_path_factory, texts):
    out = tmp_path_factory.mktemp("arff") / "t.arff"
    write_grid(Grid(["a b"], [pa.array(texts)], np.arange(len(texts)), typed=True), [0], out, False)
    assert read_grid(out, ReadOptions()).columns[0].to_pylist() == texts


TEXTS = ["NA", "00501", "501", "", " x", "1e5", "null", "?", "Yes", "yes", "1,5", None]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())])
@pytest.mark.parametrize("texts", [TEXTS, ["007", "7", "1.0"], ["2024-01-31", "2024-02-01"]])
def test_text_in_parquet_is_taken_to_the_letter(tmp_path, kind, texts):
    pyarrow.parquet.write_table(
        pa.table({"x": pa.array(texts, kind), "y": ["NA"] * len(texts)}), tmp_path / "t.parquet"
    )
    X, y = read_table(tmp_path / "t.parquet")
    assert (X["x"].astype(object).replace(np.nan, None).tolist(), set(y)) == (texts, {"NA"})


def test_an_arff_string_is_text_too(tmp_path):
    text = "@relation r\n@attribute s string\n@attribute y real\n@data\n007,1\nNA,2\n'?',3\n?,4\n"
    assert read_table(saved(tmp_path, text, "t.arff"))[0]["s"].tolist()[:3] == ["007", "NA", "?"]


def test_numbers_in_parquet_keep_their_types_and_can_be_changed(tmp_path):
    kinds = [np.float32, np.int8, np.uint16, np.int64]
    frame = pd.DataFrame({kind.__name__: np.arange(4, dtype=kind) for kind in kinds})
    frame.assign(gaps=pd.array([1, None, 2, 3], "Int8"), y=[True, False] * 2).to_parquet(
        tmp_path / "t.parquet"
    )
    X, y = read_table(tmp_path / "t.parquet")
    X.iloc[0] = 1
    assert (X.dtypes.tolist(), y.tolist()) == ([*kinds, np.float32], ["True", "False"] * 2)


def test_dates_stored_as_text_can_still_order_the_rows(tmp_path):
    days = pd.date_range("2024-01-01", periods=40)[::-1].strftime("%d %b %Y")
    FRAME.assign(city=days).to_parquet(tmp_path / "t.parquet")
    assert loaded(tmp_path / "t.parquet", "--time-column", "city").rows.tolist() == list(range(39, -1, -1))


def test_formatting_far_from_a_table_is_no_part_of_it(tmp_path):
    with pd.ExcelWriter(tmp_path / "far.xlsx", engine="xlsxwriter") as book:
        FRAME.to_excel(book, index=False, sheet_name="Data")
        book.sheets["Data"].write_blank(1_000_000, 16_000, None, book.book.add_format({"bold": True}))
    assert_same_table(loaded(tmp_path / "far.xlsx").table, TRUTH)
    assert (sheet_names(tmp_path / "far.xlsx"), sheet_names(saved(tmp_path, FRAME))) == (["Data"], [])


WRITERS = {
    "t.dta": pyreadstat.write_dta,
    "t.sav": pyreadstat.write_sav,
    "t.zsav": lambda frame, path, **how: pyreadstat.write_sav(frame, path, compress=True, **how),
    "t.xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("piece", [50, statistical.PIECE])
@pytest.mark.parametrize("name", WRITERS)
def test_a_statistical_packages_file_gives_the_clean_table(tmp_path, monkeypatch, name, piece):
    monkeypatch.setattr(statistical, "PIECE", piece)
    WRITERS[name](FRAME, tmp_path / name)
    assert_same_table(loaded(tmp_path / name).table, TRUTH)
    packed = saved(tmp_path, gzip.compress((tmp_path / name).read_bytes()), f"{name}.gz")
    assert_same_table(loaded(packed).table, TRUTH)
    with pytest.raises(InputError, match="cannot be read as a file of S"):
        read_table(saved(tmp_path, FRAME, name))


class Counted(io.BytesIO):
    given = 0

    def read(self, size=-1):
        self.given += len(content := super().read(size))
        return content


@pytest.mark.parametrize(
    ("kind", "how", "passes"),
    [
        ("xport", {"file_format_version": 5}, 2),
        ("xport", {"file_format_version": 8}, 2),
        ("dta", {}, 2),
        ("sav", {"row_compress": True}, 12),
        ("por", {}, 8),
    ],
)
def test_a_file_of_many_pieces_is_not_read_again_for_each(tmp_path, monkeypatch, kind, how, passes):
    frame = pd.DataFrame({"A": np.arange(4001.0), "B": ["x" * (1 + n % 13) for n in range(4001)]})
    getattr(pyreadstat, f"write_{kind}")(frame, path := tmp_path / "t", **how)
    monkeypatch.setattr(statistical, "PIECE", 200)
    stream = Counted(path.read_bytes())
    source = Source(path, lambda: stream, "", path.stat().st_size)
    grid = statistical.read_statistical(source, kind, ReadOptions(), None)
    assert [column.to_pylist() for column in grid.columns] == [frame[name].tolist() for name in frame]
    assert stream.given < passes * source.size


def test_a_transport_files_blank_rows_stay_wherever_a_piece_ends(tmp_path, monkeypatch):
    words = ["a", "", "", "", "b", "", "c"]
    pyreadstat.write_xport(pd.DataFrame({"A": words}), tmp_path / "t.xpt")
    source = Source(tmp_path, lambda: (tmp_path / "t.xpt").open("rb"), "", 1)
    for piece in range(1, 9):
        monkeypatch.setattr(statistical, "PIECE", piece)
        (column,) = statistical.read_statistical(source, "xport", ReadOptions(), None).columns
        assert column.to_pylist() == [word or None for word in words]


def test_a_transport_file_past_the_limit_is_refused_before_a_row_is_read(tmp_path, monkeypatch):
    pyreadstat.write_xport(FRAME, tmp_path / "t.xpt")
    monkeypatch.setattr(limits, "ROWS", len(FRAME))
    assert len(read_table(tmp_path / "t.xpt")[1]) == len(FRAME)
    monkeypatch.setattr(limits, "ROWS", len(FRAME) - 5)
    monkeypatch.delattr(statistical, "_column")
    with pytest.raises(InputError, match="rows, which is the limit"):
        read_table(tmp_path / "t.xpt")


@pytest.mark.parametrize(
    ("row", "limit", "exact", "what"),
    [
        ("1,2,3", "ROWS", 50, "rows"),
        ("1,2,3", "CELLS", 150, "cells"),
        ("{0 1, 1 2, 2 3}", "ROWS", 50, "rows"),
        ("{0 1, 1 2, 2 3}", "SPARSE_CELLS", 150, "cells that are not 0"),
    ],
)
def test_arff_past_a_limit_is_refused_before_its_rows_are_read(
    tmp_path, monkeypatch, row, limit, exact, what
):
    head = "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in "abc") + "@data\n"
    path = saved(tmp_path, head + f"{row}\n\n  % a, b, c, d\r\n" * 50, "t.arff")
    monkeypatch.setattr(limits, limit, exact)
    assert len(read_grid(path, ReadOptions()).rows) == 50
    monkeypatch.setattr(limits, limit, exact // 2)
    monkeypatch.delattr(weka, "_unweighted")
    with pytest.raises(InputError, match=f"{what}, which is the limit"):
        read_table(path)


@pytest.mark.parametrize("name", ["t.dta", "t.sav"])
def test_value_labels_make_categories_unless_they_only_mark_a_scale(tmp_path, name):
    frame = pd.DataFrame(
        {"scale": [1, 2, 3, 9] * 5, "twice": [1, 2] * 10, "zip": ["007", ""] * 10, "y": [2, 1] * 10}
    )
    frame.insert(0, "day", datetime.date(2024, 1, 31))
    labels = {"scale": {1: "low", 9: "refused"}, "twice": {1: "same", 2: "same"}, "y": {1: "well", 2: "ill"}}
    WRITERS[name](frame, tmp_path / name, variable_value_labels=labels)
    X, y = read_table(tmp_path / name, missing="refused")
    np.testing.assert_array_equal(X["scale"][:4], [1, 2, 3, np.nan])
    assert (list(y.cat.categories), y[0], X["day"][0]) == (["well", "ill"], "ill", pd.Timestamp("2024-01-31"))
    assert [list(X[name].cat.categories) for name in ("twice", "zip")] == [["same (1)", "same (2)"], ["007"]]
    assert 'labels in "scale"' in told(loaded(tmp_path / name))


def test_what_spss_declares_to_be_missing_is_missing(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"a": [1, 99], "y": [0, 1]}), tmp_path / "t.sav", missing_ranges={"a": [99]}
    )
    assert read_table(tmp_path / "t.sav")[0]["a"].isna().tolist() == [False, True]


MATRIX = sparse.random(30, 12, 0.3, "csr", random_state=0).ceil()


@pytest.mark.parametrize("name", ["t.svm", "train"])
def test_svmlight_stays_sparse_and_names_features_by_their_indices(tmp_path, name):
    dump_svmlight_file(MATRIX, np.arange(30) % 2, str(tmp_path / name), zero_based=False, comment="made here")
    X, y = read_table(tmp_path / name)
    assert (list(X), set(X.dtypes)) == ([f"x{n}" for n in range(1, 13)], {pd.SparseDtype(float, 0)})
    np.testing.assert_array_equal(X, MATRIX.toarray())
    assert y.tolist() == [0, 1] * 15
    assert (
        read_grid(tmp_path / name, ReadOptions(), wanted=["x20"]).only([19]).columns[0].to_pylist()
        == [0] * 30
    )


@pytest.mark.parametrize("kind", ["numeric", "{0,1}"])
def test_a_large_sparse_arff_stays_sparse(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(weka, "MOST_DENSE_CELLS", 100)
    names = "".join(f"@attribute w{n} {kind}\n" for n in range(12))
    rows = "".join(
        "{" + "".join(f"{p} 1," for p in row.indices) + f"12 {'pq'[n % 2]}}}\n"
        for n, row in enumerate(MATRIX)
    )
    X, y = read_table(saved(tmp_path, f"@relation r\n{names}@attribute y {{p,q}}\n@data\n{rows}", "t.arff"))
    assert (set(X.dtypes), y.tolist()) == ({pd.SparseDtype(float, 0)}, ["p", "q"] * 15)
    np.testing.assert_array_equal(X, MATRIX.toarray())


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.svm", "1 1:1 2000000000:1\n", "columns, which is the limit"),
        ("t.svm", "1 1:x\n", "cannot be read as svmlight"),
        ("t.txt", "1,3 1:1\n2 2:1\n", "several labels"),
        ("t.mtx", "%%MatrixMarket matrix coordinate real general\n", "no target"),
    ],
)
def test_a_sparse_file_that_cannot_be_used_says_why(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(tmp_path, text, name))
