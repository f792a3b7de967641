"""Tables as R, survey tools and instruments export them, and as people paste them together."""

import csv
import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from files import assert_same_table, clinic, loaded, saved, told, workbook
from skerry import InputError, read_table
from skerry.interfaces.tables.dataframes import to_table
from skerry.interfaces.tables.reading import limits, read_grid
from skerry.interfaces.tables.reading.formats import delimited
from skerry.interfaces.tables.reading.options import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FRAME = clinic()
TRUTH = to_table(FRAME.drop(columns="outcome"), FRAME["outcome"])
NAMES, *ROWS = csv.reader(io.StringIO(FRAME.to_csv(index=False)))
UNITS = ["years", "EUR", "m", "", ""]
QUESTIONS = [f"What is your\n{name}?" for name in NAMES]
IMPORT_IDS = [json.dumps({"ImportId": f"QID{place}"}) for place in range(5)]
SETTINGS = [["Instrument", "X-200"], ["Rate", "100", "Hz"], ["Gain", "2"], ["Started", "2024-01-31", "10:00"]]
WIDE = [["TOA5", "station", "CR1000", "1234", "Std.32", "CPU:x.CR1", "5678", "Hourly"]]


def text_of(rows, pad=False, **dialect):
    width, text = max(map(len, rows)) * pad, io.StringIO()
    csv.writer(text, **dialect).writerows([*row, *[""] * (width - len(row))] for row in rows)
    return text.getvalue()


LAYOUTS = {
    "units": [NAMES, UNITS, *ROWS],
    "one unit": [NAMES, ["", "[EUR]", "", "", ""], *ROWS],
    "units and a gap": [NAMES, UNITS, [], *ROWS],
    "questions": [NAMES, QUESTIONS, *ROWS],
    "qualtrics": [NAMES, QUESTIONS, IMPORT_IDS, *ROWS],
    "qualtrics with embedded data": [NAMES, [*QUESTIONS[:2], *NAMES[2:]], IMPORT_IDS, *ROWS],
    "settings": [*SETTINGS, NAMES, *ROWS],
    "settings and a gap": [*SETTINGS, [], ["[Data]"], NAMES, UNITS, *ROWS],
    "more settings than rows": [*([f"Setting {n}", str(n)] for n in range(120)), NAMES, *ROWS],
    "a wider preamble": [*WIDE, NAMES, UNITS, ["Smp", "Avg", "Avg", "", ""], *ROWS],
    "a wider preamble of words": [list("abcdefghijkl"), [], NAMES, *ROWS],
    "comments": [*[["# made by", " a", " b", " c", " d"]] * 70, NAMES, *ROWS],
    "a comment among the rows": [NAMES, *ROWS[:9], ["# paused"], *ROWS[9:]],
    "a source": [NAMES, *ROWS, [], ["Source: our own lab"]],
    "notes with no gap": [NAMES, *ROWS, ["* measured twice"], ["", "", "", "Note: see the codebook"]],
    "a legend": [NAMES, *ROWS, [], [], ["Legend"], ["1", "low"], ["2", "high"]],
    "lines": [NAMES, ["---"] * 5, *ROWS, ["=========="], ["Footnotes"], ["1 - in euros"]],
    "a note among the classes": [NAMES, *ROWS, ["", "", "", "", "checked by Ann"]],
    "a note as wide as the table": [NAMES, *ROWS, ["Source: the clinic", "Bern", "spring", "last", "year"]],
    "numbered footnotes": [NAMES, *ROWS, [], ["1", "measured twice"], ["2", "see the text"]],
    "a second table": [NAMES, *ROWS, [], ["class", "n", "mean", "sd"], ["sick", "3", "1.2", "2"]],
    "a unit of 1": [NAMES, ["a", "EUR", "1", "", ""], *ROWS],
    "types and roles": [NAMES, list("cccdd"), ["", "", "", "", "class"], *ROWS],
    "a trailer": [NAMES, *ROWS, ["END"], ["Records", "40"]],
    "a count of rows": [NAMES, *ROWS, ["(40 rows)"]],
    "statistics": [NAMES, *ROWS, ["Mean", "3.5", "0.1"], ["SD", "1.5", "1.1"], [], ["1) at the first visit"]],
    "pasted": [NAMES, *ROWS[:15], NAMES, *ROWS[15:30], [], [n.title() for n in NAMES], *ROWS[30:]],
    "pasted with units": [NAMES, UNITS, *ROWS[:20], NAMES, UNITS, *ROWS[20:]],
    "pasted with titles": [*SETTINGS, NAMES, *ROWS[:20], ["END"], [], *SETTINGS, NAMES, *ROWS[20:]],
    "names twice": [NAMES, NAMES, *ROWS],
}


@pytest.mark.parametrize("form", ["ragged", "padded", "tabs", "workbook"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_what_surrounds_a_table_is_left_out_and_noted(tmp_path, layout, form):
    rows = LAYOUTS[layout]
    text = text_of(rows, form == "padded", delimiter="\t" if form == "tabs" else ",")
    result = loaded(workbook(tmp_path, rows) if form == "workbook" else saved(tmp_path, text))
    assert_same_table(result.table, TRUTH)
    assert "Row" in told(result) or "names are in row" in told(result)
    assert "Dropped" not in told(result)


@pytest.mark.parametrize("delimiter", ",;\t ")
@pytest.mark.parametrize("preamble", [WIDE * 50, [["a", "1"]] * 700, [["x;y|z", "1"], []] * 40])
def test_the_header_option_works_under_any_preamble(tmp_path, preamble, delimiter):
    table = text_of([NAMES, *ROWS], delimiter=delimiter, quoting=csv.QUOTE_ALL)
    path = saved(tmp_path, text_of(preamble) + table)
    assert_same_table(loaded(path, "--header", str(len(preamble) + 1)).table, TRUTH)


def as_r(delimiter, mark, labels, corner=()):
    """Text is quoted, and a missing value is a bare NA."""
    lines = [[*corner, *(f'"{name}"' for name in NAMES)]]
    for label, row in zip(labels, ROWS, strict=True):
        lines.append(
            [f'"{label}"', *(c.replace(".", mark) or "NA" for c in row[:3]), *(f'"{c}"' for c in row[3:])]
        )
    return "".join(delimiter.join(line) + "\n" for line in lines)


@pytest.mark.parametrize(
    "labels", [range(1, 41), np.random.default_rng(0).permutation(900)[:40], [f"car {n}" for n in range(40)]]
)
@pytest.mark.parametrize(
    ("delimiter", "mark", "corner"),
    [(" ", ".", ()), (" ", ",", ()), ("\t", ".", ()), (",", ".", ()), (",", ".", ['""']), (";", ",", ['""'])],
)
def test_rs_row_names_neither_shift_the_names_nor_become_a_feature(tmp_path, delimiter, mark, corner, labels):
    assert_same_table(loaded(saved(tmp_path, as_r(delimiter, mark, labels, corner))).table, TRUTH)


def test_row_numbers_can_be_restored(tmp_path):
    path = saved(tmp_path, as_r(",", ".", range(400, 0, -10), ['""']))
    assert loaded(path, "--restore", "column_1").table.names[0] == "column_1"


def test_a_name_that_is_simply_missing_is_not_taken_for_rs_way(tmp_path):
    with pytest.raises(InputError, match=r"Row 2.* 4 cells and the table has 3"):
        read_table(saved(tmp_path, text_of([NAMES[1:4], *(row[1:] for row in ROWS)])))


@pytest.mark.parametrize("delimiter", ", ")
def test_numpys_names_are_in_a_comment(tmp_path, delimiter):
    values = np.random.default_rng(0).normal(size=(20, 3))
    np.savetxt(tmp_path / "t.txt", values, delimiter=delimiter, header="Run 7\n" + delimiter.join("aby"))
    X, y = read_table(tmp_path / "t.txt")
    assert (list(X), y.tolist()) == (["a", "b"], values[:, 2].tolist())


@pytest.mark.parametrize("options", [2, 9])
def test_surveymonkeys_two_rows_make_the_names(tmp_path, options):
    fruits = [f"Fruit {letter}" for letter in "ABCDEFGHI"[:options]]
    rng = np.random.default_rng(0)
    rows = [
        ["Respondent ID", "Your age", "Which do you like?", *[""] * (options - 1), "Come again?"],
        ["", "Open-Ended Response", *fruits, "Response"],
        *([10**10 + n, 20 + n, *(f * rng.integers(2) for f in fruits), "yn"[n % 2]] for n in range(30)),
    ]
    X, y = read_table(saved(tmp_path, text_of(rows)))
    assert list(X) == ["Respondent ID", "Your age", *(f"Which do you like?: {fruit}" for fruit in fruits)]
    assert (y.name, X["Your age"].tolist()) == ("Come again?", list(range(20, 50)))


def test_questions_over_answers_that_are_all_words(tmp_path):
    answers = np.random.default_rng(0).choice(["Agree", "Neutral", "Disagree"], (30, 5)).tolist()
    X, _ = read_table(saved(tmp_path, text_of([NAMES, QUESTIONS, IMPORT_IDS, *answers])))
    assert X.to_numpy().tolist() == [row[:4] for row in answers]


@pytest.mark.parametrize(
    ("edge", "rule"), [("|", "|:---|---:|---|---|---|"), ("", "-----+-----+---+---+---")]
)
def test_a_table_pasted_from_markdown_or_a_query(tmp_path, edge, rule):
    names, *rows = (f"{edge} {' | '.join(row)} {edge}" for row in [NAMES, *ROWS])
    assert_same_table(loaded(saved(tmp_path, "\n".join([names, rule, *rows, "(40 rows)"]))).table, TRUTH)


def test_google_forms_timestamps_and_long_names(tmp_path):
    names = ["Timestamp", "How old are you?", "Rate us [Speed]", "Again?"]
    rows = [[f"2024/01/{n + 1:02} 3:04:05 PM GMT+1", 20 + n, n % 5, "yn"[n % 2]] for n in range(20)]
    X, _ = read_table(saved(tmp_path, text_of([names, *rows], quoting=csv.QUOTE_ALL)))
    assert (list(X), X["Timestamp"][0]) == (names[:3], pd.Timestamp("2024-01-01 14:04:05"))


def test_files_joined_end_to_end_bring_their_marks_and_line_ends(tmp_path):
    parts = [(ROWS[:10], "\r\n"), (ROWS[10:25], "\n"), (ROWS[25:], "\r")]
    texts = (text_of([NAMES, *rows], lineterminator=end, quoting=csv.QUOTE_ALL) for rows, end in parts)
    assert_same_table(
        loaded(saved(tmp_path, b"".join(text.encode("utf-8-sig") for text in texts))).table, TRUTH
    )


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([NAMES, *ROWS[:20], NAMES[::-1], *(row[::-1] for row in ROWS[20:])], "Row 22 .* in another order"),
        ([NAMES, *ROWS, ROWS[0][:2]], "Row 42.* 2 cells"),
        ([[*NAMES, "more"], *ROWS], "Row 2.* 5 cells and the table has 6"),
        ([NAMES[:3], *ROWS], "Row 2.* 5 cells and the table has 3"),
    ],
)
def test_rows_that_do_not_fit_are_never_taken_for_notes(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(tmp_path, text_of(rows)))


def test_rows_of_data_under_an_empty_one_stay_however_many_cells_they_lack(tmp_path):
    rows = [NAMES, *ROWS, [], ["31", "", "", "", "sick"], ["32", "5", "", "Bern", "well"]]
    assert read_table(saved(tmp_path, text_of(rows)))[0]["age"].tolist()[-3:] == [int(ROWS[-1][0]), 31, 32]


def test_notes_beside_a_table_do_not_become_its_target(tmp_path):
    rows = [
        [*NAMES, "", "Key"],
        [*ROWS[0], "", "in euros"],
        *ROWS[1:5],
        [*ROWS[5], "", "", "check"],
        *ROWS[6:],
    ]
    assert_same_table(loaded(workbook(tmp_path, rows)).table, TRUTH)


@given(st.integers(0, 10**6))
@settings(max_examples=60)
def test_a_plain_table_loses_no_row_whatever_its_columns_hold(tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    count = int(rng.choice([4, 12, 30, 200]))
    kinds = [
        lambda: rng.normal(size=count).round(2),
        lambda: rng.integers(3, size=count),
        lambda: rng.choice(["red", "green", "blue", "rare"], count, p=[0.4, 0.3, 0.28, 0.02]),
        lambda: [f"P{number}" for number in rng.permutation(count)],
        lambda: [f"seen on day {number} of many" for number in range(count)],
        lambda: (np.datetime64("2020-01-01") + rng.integers(900, size=count)).astype(str),
    ]
    columns = [pd.Series(kinds[kind]()) for kind in rng.integers(len(kinds), size=rng.integers(1, 9))]
    frame = pd.DataFrame(
        {f"c{p}": c.mask(rng.random(count) < rng.choice([0, 0.3, 0.8])) for p, c in enumerate(columns)}
    )
    y = kinds[rng.integers(3)]()
    X, found = read_table(saved(tmp_path_factory.mktemp("plain"), frame.assign(y=y)))
    assert (list(X), found.tolist()) == (list(frame), y.tolist())


@pytest.mark.parametrize("piece", [900, 2000])
@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows,
        lambda rows: [*rows[:100], NAMES, [], *rows[100:], [], ["Source: us"]],
        lambda rows: [[*row[:3], f'line\n"{row[3]}"\n', row[4]] for row in rows],
        lambda rows: [[*row[:4], f"{row[4]}\n,,,,\n."] for row in rows],
        lambda rows: [[f"00{row[0]}" if n < 120 else f"old {n % 9}", *row[1:]] for n, row in enumerate(rows)],
        lambda rows: [
            [row[0] if n < 180 else ["70000", "-", "0.5"][n % 3], *row[1:]] for n, row in enumerate(rows)
        ],
    ],
)
def test_a_file_read_in_pieces_gives_the_table_that_it_gives_whole(tmp_path, monkeypatch, change, piece):
    path = saved(tmp_path, text_of([NAMES, *change(ROWS * 5)]))
    whole = to_table(*read_table(path))
    monkeypatch.setattr(delimited, "PIECE", piece)
    assert_same_table(to_table(*read_table(path)), whole)
    assert whole.rows == 200


def test_a_long_file_keeps_small_numbers_small_and_only_the_columns_wanted(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "PIECE", 400)
    path = saved(tmp_path, text_of([NAMES, *ROWS]))
    assert read_table(path)[0]["age"].dtype == np.int8
    grid = read_grid(path, ReadOptions(), verbatim=True, wanted=["INCOME"])
    assert (grid.names, grid.columns[1].to_pylist()) == (NAMES, [row[1] for row in ROWS])
    assert [column.nbytes for column in grid.columns].count(0) == 4


def test_an_encoding_that_shows_only_late_in_a_file(tmp_path):
    text = "x,y\n" + f"0.5,{'a' * 60}\n" * 20_000 + "1.5,é\n"
    assert read_table(saved(tmp_path, text.encode("cp1252")))[1].iloc[-1] == "é"


def test_a_file_far_past_a_limit_is_refused_by_its_first_piece(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "PIECE", 400)
    monkeypatch.setattr(limits, "ROWS", 100)
    with pytest.raises(InputError, match="rows, which is the limit"):
        read_table(saved(tmp_path, text_of([NAMES, *ROWS, ["1", "cut short"], *ROWS * 20])))


def test_a_line_without_end_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 2**20)
    with pytest.raises(InputError, match="One line holds over 1 MiB"):
        read_table(saved(tmp_path, gzip.compress(b"0" * 2**22, 1), "t.csv.gz"))
