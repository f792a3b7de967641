import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from files import assert_same_table, clinic, loaded, saved
from skerry import InputError, read_table
from skerry.interfaces.tables.dataframes import to_table
from skerry.interfaces.tables.reading import limits
from support import shared

FRAME = clinic()
CLEAN = FRAME.to_csv(index=False)
LINES = CLEAN.splitlines(keepends=True)
TRUTH = to_table(FRAME.drop(columns="outcome"), FRAME["outcome"])


def written(**options):
    return FRAME.to_csv(index=False, **options)


def with_income(spell, **options):
    return FRAME.assign(income=FRAME["income"].map(spell)).to_csv(index=False, **options)


def zipped(*names):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return content.getvalue()


SAME = {
    "clean.csv": CLEAN,
    "tabs.tsv": written(sep="\t"),
    "bars.txt": written(sep="|"),
    "blanks.txt": written(sep=" ", na_rep="NA"),
    "decimal-commas.csv": written(sep=";", decimal=","),
    "quoted-decimal-commas.csv": written(decimal=","),
    "thousands.csv": with_income("{:,.2f}".format),
    "thousands-points.csv": with_income(
        lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")), sep=";", decimal=","
    ),
    "dollars.csv": with_income("${:,.2f}".format),
    "units.csv": with_income("{} EUR".format),
    "typographic-minus.csv": CLEAN.replace("-", "\u2212"),
    "all-quoted.csv": written(quoting=csv.QUOTE_ALL),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "bom-and-quotes.csv": written(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf-16.txt": written(sep="\t").encode("utf-16"),
    "utf-16-big.txt": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "title.csv": "Clinic, spring\n\n" + CLEAN,
    "padded-title.csv": "Clinic,,,,\nExported,2024-01-31,,,\n,,,,\n" + CLEAN,
    "headings.csv": "Person,,Body,,Result\n" + CLEAN,
    "sep-line.csv": "sep=;\n" + written(sep=";"),
    "empty-rows.csv": "".join([*LINES[:5], "\n", ",,,,\n", "  \n", *LINES[5:], "\n\n"]),
    "trailing-commas.csv": CLEAN.replace("\n", ",\n"),
    "padded.csv": written(sep=";").replace(";", " ; ").replace("\n", " \n"),
    "blank-before-quote.csv": written(sep=";", quoting=csv.QUOTE_NONNUMERIC).replace(";", ", "),
    "totals.csv": CLEAN + "Total,1200000,,,\n",
    "slip-in-a-label.csv": CLEAN.replace("sick", "Sick.", 1),
    "decomposed-accents.csv": CLEAN.replace("ü", "u\u0308").replace("ö", "o\u0308"),
    **{
        f"missing-{n}.csv": written(na_rep=w)
        for n, w in enumerate(["?", "NA", "n/a", "#N/A", "-", "None", " "])
    },
    "packed.CSV.GZ": gzip.compress(CLEAN.encode()),
    "packed.csv.bz2": bz2.compress(CLEAN.encode()),
    "packed.csv.xz": lzma.compress(CLEAN.encode()),
    "packed.csv.zst": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "packed.zip": zipped("clinic.csv", "__MACOSX/._clinic.csv"),
    "plain.parquet": FRAME.to_parquet(),
    "indexed.parquet": FRAME.set_axis(np.arange(40) ** 2).to_parquet(),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_clean_table(tmp_path, name):
    assert_same_table(loaded(saved(tmp_path, SAME[name], name), "--target", "OUTCOME").table, TRUTH)


def test_a_workbook_is_read_from_its_data_sheet_wherever_the_table_starts(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Spring"]}).to_excel(book, sheet_name="Notes", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        FRAME[:30].to_excel(book, sheet_name="Part", index=False)
    assert_same_table(loaded(path).table, TRUTH)
    assert any('the sheet "Data"' in note.text and '"Part"' in note.text for note in loaded(path).notes)
    assert loaded(path, "--sheet", "part").table.rows == 30


BAD = {
    "empty.csv": ("", "is empty"),
    "blank.csv": ("\n \n", "is empty"),
    "header.csv": (LINES[0], "no rows"),
    "short.csv": ("".join([*LINES[:7], "1,2\n", *LINES[7:]]), "Row 8.* 2 cells and the table has 5"),
    "long.csv": ("".join([*LINES[:7], "1,2,3,a,b,c\n", *LINES[7:]]), "Row 8.* 6 cells"),
    "long-first.csv": ("".join([LINES[0], "1,2,3,a,b,c\n", *LINES[1:]]), "Row 2.* 6 cells"),
    "open-quote.csv": ('a,b\n1,x\n2,"y\n3,z\n', "Row 3 opens a quote"),
    "stray.csv": (
        "".join([*LINES[:7], "\n", "1,lots,3,Bern,sick\n", *LINES[7:]]),
        '"income".*row 9 has "lots"',
    ),
    "ambiguous.tsv": ("a\tb\n1,234\tx\n5,678\ty\n", '"1,234" in row 2.*--decimal'),
    "two-targets.csv": ("y,a,y\n1,2,3\n4,5,6\n", 'Several columns are named "y"'),
    "no-target.csv": ("a,y\n1,\n2,\n", '"y" has no values'),
    "picture.csv": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "not a table"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-40], "cannot be read"),
    "cut.parquet": (FRAME.to_parquet()[:-40], "as Parquet"),
    "cut.xlsx": (zipped("a")[:-40], "as a workbook"),
    "two.zip": (zipped("a.csv", "b.csv"), "holds 2 files"),
    "short.arff": (
        "@relation r\n@attribute a real\n@attribute y {p,q}\n@data\n1,p\n2\n",
        "Line 6.*one value",
    ),
    "value.arff": ("@relation r\n@attribute a real\n@attribute y {p,q}\n@data\n1,z\n", "Line 5.*not declare"),
    "records.json": ('[{"a": 1, "y": 2},\n{"a": 3, "y": 4}]', "looks like JSON"),
    "csv.arff": (CLEAN, "not ARFF"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_one_line_that_names_it_and_the_cause(tmp_path, name):
    content, cause = BAD[name]
    with pytest.raises(InputError, match=f"{name}: .*{cause}") as caught:
        read_table(saved(tmp_path, content, name))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [
        ("ROWS", 39, "rows"),
        ("COLUMNS", 4, "columns"),
        ("CELLS", 199, "cells"),
        ("BYTES", 500, "MiB"),
        ("TABLE_BYTES", 500, "MiB"),
    ],
)
@pytest.mark.parametrize("name", ["clean.csv", "blank-before-quote.csv", "packed.CSV.GZ", "plain.parquet"])
def test_a_table_past_a_limit_is_refused(tmp_path, monkeypatch, name, limit, value, words):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=f"{words}, which is the limit"):
        read_table(saved(tmp_path, SAME[name], name))


def test_a_workbook_with_one_far_cell_is_refused_before_it_is_unfolded(tmp_path):
    with pd.ExcelWriter(tmp_path / "far.xlsx", engine="xlsxwriter") as book:
        FRAME.to_excel(book, index=False)
        book.sheets["Sheet1"].write(1_000_000, 16_000, 1)
    with pytest.raises(InputError, match="cells up to its value in WQK1000001, which is the limit"):
        read_table(tmp_path / "far.xlsx")


def test_options_settle_what_a_file_leaves_open(tmp_path):
    path = saved(tmp_path, "вес\tb\ty\n1,234\t-999\tx\n5,678\t2\ty\n".encode("cp1251"))
    X, _ = read_table(path, encoding="cp1251", decimal=",", missing=[-999])
    np.testing.assert_array_equal(X, [[1.234, np.nan], [5.678, 2]])
    assert read_table(path, encoding="cp1251", decimal=".")[0]["вес"].tolist() == [1234, 5678]


def test_a_file_without_names_loses_no_row(tmp_path):
    with pytest.warns(UserWarning, match="No row holds names"):
        X, y = read_table(saved(tmp_path, written(header=False)))
    assert (X.shape, y.name) == ((40, 4), "column_5")


@pytest.mark.parametrize("names", [[0, 1, 2, 3, 4], [400, 410.5, 420, 430, "kind"]])
def test_numbers_can_be_names(tmp_path, names):
    X, _ = read_table(saved(tmp_path, FRAME.set_axis(names, axis=1)))
    assert (len(X), list(X)) == (40, list(map(str, names[:4])))


def test_words_that_mean_missing_among_numbers_are_values_among_words(tmp_path):
    with pytest.warns(UserWarning, match="kept apart"):
        X, y = read_table(saved(tmp_path, "garage,gene,y\n" + "None,AA,-\nTwo,Aa,+\nOne,aa,-\n" * 4))
    assert [list(c.cat.categories) for c in (X["garage"], X["gene"], y)] == [
        ["None", "One", "Two"],
        ["AA", "Aa", "aa"],
        ["+", "-"],
    ]


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%Y-%m-%dT%H:%M:%SZ"]
)
def test_dates_become_days(tmp_path, form):
    days = pd.date_range("2024-01-03", periods=40, freq="3D")
    table = loaded(saved(tmp_path, FRAME.assign(age=days.strftime(form)))).table
    np.testing.assert_array_equal(table.values[:, 0], 19725 + 3 * np.arange(40))


def test_dates_that_read_both_ways_are_not_guessed(tmp_path):
    with pytest.warns(UserWarning, match="day or the month first"):
        X, _ = read_table(saved(tmp_path, "when,y\n01/02/2024,a\n03/04/2024,b\n"))
    assert X["when"].dtype == "category"


def test_export_details_as_wide_as_the_table_are_skipped(tmp_path):
    with pytest.warns(UserWarning, match="names are in row 4"):
        X, y = read_table(saved(tmp_path, "Exported,2024-01-31\nBy,lab\n\nx,y\n1,p\n2,q\n"))
    assert (X["x"].tolist(), y.tolist()) == ([1, 2], ["p", "q"])


def test_rows_swallowed_between_stray_quotes_are_reported(tmp_path):
    with pytest.warns(UserWarning, match='row 3, "b" seems to have swallowed 2 rows'):
        read_table(saved(tmp_path, 'a,b,y\n1,k,p\n2,"k,q\n3,k,p\n4,k",q\n5,k,p\n'))


def test_a_column_of_doubtful_numbers_follows_the_files_other_columns(tmp_path):
    assert read_table(saved(tmp_path, "a;b;y\n1.234;0,5;p\n2.000;1,25;q\n"))[0]["a"].tolist() == [1234, 2000]
    assert read_table(saved(tmp_path, "a;b;y\n1.234;0.5;p\n2.000;1.25;q\n"))[0]["a"].tolist() == [1.234, 2]


def test_long_identifiers_stay_distinct(tmp_path):
    X, _ = read_table(saved(tmp_path, "id,y\n9007199254740992,a\n9007199254740993,b\n"))
    assert X["id"].tolist() == [2**53, 2**53 + 1]


def test_arff_in_wekas_full_syntax(tmp_path):
    header = (
        "% About\n@RELATION\tr\n@attribute 'a b'\tinteger % not whole\n@attribute c{'x y', 'z,', unused}\n"
        '@attribute d date "yyyy-MM-dd"\n@attribute y {q,p}\n@data\n'
    )
    X, y = read_table(saved(tmp_path, header + "1.5, 'z,', 2024-01-31, p\n?,'x y',?,q\n% End\n", "t.arff"))
    assert (X["a b"][0], X["c"].tolist(), X["d"][0]) == (1.5, ["z,", "x y"], pd.Timestamp("2024-01-31"))
    assert (list(X["c"].cat.categories), list(y.cat.categories)) == (["x y", "z,", "unused"], ["q", "p"])


def test_sparse_arff_means_zero_or_the_first_value(tmp_path):
    text = "@relation r\n@attribute a real\n@attribute b real\n@attribute y {q,p}\n@data\n{0 2, 2 p}\n{1 ?}\n{}\n"
    X, y = read_table(saved(tmp_path, text, "t.arff"))
    np.testing.assert_array_equal(X, [[2, 0], [0, np.nan], [0, 0]])
    assert y.tolist() == ["p", "q", "q"]


@pytest.mark.parametrize(
    ("name", "rows", "nominal", "numeric", "classes", "missing"),
    [
        ("sonar.arff", 208, 0, 60, 2, 0),
        ("audiology.arff", 226, 69, 0, 24, 317),
        ("arrhythmia.arff", 452, 73, 206, 16, 408),
        ("dermatology.arff", 366, 33, 1, 6, 8),
        ("vehicle.arff", 846, 0, 18, 4, 0),
        ("promoters.arff", 106, 57, 0, 2, 0),
        ("ionosphere.arff", 351, 0, 34, 2, 0),
        ("crx.arff", 690, 9, 6, 2, 67),
        ("iris.arff", 150, 0, 4, 3, 0),
        ("vote.arff", 435, 16, 0, 2, 392),
        ("soybean.arff", 683, 35, 0, 19, 2337),
        ("madelon.csv.gz", 2600, 0, 500, 2, 0),
        ("colon.csv", 62, 0, 2000, 2, 0),
        ("leukemia.csv.gz", 72, 0, 7070, 2, 0),
        ("gametes_2way.csv", 1600, 0, 20, 2, 0),
    ],
)
@pytest.mark.filterwarnings("error")
def test_every_shared_data_set_loads_whole(name, rows, nominal, numeric, classes, missing):
    table = to_table(*read_table(shared(f"datasets/{name}")))
    assert (table.rows, np.count_nonzero(table.arity), table.features) == (rows, nominal, nominal + numeric)
    assert (len(table.classes), np.isnan(table.values).sum()) == (classes, missing)


@given(
    st.lists(st.floats(allow_infinity=False), min_size=3, max_size=8),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (", ", ".")]),
)
def test_floats_are_read_to_the_last_bit(tmp_path_factory, numbers, style):
    numbers, (delimiter, mark) = [*numbers, 0.5], style
    text = f"x{delimiter}y\n" + "".join(f'{repr(n).replace(".", mark)}{delimiter}"a"\n' for n in numbers)
    X, _ = read_table(saved(tmp_path_factory.mktemp("floats"), text))
    np.testing.assert_array_equal(X["x"].astype(float), numbers)


@given(st.integers(0, len(CLEAN)), st.integers(0, 30), st.text(',;"\n\r\t\0 -.1e?é', max_size=6))
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_is_read_or_refused_and_never_crashes(tmp_path_factory, start, length, patch):
    path = saved(tmp_path_factory.mktemp("damage"), CLEAN[:start] + patch + CLEAN[start + length :])
    try:
        outcome = loaded(path).notes[0].text
    except InputError as error:
        outcome = str(error)
    assert "table.csv: " in outcome
    assert outcome.isprintable()
