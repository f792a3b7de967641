"""The filters as a search calls them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from skerry.protocols.checks import misfit
from skerry.selection import memory
from skerry.selection.data.settings import Settings
from skerry.selection.filters import FILTERS
from skerry.selection.run.definition import define_problem
from skerry.selection.run.ledger import Ledger
from skerry.selection.run.ranking import LONGEST, ranking
from support import numeric_table


def wide(related=2, rows=90, features=700):
    rng = np.random.default_rng(0)
    values, target = rng.normal(size=(rows, features)), np.arange(rows) % 2
    values[:, :related] += 2 * target[:, None]
    return numeric_table(values, target)


@pytest.mark.parametrize("name", ["info-gain", "relieff", "related"])
def test_a_ranking_is_long_enough_to_screen_by(name):
    found = ranking(define_problem(wide(), Settings()), 0, name)
    assert len(found.features) == LONGEST
    assert set(found.features[:2]) == {0, 1}


def test_every_related_feature_is_ranked_however_many_they_are():
    assert set(ranking(define_problem(wide(600), Settings()), 0, "related").features) >= set(range(600))


def test_sets_are_in_the_ranking_of_pairs_alone_and_are_checked():
    values = np.random.default_rng(0).normal(size=(400, 10))
    problem = define_problem(numeric_table(values, values[:, 3:6].prod(axis=1) > 0), Settings())
    found = ranking(problem, 1, "pairs")
    assert (found.features, found.sets) == ((3, 4, 5), ((3, 4, 5),))
    assert max(found.q_values) < 1e-20 < min(ranking(problem, 1, "related").q_values)
    assert misfit(Ledger(problem), found) is None
    for members in [(3,), (3, 3), (3, 10)]:
        wrong = type(found)(search=1, filter="pairs", features=(), scores=(), sets=(members,))
        assert "sets" in misfit(Ledger(problem), wrong)


def test_a_sparse_table_is_screened_once_for_each_search_and_by_its_own_rows(monkeypatch):
    monkeypatch.setattr(memory, "PASSING_CELLS", 90 * 550)
    table, seen, entry = wide(), [], FILTERS["related"]
    table = replace(table, values=sparse.csc_matrix(table.values * (table.values > 1)))
    problem, related = define_problem(table, Settings()), entry.load()

    def spy(table, rows, *more, **options):
        seen.append(rows.tolist())
        return related(table, rows, *more, **options)

    monkeypatch.setattr(f"{related.__module__}.related", spy)
    for search in (0, 1):
        for name in ("info-gain", "relieff", "related"):
            assert set(ranking(problem, search, name).features[:2]) == {0, 1}
    assert seen == [problem.training_rows(search).tolist() for search in (0, 1)]
