"""One plan for a problem, whatever the fold."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skerry.selection.data.settings import Settings
from skerry.selection.plan import plan_for
from skerry.selection.run import packing
from skerry.selection.run.definition import define_problem
from skerry.selection.run.ledger import Ledger
from skerry.selection.run.ranking import ranking
from skerry.selection.searches.space import SearchSpace
from skerry.selection.sizes import ladder
from support import planted


def spaces(problem):
    ledger = Ledger(problem)
    for search, account in enumerate(ledger.accounts):
        for name in problem.filters:
            ledger.record(ranking(problem, search, name))
        yield SearchSpace(problem, ledger.plan, account.brief, None, False)


@pytest.mark.parametrize("rows", [100, 1_050, 1_400, 2_100])
def test_every_search_of_a_run_has_the_same_folds_islands_and_budget(rows):
    found = spaces(define_problem(planted(rows, 5), Settings(outer=3, filters=())))
    assert (
        len({(len(s.splits), s.genes, s.brief.islands, s.brief.epochs, s.brief.evaluations) for s in found})
        == 1
    )


def test_learners_are_scored_on_the_same_rows_even_where_one_learns_from_fewer():
    space = next(spaces(define_problem(planted(9_000, 3), Settings(outer=0, filters=()))))
    scorers = [space.memo(learner).scorer for learner in space.plan.learners]
    assert {scorer.outputs(np.ones(3, bool)).shape for scorer in scorers} == {(2, 3_000)}
    assert len({id(scorer.judge) for scorer in scorers}) == 1


@given(st.integers(1, 10**6))
def test_sizes_run_to_ten_and_then_grow_in_a_few_steps(features):
    *counts, last = ladder(features, features)
    assert counts[:11] == list(range(min(features, 11)))
    assert (np.diff([*counts, last]) > 0).all()
    assert len(counts) <= 22
    assert features - 1 < last < features


def test_costs_are_a_measure_like_any_other():
    costs = {f"x{n}": 50.0 for n in range(12)}
    plain, priced = (plan_for(define_problem(planted(), Settings(costs=c))) for c in (None, costs))
    assert priced.bounds == pytest.approx(50 * plain.bounds)


@pytest.mark.parametrize(("rows", "folds"), [(150, 10), (1_000, 10), (4_000, 5), (50_000, 3)])
def test_a_long_table_needs_fewer_outer_folds(rows, folds):
    assert define_problem(planted(rows, 2, informative=1), Settings()).settings.outer == folds


def test_a_large_budget_gets_more_epochs_not_longer_ones():
    plan = plan_for(define_problem(planted(), Settings(learner="nb", evaluations=10**7)))
    assert sum(plan.proposals) == pytest.approx(10**7, abs=3)
    assert plan.proposals[0] / plan.epochs < 3_000


def test_a_short_time_limit_takes_fewer_folds_and_then_fewer_rows_on_every_agent_alike():
    table = planted(3_000, 40)
    ample, short, tight = (define_problem(table, Settings(time_limit=limit)) for limit in (600, 5, 2))
    assert [len(problem.outer) for problem in (ample, short, tight)] == [6, 3, 3]
    assert ample.rows is None
    assert len(tight.rows) < 1_500
    assert all(np.array_equal(np.sort(np.concatenate(split)), tight.rows) for split in tight.outer)
    assert np.array_equal(packing.unpack(packing.pack(tight)).rows, tight.rows)
