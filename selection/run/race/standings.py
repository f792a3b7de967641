"""Who races in a search, who is dropped, and who wins. It all happens on the search's own rows.

A *heat* gives each learner a quick look at a sample. Those that are not clearly behind go to the *final*, where a
learner that weighs features eliminates them. A user's estimator then decides among the finalists' subsets.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec.structs import replace

from ...filters import RELATED
from ...learners import AUTO, Learner, contenders, learner_named
from ...problem import Problem
from ...records import Brief, Race, Ranking, Trial
from ...searches import search_class
from .. import budget
from ..planning import brief_for, evidence, gene_orders, placed, pooled, seeds
from .shortlist import shortlist

# A favoured learner is dropped if its heat is behind the best by more than this share, and any other by any.
_BEHIND = 0.25
_FEWEST_GENES_TO_SHORTLIST = 5
_FEWEST_ROWS_UNSCREENED, _SPARSE_ROWS = 2_000, 20_000


def entrants(problem: Problem) -> tuple[Learner, ...]:
    learner = problem.learner
    if learner.name == AUTO or shortlists(problem):
        return contenders(problem.table)
    return (learner,) if learner.weighs and search_class(problem.settings.search).follows_paths else ()


def shortlists(problem: Problem) -> bool:
    """Whether built-in learners do the searching for a user's estimator. Given a budget, it searches itself."""
    return bool(
        problem.learner.imports
        and search_class(problem.settings.search).follows_paths
        and not problem.settings.evaluations
        and len(problem.genes) >= _FEWEST_GENES_TO_SHORTLIST
    )


class Standings:
    """The race of one search, from the trials that are in."""

    def __init__(
        self,
        problem: Problem,
        search: int,
        rankings: Sequence[Ranking],
        heats: Mapping[str, Trial],
        finals: Mapping[str, Trial],
    ):
        self._problem, self._search, self._rankings = problem, search, rankings
        self._heats, self._finals = heats, finals
        self._field, self._rows = entrants(problem), len(problem.training_rows(search))

    def due(self) -> list[Race]:
        """The rest of the first round that is not complete."""
        if not self._field:
            return []
        if waiting := [learner for learner in self._field if learner.name not in self._heats]:
            rows = min(budget.HEAT_ROWS, *map(self._most_rows, self._field))
            return [
                Race(brief=replace(self._opening, learner=learner.name, rows=rows), heat=True)
                for learner in waiting
            ]
        if waiting := [learner for learner in self._finalists if learner.name not in self._finals]:
            return list(map(self._final, waiting))
        own = self._problem.learner.name
        if shortlists(self._problem) and own not in self._finals:
            steps = shortlist(
                self._problem,
                [self._finals[learner.name] for learner in self._finalists],
                evidence(self._rankings).features,
            )
            return [Race(brief=replace(self._opening, learner=own, genes=(), orders={}), shortlist=steps)]
        return []

    def brief(self) -> Brief:
        """That of the search which follows, once nothing is due."""
        problem, own = self._problem, self._problem.learner.name
        if not self._field or shortlists(problem):
            return brief_for(problem, self._search, own, self._rankings, self._finals.get(own))
        finals = [self._finals[learner.name] for learner in self._finalists]
        winner = min(finals, key=lambda trial: trial.score)
        if problem.priced:
            level = [winner, *(trial for trial in finals if trial.reach <= winner.score)]
            winner = min(level, key=lambda trial: problem.cost_of(trial.features))
        spent = sum(trial.evaluations for trial in (*self._heats.values(), *finals))
        brief = brief_for(problem, self._search, winner.learner, self._rankings, winner, spent)
        # A heat on all the search's rows says as much about all features as a final does.
        rivals = (
            finals
            if self._rows > budget.HEAT_ROWS
            else [self._heats[learner.name] for learner in self._field]
        )
        baseline = min(rivals, key=lambda trial: trial.everything).learner
        return replace(
            brief, rows=self._most_rows(learner_named(winner.learner)) if brief.path else 0, baseline=baseline
        )

    @cached_property
    def _finalists(self) -> list[Learner]:
        best = min(trial.score for trial in self._heats.values())
        return [
            learner
            for learner in self._field
            if (self._rows > budget.HEAT_ROWS and learner.gains_from_rows)
            or self._heats[learner.name].score
            <= best
            + abs(best)
            * _BEHIND
            * (self._rows <= learner.favoured_rows or (self._problem.priced and learner.weighs))
        ]

    @cached_property
    def _opening(self) -> Brief:
        """The race sees every gene, unless the table is then too large to hold a fair number of its rows."""
        problem, table = self._problem, self._problem.table
        orders = gene_orders(problem, seeds(problem, self._rankings))
        # A sample would miss the few rows in which a sparse table's features show.
        fewest = (
            _SPARSE_ROWS if table.sparse and table.features > 3 * budget.POOL else _FEWEST_ROWS_UNSCREENED
        )
        cramped = self._field[0].search_rows(table, table.features) < min(fewest, self._rows)
        tested = gene_orders(problem, {RELATED: evidence(self._rankings).features}) if cramped else {}
        genes = pooled([*orders.values(), *tested.values()], 3 * budget.POOL) if cramped else ()
        places = placed(orders, genes or problem.genes)
        return Brief(
            search=self._search,
            learner=AUTO,
            genes=genes,
            orders=places,
            islands=1,
            epochs=1,
            evaluations=0,
            supported=evidence(self._rankings).features if cramped else (),
        )

    def _final(self, learner: Learner) -> Race:
        """It is told the best of the filters' heads, if that beat all features in the heat."""
        genes, head = self._opening.genes or self._problem.genes, set(self._heats[learner.name].features)
        start = tuple(g for g, gene in enumerate(genes) if gene[0] in head)
        start = start if len(start) < len(genes) else ()
        return Race(
            brief=replace(self._opening, learner=learner.name, rows=self._most_rows(learner), start=start)
        )

    def _most_rows(self, learner: Learner) -> int:
        genes = self._opening.genes or self._problem.genes
        return learner.search_rows(self._problem.table, sum(map(len, genes)) + len(self._problem.forced))
