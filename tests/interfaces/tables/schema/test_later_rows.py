"""Later rows are read by the schema alone, whatever their file and their neighbours."""

import datetime
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skerry import InputError, read_table
from skerry.interfaces.tables.loading import load
from skerry.interfaces.tables.preparation import Roles
from skerry.interfaces.tables.reading.options import ReadOptions
from skerry.interfaces.tables.schema import Schema, schema_of
from skerry.interfaces.tables.schema.files import later_grid
from skerry.interfaces.tables.schema.rows import rows_in, rows_of
from skerry.selection.learners import learner_named

NAN = np.nan


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def schema_in(path, *names, target="y", **options):
    """As it arrives after a journey as JSON."""
    prepared = load(
        path, ReadOptions(**options), Roles(target, only=names, independent=True), learner_named("nb")
    )
    schema = schema_of(prepared.table, prepared.conventions)
    return msgspec.json.decode(msgspec.json.encode(schema), type=Schema)


def file(content, name="later.csv", encoding="utf-8"):

    Path(name).write_text(content, encoding, newline="")
    return Path(name)


def trained(cells, delimiter=";", encoded="utf-8", **options):
    """On a column c that has those cells, over and over."""
    rows = [f"{cell}{delimiter}{'pq'[row % 2]}" for row, cell in enumerate(cells * 12)]
    return schema_in(file("\n".join([f"c{delimiter}y", *rows]), "known.csv", encoded), "c", **options)


def read(schema, later, decimal=None, **options):
    path = file(later) if isinstance(later, str) else later
    return rows_in(later_grid(path, schema, ReadOptions(**options)), schema, decimal=decimal)


def meant(schema, later, **options):
    """The first column's categories or numbers, with None for a missing one."""
    column, values = schema.features[0], read(schema, later, **options).values[:, 0].tolist()
    return [None if v != v else column.categories[int(v)] if column.nominal else v for v in values]


def days(*texts):
    return [float(np.datetime64(text).astype(int)) for text in texts]


@pytest.mark.parametrize(
    ("known", "later", "expected"),
    [
        (["1.250,5", "4.000"], ["2.500", "3.000,25", "1200.5"], [2500, 3000.25, 1200.5]),
        (["1.25", "4.5"], ["2.500", "1,5", "-", "lots"], [2.5, 1.5, None, None]),
        (["5 kg", "7 kg", "9 kg"], ["6 kg", "8", "6 lb"], [6, 8, None]),
        (["$5", "$7", "$9"], ["$6"], [6]),
        (["0", "1"], ["True", "false", "1"], [1, 0, 1]),
        (["True", "False"], ["1", "0.0", "TRUE", "2"], ["True", "False", "True", None]),
        (
            ["31/01/2020", "02/03/2021"],
            ["05/04/2020", "2020-06-07", "04/25/2020"],
            [*days("2020-04-05", "2020-06-07"), None],
        ),
        (["01/31/2020", "02/03/2021"], ["05/04/2020", "7 Jun 2020"], days("2020-05-04", "2020-06-07")),
        (
            ["2020-01-31", "2021-02-03"],
            ["25/04/2020", "05/04/2020", "43900"],
            [*days("2020-04-25"), None, None],
        ),
        (["31/01/30", "02/03/34", "02/03/36", "02/03/40"], ["01/02/31"], days("1931-02-01")),
        (["09:30", "17:00"], ["1:15 pm", "noon"], [47_700, None]),
        (["average", "good", "n"], ["good", "good", "average"], ["good", "good", "average"]),
        (["Oslo", "Pisa"], [" pisa", "Bonn", "NA"], ["Pisa", None, None]),
    ],
)
def test_a_cell_means_what_it_did_in_training_alone_and_among_others(known, later, expected):
    schema = trained(known)
    assert meant(schema, "\n".join(["c", *later])) == expected
    assert [meant(schema, f"c\n{cell}")[0] for cell in later] == expected


@pytest.mark.parametrize(
    ("known", "later", "expected"),
    [
        (["007", "7", "07"], ["07", "7", "007", "0007"], ["07", "7", "007", None]),
        (["1.1", "1.10", "2.5"], ["1.10", "1.1", "2.50"], ["1.10", "1.1", None]),
        (["36 months", "60 months", "12 months"], ["60 months"], ["60 months"]),
        (["1", "2", "10"], ["2.0", "02", "-"], ["2", None, None]),
    ],
)
def test_codes_are_labels_to_the_letter(known, later, expected):
    for delimiter in ",;":
        schema = trained(known, delimiter, nominal=("C",))
        assert sorted(schema.features[0].categories) == sorted(known)
        assert meant(schema, "\n".join(["c", *later])) == expected


def test_codes_are_in_the_order_of_their_numbers_and_a_number_finds_its_code():
    path = file("c,y\n10,p\n002,q\n-,p\n1,q\n")
    assert read_table(path, nominal="c")[0].c.cat.categories.tolist() == ["1", "002", "10"]
    schema = trained(["002", "10"], nominal=("c",))
    assert rows_of(pd.DataFrame({"c": [10, 2]}), schema).values.tolist() == [[1], [0]]


def test_another_decimal_mark_is_read_rightly_or_asked_for():
    small, wide = trained(["0,5", "2,25"]), trained(["0,5", "4.000,5"])
    assert meant(small, "c,z\n1.125,0\n0.5,0") == [1.125, 0.5]
    with pytest.raises(InputError, match="--decimal"):
        read(wide, "c,z\n1.125,0\n0.5,0")
    assert meant(wide, "c,z\n1.125,0\n0.5,0", decimal=".") == [1.125, 0.5]
    assert "as 1125" in read(wide, "c;z\n1.125;0\n0.5;0").notes[0]


def test_a_labelled_column_matches_its_codes_and_its_labels(tmp_path):
    def saved(name, frame, **labels):
        pyreadstat.write_sav(frame, name, variable_value_labels=labels)
        return tmp_path / name

    sexes, ends = {1: "male", 2: "female", 9: "refused"}, {1: "never", 5: "always"}
    frame = pd.DataFrame({"sex": [1.0, 2, 9] * 10, "often": [1.0, 2, 3, 4, 5] * 6, "y": ["p", "q"] * 15})
    schema = schema_in(saved("known.sav", frame, sex=sexes, often=ends), missing=("refused",))
    few = pd.DataFrame({"sex": [2.0, 1, 9], "often": [5.0, 1, 1]})
    for later in (
        "sex,often\n2,5\n1.0,1\n9,1",
        "sex,often\nfemale,always\nMale,never\nrefused,1",
        saved("same.sav", few, sex=sexes, often=ends),
        saved("bare.sav", few),
        saved("translated.sav", few, sex={1: "Mann", 2: "Frau", 9: "k. A."}, often={1: "nie", 5: "immer"}),
        saved("recoded.sav", few.assign(sex=[1.0, 2, 9]), sex=sexes | {1: "female", 2: "male"}),
    ):
        values, notes = read(schema, later)
        np.testing.assert_array_equal(values, [[1, 5], [0, 1], [NAN, 1]])
        assert not notes
    codes = schema_in(file(frame.to_csv(index=False), "codes.csv"), nominal=("sex",))
    assert read(codes, tmp_path / "same.sav").values.tolist() == [[1, 5], [0, 1], [2, 1]]


def test_dates_are_read_by_the_pattern_that_the_run_was_given():
    rows = "".join(f"{month:02}.2020,{'pq'[month % 2]}\n" for month in range(1, 13))
    schema = schema_in(
        file(f'@relation r\n@attribute c date "MM.yyyy"\n@attribute y {{p,q}}\n@data\n{rows}', "k.arff"), "c"
    )
    assert meant(schema, "c\n03.2020\n2020-05-01") == days("2020-03-01", "2020-05-01")


@pytest.mark.parametrize(
    ("later", "encoding"),
    [
        ("z,c\n1,щи\n2,шиш", "utf-8"),
        ("z\tc\n1\tщи\n2\tшиш", "utf-16"),
        ("Export\n\nz;c\n1;щи\n2;шиш\n\nSource: the office", "cp1251"),
        ("c\nщи\nшиш\n\n", "cp1251"),
    ],
)
def test_the_layout_belongs_to_the_file(later, encoding):
    known = file("Title\nc;y\n" + "щи;p\nшиш;q\n" * 10, "known.csv", "cp1251")
    schema = schema_in(known, delimiter=";", encoding="cp1251", header=2)
    assert meant(schema, file(later, encoding=encoding)) == ["щи", "шиш"]


def test_the_sheet_with_the_columns_is_found(tmp_path):
    def book(name, **sheets):
        with pd.ExcelWriter(name) as writer:
            for sheet, frame in sheets.items():
                frame.to_excel(writer, sheet_name=sheet, index=False)
        return tmp_path / name

    known, other = (
        pd.DataFrame({"c": np.arange(20) / 2, "y": ["p", "q"] * 10}),
        pd.DataFrame({"k": range(50)}),
    )
    schema = schema_in(book("known.xlsx", notes=other, data=known), sheet="data")
    assert meant(schema, book("a.xlsx", old=known, data=known[3:5])) == [1.5, 2]
    assert meant(schema, book("b.xlsx", notes=other, new=known[3:5])) == [1.5, 2]
    with pytest.raises(InputError, match='no column "c"'):
        read(schema, tmp_path / "b.xlsx", sheet="notes")


@pytest.mark.parametrize("target", [0, 1, 3])
def test_a_file_without_names_is_matched_by_places_or_refused(target):
    def lines(rows, with_target):
        rows = [[*row[:target], *["pq"[n % 2]] * with_target, *row[target:]] for n, row in enumerate(rows)]
        return "".join(",".join(map(str, row)) + "\n" for row in rows)

    known = file(lines([(n / 4, n % 3 + 0.5, n % 5 / 2) for n in range(30)], True), "known.csv")
    schema = schema_in(known, target=f"column_{target + 1}")
    for with_target in (True, False):
        later = lines([("", "", 1.5), (2.5, "", 0.5)], with_target)
        np.testing.assert_array_equal(read(schema, later).values, [[NAN, NAN, 1.5], [2.5, NAN, 0.5]])
    assert read(schema, ",".join(schema.names) + "\n1,2,1\n").values.tolist() == [[1, 2, 1]]
    for later in ("1.5,2.5\n", "1.5,2.5,1,1,1\n", "p,p,p\n"):
        with pytest.raises(InputError, match="no names"):
            read(schema, later)


def two_columns():
    rows = "".join(f"{'abc'[n % 3]},{n / 10},{'pq'[n % 2]}\n" for n in range(30))
    return schema_in(file(f"c,x,y\n{rows}", "known.csv"))


@pytest.mark.parametrize(
    ("later", "rows"),
    [
        ("c,x\n,\na,1\n,\n\nb,2\n,\n", [2, 3, 4, 6, 7]),
        ("c,x\na,1\na,2\n,\nnew,\n", [2, 3, 4, 5]),
        ("c,x\na,1\nb,2\n,\nTotal,3\n", [2, 3]),
        ("c,x\na,lots\nb,2\nb,1\nc,1\n", [2, 3, 4, 5]),
        ("c,x\n,\n", [2]),
        ("c\tx\na\t1\n\t\n", [2, 3]),
        ("c,x\nnew,lots\nb,2\nb,1\nc,1\n", [2, 3, 4, 5]),
        ("id,c,x\nAl,a,1\nBo,b,2\nAnna Maria de Souza,,\n", [2, 3, 4]),
    ],
)
def test_every_row_of_the_table_is_kept(later, rows):
    assert later_grid(file(later), two_columns(), ReadOptions()).rows.tolist() == rows


def test_a_row_of_units_is_left_out_as_it_was_in_training():
    table = "c,y\nkg,\n" + "1.5,p\n2.5,q\n" * 10
    assert meant(schema_in(file(table, "known.csv")), table) == [1.5, 2.5] * 10


def test_decimal_commas_in_a_file_of_one_column_part_nothing():
    assert meant(trained(["1.5", "2.5"], ","), "c\n1,5\n2,25\n") == [1.5, 2.25]


def test_what_cannot_be_used_is_counted_by_column():
    schema = two_columns()
    assert read(schema, "c,x\na,1\nz,inf\nz,some\nb,500\n").notes == [
        'In "c", 2 values that training never saw count as missing: row 3 has "z".',
        'In "x", 2 values that cannot be read as numbers count as missing: row 3 has "inf".',
        'In "x", 1 value lies far outside the training range, 0 to 2.9: row 5 has 500.',
    ]
    assert read(schema, "c,x\n,1\nNA,2\n").notes == ['No row has a value of "c".']


@pytest.mark.parametrize(
    ("later", "said"),
    [
        ("c,x\nnever,1\ndaily,2\n", '"c" held "a", "b" and "c" in training'),
        ("c,x\na,1500\nb,2500\n", '"x" held numbers, 0 to 2.9, in training'),
        ("u,v\na,1\n", 'no column "c" or "x"'),
        ("a,1.5\na,2.5\n", 'the columns "c" and "x" cannot be found'),
    ],
)
def test_columns_that_are_of_no_use_or_not_there_are_refused(later, said):
    with pytest.raises(InputError, match=said):
        read(two_columns(), later)


def test_the_target_is_read_by_the_schema_too():
    schema = two_columns()
    grid = later_grid(file("Y,c,x\nq,a,1\n,b,1\np,c,1\n"), schema, ReadOptions(), ["y"])
    np.testing.assert_array_equal(rows_in(grid, schema, [schema.target]).values, [[1], [NAN], [0]])


CELLS = {
    "amount": st.integers(0, 40_000).map(lambda n: n / 8) | st.integers(1, 5).map(lambda n: n * 1000.0),
    "code": st.sampled_from(["007", "7", "1.10", "1.1", "36 months", "mean", "unseen"]),
    "day": st.dates(datetime.date(2020, 1, 1), datetime.date(2021, 12, 31)),
    "ticked": st.booleans(),
}


def as_in_training(frame):
    def written(cell):
        if isinstance(cell, float):
            return f"{cell:,}".removesuffix(".0").translate(str.maketrans(",.", ".,"))
        return f"{cell:%d/%m/%Y}" if isinstance(cell, datetime.date) else cell

    return frame.map(written, na_action="ignore").to_csv(sep=";", index=False)


@pytest.fixture
def varied():
    rows = range(36)
    known = {
        "amount": [n * 142.5 for n in rows],
        "code": ["007", "7", "1.10", "1.1", "36 months", "mean"] * 6,
        "day": [datetime.date(2020, 1, 1) + datetime.timedelta(20 * n) for n in rows],
        "ticked": [n % 3 == 0 for n in rows],
        "y": ["p", "q"] * 18,
    }
    return schema_in(file(as_in_training(pd.DataFrame(known)), "known.csv"), nominal=("code",))


@settings(
    max_examples=25,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(rows=st.lists(st.tuples(*(cells | st.none() for cells in CELLS.values())), min_size=1, max_size=6))
def test_a_row_is_the_same_alone_as_in_any_batch_and_in_any_format(varied, tmp_path, rows):
    categories = varied.features[1].categories
    expected = np.array(
        [
            (amount, categories.index(code) if code in categories else None, day and days(day)[0], ticked)
            for amount, code, day, ticked in rows
        ],
        dtype=float,
    )
    batch = pd.DataFrame(rows, columns=list(CELLS), dtype=object).assign(id=range(len(rows)))
    for part in (slice(None), slice(0, 1), slice(-1, None)):
        frame = batch[part]
        frame.to_parquet("later.parquet")
        frame.to_excel("later.xlsx", index=False)
        files = (as_in_training(frame[list(CELLS)]), tmp_path / "later.parquet", tmp_path / "later.xlsx")
        for found in (*(read(varied, later) for later in files), rows_of(frame[list(CELLS)], varied)):
            np.testing.assert_array_equal(found.values, expected[part])
