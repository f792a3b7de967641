import datetime
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from files import saved
from skerry import read_table
from skerry.interfaces.cli.main import dispatch

NEW = 'id,=1+1,b,noise,y\n7,007,"1,50",x,=2+2\n8, 1.10 ,"say ""hi""\nthere",x,\n9,NA,1e3,x,p\n'


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run whose front is one feature, then both `=1+1` and `b`, which it chooses."""
    folder, rng = tmp_path_factory.mktemp("apply"), np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 3)), columns=["=1+1", "b", "noise"])
    data = saved(folder, frame.assign(y=np.where(frame["=1+1"] + frame["b"] > 0, "p", "q")))
    options = [
        "--local",
        "--learner",
        "nb",
        "--outer",
        "0",
        "--max-features",
        "2",
        "--out",
        str(folder / "run"),
    ]
    assert dispatch(["run", str(data), *options]) == 0
    return folder / "run"


def apply(run, data, out, *options):
    return dispatch(["apply", str(run), str(data), "--out", str(out), *options])


def test_csv_cells_are_copied_as_they_are(run, tmp_path):
    assert apply(run, saved(tmp_path, NEW), tmp_path / "out.csv") == 0
    expected = '=1+1,b,y\n007,"1,50",=2+2\n 1.10 ,"say ""hi""\nthere",\nNA,1e3,p\n'
    assert (tmp_path / "out.csv").read_bytes().decode() == expected


def test_another_point_and_an_extra_column(run, tmp_path):
    (smallest,) = json.loads((run / "result.json").read_text())["front"][0]["features"]
    assert apply(run, saved(tmp_path, NEW), tmp_path / "out.tsv", "--point", "0", "--also", "ID") == 0
    assert (tmp_path / "out.tsv").read_text().splitlines()[0] == f"id\t{smallest}\ty"


def test_new_rows_need_no_target_and_keep_their_separator(run, tmp_path):
    assert apply(run, saved(tmp_path, "b;z;=1+1\n1,5;0;2,50\n"), tmp_path / "out.csv") == 0
    assert (tmp_path / "out.csv").read_text() == "b;=1+1\n1,5;2,50\n"


def test_text_goes_into_excel_as_strings_and_numbers_to_the_last_bit(run, tmp_path):
    assert apply(run, saved(tmp_path, f"=1+1,b,y\n007,{0.1 + 0.2},=2+2\n1,2,p\n"), tmp_path / "out.xlsx") == 0
    header, first, _ = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows()
    cells = [(cell.value, cell.data_type) for cell in (header[0], *first)]
    assert cells == [("=1+1", "s"), ("007", "s"), (0.1 + 0.2, "n"), ("=2+2", "s")]


def test_a_workbooks_cells_keep_their_types(run, tmp_path):
    book = openpyxl.Workbook()
    moment = datetime.datetime(2024, 1, 31, 12, 30)
    for row in (["Title"], ["=1+1", "noise", "b", "y"], [moment, 0, "12", True], [None, 0, 2.5, False]):
        book.active.append(row)
    book.active["A2"].data_type = "s"
    book.save(tmp_path / "in.xlsx")
    assert apply(run, tmp_path / "in.xlsx", tmp_path / "out.xlsx") == 0
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert rows == [("=1+1", "b", "y"), (moment, "12", True), (None, 2.5, False)]


@pytest.mark.parametrize("first", ["one.parquet", "one.arff", "one.xlsx", "one.csv.gz"])
@pytest.mark.parametrize("second", ["two.parquet", "two.arff", "two.xlsx", "two.tsv"])
def test_values_survive_any_two_formats(run, tmp_path, first, second):
    source = saved(tmp_path, f'=1+1,b,y\n{1 / 3},a b,p\n,"c,\'d",q\n-2e-300,,p\n')
    assert apply(run, source, tmp_path / first) == apply(run, tmp_path / first, tmp_path / second) == 0
    for found, expected in zip(read_table(tmp_path / second), read_table(source), strict=True):
        assert found.astype(object).equals(expected.astype(object))


def test_nothing_is_overwritten_unasked_and_the_input_never(run, tmp_path):
    data, other = saved(tmp_path, NEW), saved(tmp_path, "precious", "other.csv")
    (tmp_path / "link.csv").symlink_to(data)
    assert apply(run, data, other) == 2
    assert apply(run, data, data, "--force") == apply(run, data, tmp_path / "link.csv", "--force") == 2
    assert (data.read_text(), other.read_text()) == (NEW, "precious")
    assert apply(run, data, other, "--force") == 0
    assert other.read_text().startswith("=1+1,b,y")


@pytest.mark.parametrize(
    ("content", "out", "options", "words"),
    [
        ("b,y\n1,p\n", "out.csv", [], 'no column "=1+1"'),
        (NEW, "out.doc", [], "must end in"),
        (NEW, "out.csv", ["--point", "9"], "no point 9"),
        (NEW.replace("1e3", "w" * 40_000), "out.xlsx", [], "too long for Excel"),
    ],
    ids=["column", "format", "point", "cell"],
)
def test_a_refusal_leaves_no_file(run, tmp_path, capsys, content, out, options, words):
    assert apply(run, saved(tmp_path, content), tmp_path / out, *options) == 2
    assert words in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]
