"""What the monitor shows of one search.

Every score here is one that an island's learner gave while searching, so that all charts agree. The tuned and
blended scores of a concluded front are left to the report.
"""

from collections.abc import Iterable
from typing import Any

from ...selection.records import FAILED, Island
from ...selection.run.ledger import Account, Ledger
from ...selection.searches import search_class
from ...selection.searches.ring import SEEDING

_Scored = tuple[float, float, int]  # Size, score, and the island that has it.

_RANK = "Filter agents are ranking the features by quick statistics, which give the islands a place to start."
_SEEDS = (
    "Each island is scoring the filters' best features with its own learner.",
    "Each island starts from all features, and drops those that its learner needs least.",
    "Each island is building subsets up, one best feature at a time.",
)
_BREED = "The islands are crossing and mutating their best subsets, and sending migrants round the ring."
_CONCLUDE = "The best subset of each size is getting a tuned model of its own."
_TEST = " That model is then tested on the rows that this search left out."
_WAIT = "This search has ended. The size is chosen when all searches have."
_APPRAISE = (
    "Each outer fold is testing its subset of the size that the other folds chose. That gives the estimate."
)


def search_view(ledger: Ledger, asked: int | None) -> dict[str, Any]:
    """Of the search that was asked for, or else of one that is moving."""
    index = asked if asked is not None and 0 <= asked < len(ledger.accounts) else _moving(ledger)
    account, problem = ledger.accounts[index], ledger.problem
    islands = account.checkpoint.islands if account.checkpoint else ()
    seeded = not search_class(problem.settings.search).chooses
    stages = ["Rank", *["Seed"] * seeded, "Breed", "Fit models", *["Estimate"] * bool(problem.outer)]
    stage, doing = _stage(ledger, index, seeded)
    archived = [(point.size, point.score, island.index) for island in islands for point in island.archive]
    seeds = [(size, score, island.index) for island in islands for size, score in island.seeds]
    return {
        "index": index,
        "stages": stages,
        "stage": stages.index(stage) if stage in stages else len(stages),
        "doing": doing,
        "size": ledger.plan.measure.title,
        "priced": problem.priced,  # If so, the front's sizes are costs.
        "epochs": account.brief.epochs if account.brief else None,
        "seeding": SEEDING if seeded else None,
        "learners": [
            ledger.plan.learner_of(i).name for i in range(account.brief.islands if account.brief else 0)
        ],
        "arrivals": [island.arrivals for island in islands] if seeded else [],
        "traces": [island.trace for island in islands],
        # Of the larger sizes an archive keeps one for several, so it may have dropped a seed that is still a step.
        "front": _front([*archived, *seeds]),
        "seeds": _front(seeds) if islands and islands[0].epoch > SEEDING else [],
        "levels": _levels(ledger, account, islands),
    }


def _stage(ledger: Ledger, index: int, seeded: bool) -> tuple[str, str]:
    account = ledger.accounts[index]
    islands = account.checkpoint.islands if account.checkpoint else ()
    epoch = islands[0].epoch if islands else 0
    if account.outcome:
        return ("", "") if ledger.finished else ("Estimate", _APPRAISE if ledger.searched else _WAIT)
    if account.brief is None:
        return "Rank", _RANK
    if epoch >= account.brief.epochs or (islands and all(island.done for island in islands)):
        return "Fit models", _CONCLUDE + _TEST * bool(index)
    if seeded and epoch < SEEDING:
        return "Seed", _SEEDS[epoch]
    return (
        "Breed",
        _BREED if account.brief.islands > 1 else "The island is trying new subsets, made from its best.",
    )


def _front(points: Iterable[_Scored]) -> list[_Scored]:
    """Those that score better than every smaller one."""
    front: list[_Scored] = []
    for point in sorted(points):
        front += [point] if point[1] < (front[-1][1] if front else FAILED) else []
    return front


def _levels(ledger: Ledger, account: Account, islands: tuple[Island, ...]) -> list[tuple[str, float]]:
    """The scores to compare the front with. That of all features is the best learner's."""
    genes = account.brief.genes if account.brief else ()
    searched = sum(map(len, genes)) + len(ledger.problem.forced)
    whole = (
        f"all {searched:,} screened features" if len(genes) < len(ledger.problem.genes) else "all features"
    )
    named = {
        "guessing": [island.guess for island in islands],
        whole: [island.all_genes for island in islands],
    }
    known = {name: [s for s in scores if s is not None and s < FAILED] for name, scores in named.items()}
    return [(name, min(scores)) for name, scores in known.items() if scores]


def _moving(ledger: Ledger) -> int:
    """The first search under way that has lines to draw, or else the last that ended."""
    accounts = dict(enumerate(ledger.accounts))
    going = [i for i, a in accounts.items() if a.checkpoint and not a.outcome]
    ended = [i for i, a in accounts.items() if a.outcome]
    return 0 if ledger.searched else [*going, *reversed(ended), 0][0]
