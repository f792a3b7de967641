"""The rule for the size, and who has a say in it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from skerry.selection.choice.curve import chosen
from skerry.selection.choice.rule import smallest_sound
from skerry.selection.data.settings import Settings
from skerry.selection.plan import plan_for
from skerry.selection.records import Member, Outcome
from skerry.selection.run.definition import define_problem
from support import planted

seeds = st.integers(0, 10_000)


def test_the_worked_example_of_the_method_page():
    scores = np.array(
        [
            [0.20, 0.24, 0.18, 0.22],
            [0.11, 0.15, 0.08, 0.12],
            [0.12, 0.13, 0.09, 0.11],
            [0.12, 0.14, 0.10, 0.12],
        ]
    )
    assert smallest_sound(scores, guess=0.25, tolerance=0.002) == 1


@given(seed=seeds, sizes=st.integers(1, 12), tolerance=st.floats(0, 1))
def test_the_choice_is_the_first_within_a_standard_error_and_the_tolerance(seed, sizes, tolerance):
    scores = np.random.default_rng(seed).random((sizes, 30)) / 4 + 1 / np.arange(2, sizes + 2)[:, None]
    best = scores[scores.mean(axis=1).argmin()]
    bars = (scores - best).std(axis=1, ddof=1) / np.sqrt(30) + tolerance * (1 - best.mean())
    assert smallest_sound(scores, 1.0, tolerance) == np.flatnonzero((scores - best).mean(axis=1) <= bars)[0]


@given(seed=seeds, unit=st.sampled_from([2.0**-20, 2.0**30]))
def test_neither_the_unit_nor_the_luck_of_a_batch_nor_repeating_the_rows_matters(seed, unit):
    rng = np.random.default_rng(seed)
    scores, luck = rng.random((8, 400)) + np.linspace(0.1, 0, 8)[:, None], rng.normal(size=400)
    choice = smallest_sound(scores, 2.0, 0.002)
    assert smallest_sound(unit * (scores + luck - luck.mean()), 2 * unit, 0.002) == choice
    assert smallest_sound(np.tile(scores, 3), 2.0, 0.002, repeats=3) == choice


def outcomes_with(curves):
    """The search on all rows, then a fold for each curve of scores by size."""
    front = tuple(Member(features=tuple(range(n)), score=0.0, loss=0.0, size=n, bound=n) for n in (1, 2, 3))
    whole = Outcome(search=0, learner="nb", front=front, choice=0, rows=200, evaluations=0, guess=1.0)
    tested = (
        [replace(m, test_scores=(s,) * 20) for m, s in zip(front, curve, strict=True)] for curve in curves
    )
    return [whole, *(replace(whole, search=n, front=tuple(own)) for n, own in enumerate(tested, 1))]


def test_a_fold_is_tested_at_the_size_that_the_others_choose():
    problem = define_problem(planted(), Settings(learner="nb", outer=3))
    outcomes = outcomes_with([(0.9, 0.9, 0.0), (0.5, 0.2, 0.3), (0.5, 0.2, 0.3)])
    sizes = [chosen(problem, plan_for(problem), outcomes, search).size for search in range(4)]
    assert sizes == [3, 2, 3, 3]


@pytest.mark.parametrize(("settings", "size"), [({}, 3), ({"max_features": 2}, 2), ({"tolerance": 0.5}, 1)])
def test_a_cap_or_a_tolerance_asks_for_fewer(settings, size):
    problem = define_problem(planted(), Settings(learner="nb", outer=2, **settings))
    assert chosen(problem, plan_for(problem), outcomes_with([(0.4, 0.3, 0.2)] * 2), 0).size == size
