"""From the filters' rankings to the brief of a search."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from ..filters import RELATED
from ..filters.base import FDR
from ..plan import Plan
from ..problem import Problem
from ..records import Brief, Ranking
from ..searches import search_class

Gene = tuple[int, ...]
_MOST_FURTHER = 2_000


def brief_for(problem: Problem, plan: Plan, search: int, rankings: Sequence[Ranking]) -> Brief:
    """Of more genes than the plan allows, it keeps the sets and then those that the filters name in turn."""
    kind, genes = search_class(problem.settings.search), problem.genes
    gene_of = {feature: gene for gene in genes for feature in gene}

    def genes_of(features: Sequence[int]) -> list[Gene]:
        return list(dict.fromkeys(gene_of[feature] for feature in features if feature in gene_of))

    asked = [ranking for ranking in rankings if ranking.filter in (problem.settings.filters or ())]
    sets = [found for ranking in asked for features in ranking.sets if (found := genes_of(features))]
    orders = {ranking.filter: genes_of(ranking.features) for ranking in asked}
    if len(genes) > plan.genes:
        tested = (genes_of(ranking.features) for ranking in rankings if ranking.filter == RELATED)
        named = dict.fromkeys(chain(*sets, *zip_longest(*orders.values(), *tested), genes))
        genes = tuple(sorted([gene for gene in named if gene][: plan.genes]))
    place = {gene: g for g, gene in enumerate(genes)}
    placed = {name: tuple(place[gene] for gene in order if gene in place) for name, order in orders.items()}
    related = [f for r in rankings for f, q in zip(r.features, r.q_values, strict=False) if q <= FDR]
    shape = kind.shape(problem.settings, len(genes), plan)
    return Brief(
        search=search,
        learner=problem.learner.name,
        genes=genes,
        orders={name: order for name, order in placed.items() if order},
        sets=tuple(tuple(place[gene] for gene in found) for found in sets),
        related=tuple(sorted(place[gene] for gene in genes_of(related) if gene in place)),
        further=tuple(gene for gene in genes_of(related) if gene not in place)[:_MOST_FURTHER],
        islands=shape.islands,
        learners=tuple(plan.learner_of(island).name for island in range(shape.islands)),
        epochs=shape.epochs,
        evaluations=shape.evaluations,
    )
