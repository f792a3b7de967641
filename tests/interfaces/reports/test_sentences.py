import pytest
from msgspec.structs import replace

from skerry.interfaces.reports import sentences
from skerry.selection.analysis.estimate import Estimate
from skerry.selection.analysis.result import Data, FrontPoint, Result, result_of
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve
from support import ROOT, planted


@pytest.fixture(scope="module")
def result():
    result = result_of(solve(define_problem(planted(), Settings(learner="nb", evaluations=200, outer=3))))
    return estimated(result, selected=0.2, interval=(0.15, 0.25), no_features=0.5, signal=True)


def estimated(result, **fields):
    return replace(result, estimate=replace(result.estimate, **fields))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"all_features": 0.3}, "selecting did better"),
        ({"all_features": 0.22}, "no worse"),
        ({"all_features": 0.18}, "All features together did a little better"),
        ({"all_features": 0.1}, "All features together did better"),
        ({"all_features": None}, "failed on all features"),
        ({"all_features": 0.3, "all_features_rows": 50}, "uneven"),
        ({"all_features": 0.22, "all_features_rows": 50, "selected_rows": 90}, "uneven"),
        ({"all_features": 0.3, "all_features_rows": 50, "selected_rows": 50}, "selecting did better"),
        ({"no_features": 0.2}, "too little"),
        ({"signal": False}, "not clearly better than chance"),
    ],
)
def test_the_verdict_claims_no_more_than_the_estimate_shows(fields, words, result):
    gap = 0.2 - (fields.get("all_features") or 0.2)
    for paired in ((gap - 0.05, gap + 0.05), None):  # A result from before 0.3.0 has none.
        assert words in sentences.verdict(estimated(result, difference_interval=paired, **fields))


@pytest.mark.parametrize(("paired", "words"), [((-0.03, -0.01), "did better"), ((-0.2, 0.1), "no worse")])
def test_the_paired_interval_decides_the_verdict(paired, words, result):
    assert words in sentences.verdict(estimated(result, all_features=0.22, difference_interval=paired))


def test_sets_that_share_a_feature_are_one_group(result):
    settings = replace(
        result.settings, keep=("d",), together=(("a", "b"), ("x", "y"), ("c", "d"), ("b", "c"))
    )
    assert sentences.groups(replace(result, settings=settings)) == [["x", "y"], ["a", "b", "c", "d"]]
    assert sentences.forced(replace(result, settings=settings)) == ["d", "a", "b", "c"]


def test_whatever_was_left_out_is_said(result):
    assert sentences.caveats(result) == []
    partial = replace(result, searched_rows=150, searched_features=7, failures=3)
    said = " ".join(sentences.caveats(estimated(partial, selected_rows=90, all_features_rows=50)))
    for words in ("150 of 200 rows", "7 of 12", "3 subsets", "sample of 90 rows", "sample of 50 rows"):
        assert words in said


def test_only_a_built_in_learners_search_score_is_called_briers(result):
    assert "Brier" in sentences.search_score(result)
    assert "Brier" not in sentences.search_score(replace(result, learner="mine:model"))


@pytest.mark.parametrize(
    ("value", "metric", "text"),
    [
        (0.2124, "accuracy", "21.2%"),
        (0.05, "roc_auc", "0.0500"),
        (999.7, "r2", "1,000"),
        (123.4, "r2", "123"),
    ],
)
def test_losses_read_as_people_write_them(value, metric, text):
    assert sentences.loss(value, metric) == text


def test_every_field_of_a_result_is_documented():
    page = (ROOT / "docs/run-folder.md").read_text()
    fields = [field for kind in (Result, Data, FrontPoint, Estimate) for field in kind.__struct_fields__]
    assert [field for field in fields if f"`{field}`" not in page] == []
