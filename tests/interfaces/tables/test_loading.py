import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from files import arguments, clinic, loaded, saved, told
from skerry import InputError
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.cli.table_options import problem_from_options
from skerry.interfaces.tables.dataframes import looks_continuous, to_table
from skerry.selection.data.settings import Settings

FRAME = clinic()
RNG = np.random.default_rng(1)


def with_columns(folder, *options, **columns):
    return loaded(saved(folder, FRAME.assign(**columns)), "--target", "outcome", *options)


def test_the_notes_say_how_the_table_was_read(tmp_path):
    frame = FRAME.copy()
    frame.loc[[2, 3], "outcome"] = None
    sick, well = (frame["outcome"] == "sick").sum(), (frame["outcome"] == "well").sum()
    shape, target, dropped = told(loaded(saved(tmp_path, frame))).splitlines()
    assert shape == "table.csv: 38 rows, 4 features (3 numeric, 1 nominal), 2 missing cells."
    assert target.startswith('Target "outcome" (the last column): 2 classes')
    assert f'"sick" {sick}' in target
    assert f'"well" {well}' in target
    assert dropped == 'Dropped 2 rows with no value of "outcome", from row 4.'


USELESS = {
    "same": 7,
    "blank": np.nan,
    "row": np.arange(40) + 1,
    "PatientID": RNG.permutation(9000)[:40],
    "code": [f"K{n}" for n in range(40)],
    "remark": [f"seen on day {n}" for n in range(40)],
}


def test_constants_identifiers_and_free_text_are_set_aside_by_name(tmp_path):
    result = with_columns(tmp_path, **USELESS)
    assert list(result.aside) == list(USELESS)
    assert 'constant: "same" and "blank"' in told(result)
    assert 'identifiers: "row", "PatientID" and "code"' in told(result)
    assert 'free text: "remark"' in told(result)


def test_real_features_whose_values_never_repeat_are_kept(tmp_path):
    real = {
        "weight": RNG.normal(size=40),
        "sorted_dose": np.sort(RNG.random(40)),
        "price": RNG.permutation(10**6)[:40],
        "year": np.arange(1980, 2020),
        "lipid": RNG.permutation(900)[:40],
        "body_mass_index": RNG.permutation(90)[:40],
        "ticked": ["x", None] * 20,
    }
    assert not with_columns(tmp_path, **real).aside


@pytest.mark.parametrize("option", ["--keep", "--restore"])
def test_an_option_brings_a_column_back(tmp_path, option):
    result = with_columns(tmp_path, option, "patientid", **USELESS)
    assert "PatientID" in result.table.names
    assert result.keep == (("PatientID",) if option == "--keep" else ())


def test_a_stray_word_can_be_called_missing_or_its_column_nominal_or_ignored(tmp_path):
    dose = ["<1", *map(str, RNG.integers(1, 5, 39))]
    with pytest.raises(InputError, match='"dose" holds numbers, but row 2 has "<1"'):
        with_columns(tmp_path, dose=dose)
    assert np.isnan(with_columns(tmp_path, "--missing", "<1", dose=dose).table.values[0, -1])
    assert "<1" in with_columns(tmp_path, "--nominal", "dose", dose=dose).table.categories[-1]
    assert "dose" not in with_columns(tmp_path, "--ignore", "dose", dose=dose).table.names


def test_codes_can_be_declared_nominal(tmp_path):
    result = with_columns(tmp_path, "--nominal", "ward", ward=[10, 2, None, 2] * 10)
    assert result.table.categories[-1] == ("2", "10")


@pytest.mark.parametrize(
    "leak",
    [
        FRAME["outcome"].map({"sick": "treated", "well": "sent home"}),
        (FRAME["outcome"] == "sick") * 5 + RNG.random(40),
        pd.Series(RNG.random(40)).where(FRAME["outcome"] == "sick"),
    ],
)
def test_a_feature_that_gives_the_target_away_is_pointed_out(tmp_path, leak):
    assert 'Likely leak: "bill" alone predicts' in told(with_columns(tmp_path, bill=leak))


def test_a_copy_of_a_numeric_target_in_other_units_is_pointed_out(tmp_path):
    path = saved(tmp_path, FRAME.assign(cents=FRAME["income"] * 100))
    assert 'Likely leak: "income"' in told(loaded(path))


def test_oddities_are_named(tmp_path):
    frame = FRAME.assign(patient_id=np.arange(40) // 2 * 7, ratio=[np.inf, *RNG.random(39)])
    frame.loc[0, "outcome"] = "odd"
    result = loaded(saved(tmp_path, frame.rename(columns={"income": "age"})), "--target", "outcome")
    assert result.table.names[:2] == ("age", "age_2")
    assert np.isnan(result.table.values[0, -1])
    for words in ('more than once: "age"', 'missing, in "ratio"', 'both: "odd"', 'values of "patient_id"'):
        assert words in told(result)


def test_names_cannot_steer_the_terminal(tmp_path):
    result = loaded(
        saved(tmp_path, FRAME.replace("sick", "\x1b[2Jsick").rename(columns={"outcome": "a\x07b"}))
    )
    assert all(note.text.isprintable() for note in result.notes)


@pytest.mark.parametrize(
    ("values", "continuous"),
    [
        ([0, 1] * 50, False),
        ([0.5, 1.5] * 50, False),
        (list(range(10)) * 10, False),
        ([1.0, 2.0, 3.0] * 30, False),
        (list(range(50)) * 2, True),
        (list(range(12)), True),
        ([0.1, 0.2, 0.35] * 30, True),
        (list("abc") * 30, False),
    ],
)
def test_the_task_is_guessed_from_the_target(values, continuous):
    assert looks_continuous(pd.Series(values)) is continuous


def test_a_guessed_task_is_stated_and_can_be_overruled(tmp_path):
    path = saved(tmp_path, FRAME.assign(grade=np.arange(40) % 5))
    assert "--task regression" in told(loaded(path))
    assert loaded(path, "--task", "regression").table.kind.name == "numbers"
    assert loaded(path, "--metric", "r2").table.kind.name == "numbers"
    with pytest.raises(InputError, match="Regression needs a target of numbers"):
        loaded(path, "--task", "regression", "--target", "city")


def test_too_many_classes_are_refused(tmp_path):
    frame = pd.DataFrame({"x": RNG.random(2002), "y": [f"c{n // 2}" for n in range(2002)]})
    with pytest.raises(InputError, match="1,001 classes, and the limit"):
        loaded(saved(tmp_path, frame))


def test_with_a_time_column_every_split_tests_on_strictly_later_rows(tmp_path):
    day = RNG.permutation(120) // 3
    frame = pd.DataFrame({"day": day, "x": day + 0.5, "y": RNG.integers(2, size=120)})
    args = arguments(saved(tmp_path, frame), "--time-column", "day")
    problem = problem_from_options(
        args, loaded(args.data, "--time-column", "day"), Settings(learner="nb", outer=4)
    )
    assert (problem.table.names, len(problem.outer)) == (("x",), 4)
    when = problem.table.values[:, 0]
    for train, test in [*problem.outer, *(split for splits in problem.inner for split in splits)]:
        assert when[train].max() < when[test].min()


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (None, [], "no such file"),
        ("", [], "empty"),
        ("a,b,y\n1,2,p\n3,q\n", [], "Row 3"),
        (FRAME, ["--target", "outcomes"], 'Did you mean "outcome"?'),
        (FRAME, ["--ignore", "outcome"], "is the target"),
        (FRAME, ["--groups", "größe"], "empty in 2 rows"),
        (FRAME, ["--encoding", "nonsense"], "--encoding"),
        (FRAME, ["--splitter", "nowhere:folds"], "No module named"),
        (FRAME.assign(outcome="well"), [], "single class"),
        (FRAME[:5], [], "Too few rows"),
        (FRAME[:1], [], "Too few rows"),
        (FRAME[["outcome"]], [], "no feature"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_exits_with_2_and_one_line(tmp_path, capsys, content, options, words):
    path = tmp_path / "absent.csv" if content is None else saved(tmp_path, content)
    assert dispatch(["run", str(path), "--local", "--out", str(tmp_path / "run"), *options]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line
    assert not (tmp_path / "run").exists()


def test_a_large_sparse_matrix_stays_sparse_and_its_infinities_are_named(monkeypatch):
    monkeypatch.setattr("skerry.selection.memory.PLAIN_CELLS", 5)
    X = sparse.csr_matrix(np.array([[0, 1.0, 0], [0, 0, 2]]))
    assert sparse.issparse(to_table(X, [0, 1]).values)
    X.data[1] = np.inf
    with pytest.raises(InputError, match='"x2" contains infinity'):
        to_table(X, [0, 1])
