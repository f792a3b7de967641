"""From the filters' rankings, and the race, to the brief of a search."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from msgspec.structs import replace

from ..filters import RELATED
from ..learners import learner_named
from ..problem import Problem
from ..records import Brief, Ranking, Trial
from ..searches import search_class
from ..searches.evidence import CERTAIN
from . import budget

Gene = tuple[int, ...]
_LONGEST_ORDER = 150
ELIMINATION = "elimination"  # The name of a path's order, beside those of the filters.


def brief_for(
    problem: Problem,
    search: int,
    learner: str,
    rankings: Sequence[Ranking],
    trial: Trial | None = None,
    spent: int = 0,
) -> Brief:
    """`trial` is the learner's own from the race, and `spent` what that race took of a budget that the user set."""
    kind, entry = search_class(problem.settings.search), learner_named(learner)
    path = trial.path if trial and kind.follows_paths else None
    ranked, tested = seeds(problem, rankings), evidence(rankings)
    start = set(trial.features if trial else ())
    orders = gene_orders(
        problem, ranked | ({ELIMINATION: path.steps[-1].features} if path and path.nested else {})
    )
    genes = problem.genes
    if kind.screens and orders and len(genes) > budget.POOL:
        own = [gene for gene in genes if gene[0] in start]
        genes = pooled([own, *orders.values()], budget.POOL, own)
    evaluations = budget.evaluations(problem, entry, len(genes), after_path=path is not None)
    spent = spent if problem.settings.evaluations else 0
    shape = kind.shape(
        replace(problem.settings, learner=learner),
        len(genes),
        max(evaluations - spent, evaluations // 2, 0 if path else 1),
    )
    return Brief(
        search=search,
        learner=learner,
        genes=genes,
        orders=placed(orders, genes),
        start=tuple(g for g, gene in enumerate(genes) if gene[0] in start),
        islands=shape.islands,
        epochs=shape.epochs,
        evaluations=shape.evaluations,
        path=path,
        supported=tested.features if kind.follows_paths else (),
        certain=sum(q <= CERTAIN for q in tested.q_values),
    )


def seeds(problem: Problem, rankings: Sequence[Ranking]) -> dict[str, tuple[int, ...]]:
    asked = problem.settings.filters or ()
    return {
        ranking.filter: ranking.features[: budget.POOL] for ranking in rankings if ranking.filter in asked
    }


def evidence(rankings: Iterable[Ranking]) -> Ranking:
    """That of the filter that tests, or an empty one if it is not in yet."""
    empty = Ranking(search=0, filter=RELATED, features=(), scores=())
    return next((ranking for ranking in rankings if ranking.filter == RELATED), empty)


def gene_orders(problem: Problem, ranked: dict[str, tuple[int, ...]]) -> dict[str, list[Gene]]:
    gene_of = {feature: gene for gene in problem.genes for feature in gene}
    orders = {
        name: list(dict.fromkeys(gene_of[f] for f in order if f in gene_of)) for name, order in ranked.items()
    }
    return {name: order for name, order in orders.items() if order}


def pooled(orders: Sequence[Sequence[Gene]], most: int, certain: Sequence[Gene] = ()) -> tuple[Gene, ...]:
    """The first genes that the orders name in turn, and the `certain` ones however many they are."""
    in_turn = dict.fromkeys(gene for gene in chain(certain, *zip_longest(*orders)) if gene)
    return tuple(sorted(list(in_turn)[: max(most, len(certain))]))


def placed(orders: dict[str, list[Gene]], genes: Sequence[Gene]) -> dict[str, tuple[int, ...]]:
    place = {gene: g for g, gene in enumerate(genes)}
    return {
        name: tuple(place[g] for g in order if g in place)[:_LONGEST_ORDER] for name, order in orders.items()
    }
