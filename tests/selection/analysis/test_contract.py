"""Every analysis reads a complete run, with outer folds or without, and gives a value that can be stored."""

from functools import cache
from typing import get_type_hints

import msgspec
import pytest

from outcomes import planted_outcome
from skerry.selection.analysis.base import finished
from skerry.selection.analysis.result import ANALYSES, result_of
from skerry.selection.data.settings import Settings
from skerry.selection.run.definition import define_problem
from skerry.selection.run.ledger import Ledger
from skerry.selection.run.serial import solve
from skerry.selection.targets import SURVIVAL
from support import mixed_table


@cache
def ledger(classes, outer):
    table = (
        planted_outcome(SURVIVAL, rows=60) if classes is None else mixed_table(1, rows=60, classes=classes)
    )
    return solve(define_problem(table, Settings(learner="linear", evaluations=100, outer=outer)))


@pytest.mark.parametrize("analysis", ANALYSES)
@pytest.mark.parametrize("classes", [0, 3, None])
@pytest.mark.parametrize("outer", [0, 3])
def test_an_analysis_gives_the_same_value_again_and_after_a_trip_through_json(analysis, classes, outer):
    run = finished(ledger(classes, outer))
    stored = msgspec.json.encode(analysis(run))
    assert msgspec.json.decode(stored, type=get_type_hints(analysis)["return"]) == analysis(run)


@pytest.mark.parametrize("analysis", ANALYSES)
def test_an_analysis_is_in_the_result_once_the_run_is_complete(analysis):
    complete = ledger(None if analysis(finished(ledger(3, 3))) is None else 3, 3)
    assert getattr(result_of(complete), analysis.__name__) == analysis(finished(complete)) is not None
    assert getattr(result_of(Ledger(complete.problem)), analysis.__name__) is None
