"""Features in rows, and samples in columns."""

import numpy as np
import pandas as pd
import pytest

from files import loaded, saved, workbook
from skerry import InputError, read_table
from skerry.interfaces.cli.main import dispatch

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RNG = np.random.default_rng(0)
GENES = pd.DataFrame(RNG.normal(size=(40, 50)).round(3), columns=[f"g{n}" for n in range(50)])
CLASSES = np.where(GENES["g7"] > 0, "tumour", "normal").tolist()
SAMPLES = [f"GSM{100 + n}" for n in range(40)]
ROWS = [[name, *map(str, values)] for name, values in GENES.items()]
CLASS_ROW = ["class", *CLASSES]
LAYOUTS = {
    "classes first": [["", *SAMPLES], CLASS_ROW, *ROWS],
    "classes last": [["name", *(f"n{n}" for n in range(40))], *ROWS, CLASS_ROW],
    "classes as names": [CLASS_ROW, *ROWS],
    "no names of samples": [*ROWS, CLASS_ROW],
    "r": [SAMPLES, *ROWS, CLASS_ROW],
    "descriptions": [
        ["Name", "About", *SAMPLES],
        *([r[0], f"on {r[0]}", *r[1:]] for r in ROWS),
        ["class", "", *CLASSES],
    ],
    "geo": [
        *(["!Series_summary", f"Line {n}"] for n in range(70)),
        [],
        ["!Sample_title", *(f"biopsy {n}" for n in range(40))],
        ["!Sample_characteristics_ch1", *(f"class: {name}" for name in CLASSES)],
        ["!series_matrix_table_begin"],
        ["ID_REF", *SAMPLES],
        *ROWS,
        ["!series_matrix_table_end"],
    ],
}


def written(folder, rows):
    return saved(folder, "".join("\t".join(row) + "\n" for row in rows), "genes.txt")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_it_is_said_that_features_are_in_rows_and_they_can_be_turned(tmp_path, layout):
    path = written(tmp_path, LAYOUTS[layout])
    for target in (None, "class"):
        with pytest.raises(InputError, match=r"features in rows and samples in columns.*--transpose"):
            read_table(path, target)
    table = loaded(path, "--transpose").table
    assert (table.names, [table.classes[c] for c in table.target]) == (tuple(GENES), CLASSES)
    np.testing.assert_array_equal(table.values, GENES)


def test_a_workbook_and_a_parquet_file_turn_too(tmp_path):
    GENES.assign(y=GENES["g7"] > 0).astype(float).set_axis(SAMPLES).T.rename_axis("gene").to_parquet(
        tmp_path / "t.parquet"
    )
    for path in (workbook(tmp_path, LAYOUTS["classes first"]), tmp_path / "t.parquet"):
        X, y = read_table(path, transpose=True)
        assert (X.pop("sample").tolist(), y.nunique()) == (SAMPLES, 2)
        np.testing.assert_array_equal(X, GENES)


def test_numbered_probes_are_features_too(tmp_path):
    path = written(
        tmp_path, [["ID_REF", *SAMPLES], *([str(7000 + n), *row[1:]] for n, row in enumerate(ROWS))]
    )
    with pytest.raises(InputError, match='names such as "GSM100"'):
        read_table(path)
    assert read_table(path, "7003", transpose=True)[1].tolist() == GENES["g3"].tolist()


def test_a_table_about_genes_is_read_once_the_user_says_so(tmp_path):
    path = written(tmp_path, [["gene", *(f"m{n}" for n in range(40))], *ROWS])
    assert read_table(path, "m3")[0].shape == read_table(path, transpose=False)[0].shape == (50, 40)


def test_named_rows_of_numbers_are_no_sign_of_it(tmp_path):
    rows = [["car", *(f"m{n}" for n in range(40))], ["", *["mm", "kg"] * 20], *ROWS]
    assert read_table(written(tmp_path, rows))[0].shape == (50, 40)


def test_apply_and_predict_turn_new_rows_unless_told_not_to(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = str(written(tmp_path, LAYOUTS["classes first"]))
    options = ["--transpose", "--local", "--learner", "nb", "--outer", "0", "--max-features", "1"]
    assert dispatch(["run", data, *options, "--out", "run"]) == 0
    assert dispatch(["apply", "run", data, "--also", "sample", "--out", "cut.csv"]) == 0
    assert pd.read_csv("cut.csv").to_dict("list") == {
        "sample": SAMPLES,
        "g7": list(GENES["g7"]),
        "class": CLASSES,
    }
    assert dispatch(["predict", "run", data, "--out", "a.csv"]) == 0
    assert dispatch(["predict", "run", "cut.csv", "--no-transpose", "--out", "b.csv"]) == 0
    assert pd.read_csv("a.csv").equals(pd.read_csv("b.csv"))
    assert (pd.read_csv("a.csv")["prediction"] == CLASSES).mean() > 0.9


@pytest.mark.parametrize("name", ["class", "label", "price"])
def test_a_target_in_the_first_column_is_no_sign_of_turning(name, tmp_path):
    X, y = read_table(saved(tmp_path, pd.concat([pd.Series(CLASSES, name=name), GENES], axis=1)), name)
    assert (X.shape, y.tolist()) == (GENES.shape, CLASSES)
