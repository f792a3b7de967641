import json

import numpy as np
import pandas as pd
import pytest

from skerry.interfaces.cli.main import dispatch
from skerry.selection.filters import FILTERS
from skerry.selection.run import whole_table
from support import planted, shared, weka


@pytest.fixture
def file(tmp_path):
    table = planted(rows=300, features=6, informative=2)
    frame = pd.DataFrame(table.values, columns=["a", "b\x1b[2J", "c", "d", "e", "f"])
    frame.assign(y=np.array(["no", "yes"])[table.target]).to_csv(tmp_path / "planted.csv", index=False)
    return str(tmp_path / "planted.csv")


def ranked(capsys, *words):
    assert dispatch(["rank", *map(str, words), "--json"]) == 0
    captured = capsys.readouterr()
    return json.loads(captured.out), captured.err


@pytest.mark.parametrize("name", [name for name in FILTERS if name != "pairs"])
def test_every_filter_puts_the_planted_features_first(capsys, file, name):
    answer, _ = ranked(capsys, file, "--filter", name)
    assert sorted(feature[0] for feature in list(answer["scores"])[:2]) == ["a", "b"]
    assert len(answer["scores"]) == 6
    assert ("selected" in answer) == (name in ("fcbf", "interact", "cfs", "related"))


def test_scores_and_selection_are_wekas_with_constant_columns_listed_too(capsys, monkeypatch):
    monkeypatch.setattr(whole_table, "_BLOCK_CELLS", 10_000)
    path, expected = shared("datasets/arrhythmia.arff"), weka("arrhythmia")
    names, filters = expected["attribute_names"], expected["filters"]
    scores = dict(zip(names, filters["chi_squared"], strict=True))
    assert ranked(capsys, path, "--filter", "chi2")[0] == {"scores": pytest.approx(scores, abs=1e-9)}
    selected = [names[f] for f in filters["cfs_best_first"]["attributes"]]
    assert ranked(capsys, path, "--filter", "cfs")[0]["selected"] == selected


def test_the_listing_marks_the_selection_and_keeps_names_as_text(capsys, file):
    assert dispatch(["rank", file, "--filter", "fcbf"]) == 0
    heading, *lines = capsys.readouterr().out.splitlines()
    assert "selects 2 of 6" in heading
    assert ["*" in line for line in lines] == [True, True, False, False, False, False]
    assert "\x1b" not in "".join(lines)


def test_a_numeric_target_is_binned_and_sampling_is_stated(capsys, file):
    answer, notes = ranked(capsys, file, "--target", "a", "--rows", 200)
    assert next(iter(answer["scores"])) == "y"
    assert "five bins" in notes
    assert "200 of the 300 rows" in notes


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["--filter", "gini"], "gini"), (["--rows", "0"], "at least 10"), (["--filter", "cfs"], "Lower --rows")],
)
def test_a_bad_request_gets_one_line(capsys, monkeypatch, file, words, cause):
    monkeypatch.setattr(whole_table, "_JOINT_CELLS", 1000)
    assert dispatch(["rank", file, *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
