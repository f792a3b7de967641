"""From the filters' rankings to the brief of a search."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from msgspec.structs import replace

from ..learners import learner_named
from ..problem import Problem
from ..records import Brief, Ranking, Trial
from ..searches import search_class
from . import budget

_LONGEST_ORDER = 150


def brief_for(
    problem: Problem, search: int, learner: str, rankings: Sequence[Ranking], spent: int = 0
) -> Brief:
    kind = search_class(problem.settings.search)
    gene_of = {feature: gene for gene in problem.genes for feature in gene}
    orders = {r.filter: list(dict.fromkeys(gene_of[f] for f in r.features if f in gene_of)) for r in rankings}
    orders = {name: order for name, order in orders.items() if order}
    genes = problem.genes
    if kind.screens and orders and len(genes) > budget.POOL:
        in_turn = dict.fromkeys(gene for gene in chain.from_iterable(zip_longest(*orders.values())) if gene)
        genes = tuple(sorted(list(in_turn)[: budget.POOL]))
    place = {gene: g for g, gene in enumerate(genes)}
    evaluations = budget.evaluations(problem, learner_named(learner), len(genes))
    shape = kind.shape(problem.settings, len(genes), max(evaluations - spent, evaluations // 2, 1))
    return Brief(
        search=search,
        learner=learner,
        genes=genes,
        orders={
            name: tuple(place[g] for g in order if g in place)[:_LONGEST_ORDER]
            for name, order in orders.items()
        },
        islands=shape.islands,
        epochs=shape.epochs,
        evaluations=shape.evaluations,
    )


def race_brief(brief: Brief) -> Brief:
    """A short search by one population."""
    evaluations = min(learner_named(brief.learner).race, max(1, brief.evaluations // 8))
    return replace(brief, islands=1, epochs=1, evaluations=evaluations)


def after_race(problem: Problem, winner: Trial, rankings: Sequence[Ranking], races: Sequence[Brief]) -> Brief:
    """The winner starts from its entry, with what the race has left of the budget."""
    brief = brief_for(
        problem, winner.search, winner.learner, rankings, sum(race.evaluations for race in races)
    )
    chosen = set(winner.features)
    return replace(brief, start=tuple(g for g, gene in enumerate(brief.genes) if gene[0] in chosen))
