"""Whether a finding from the wire fits the run. Whether it is true, only doing the work again could tell."""

from collections.abc import Iterable, Sequence

from ..selection.records import (
    LAG,
    MOST_MIGRANTS,
    Appraisal,
    Brief,
    Checkpoint,
    Finding,
    Island,
    Outcome,
    Ranking,
)
from ..selection.run.ledger import Ledger


def misfit(ledger: Ledger, finding: Finding) -> str | None:
    """What is wrong with it, if anything."""
    problem = ledger.problem
    if not 0 <= finding.search < problem.searches:
        return "there is no such search"
    brief = ledger.accounts[finding.search].brief

    def are_features(features: Sequence[int]) -> bool:
        return len(set(features)) == len(features) and _within(features, problem.table.features)

    match finding:
        case Ranking():
            fits = are_features(finding.features) and len(finding.scores) == len(finding.features)
            fits = fits and len(finding.q_values) in (0, len(finding.features))
            if not all(len(members) > 1 and are_features(members) for members in finding.sets):
                return "each of its sets must have two or more distinct features of the table"
            return (
                None if fits else "its ranking must have distinct features of the table, and a score for each"
            )
        case _ if brief is None:
            return "that search has not begun"
        case Checkpoint():
            if not finding.islands or not 0 < finding.epoch <= brief.epochs:
                return "its islands are at no epoch of the search"
            return islands_misfit(brief, finding.islands, range(brief.islands), finding.epoch)
        case Outcome():
            if finding.learner != brief.learner:
                return "its outcome is of another learner"
            learners = {learner.name for learner in ledger.plan.learners}
            fits = are_features(finding.failing) and _within([finding.choice], len(finding.front))
            for member in finding.front:
                fits = fits and are_features(member.features) and bool(member.blend)
                fits = fits and all(part.learner in learners for part in member.blend)
            fits = fits and problem.allows(finding.front[finding.choice].features)
            return None if fits else "its front is not valid"
        case Appraisal():
            named = (f for change in finding.changes for f in (change.feature, change.substitute or 0))
            return (
                None if _within(named, problem.table.features) else "it changed features that the table lacks"
            )


def islands_misfit(brief: Brief, islands: Sequence[Island], indices: Iterable[int], epoch: int) -> str | None:
    if [(island.index, island.epoch) for island in islands] != [(index, epoch) for index in indices]:
        return "its islands are not those that were dealt, at the agreed epoch"
    width = subset_bytes(brief)
    for island in islands:
        if (
            len(island.population) * 24 != len(island.scores) * width
            or len(island.population) % width
            or len(island.emigrants) != min(epoch, LAG)
            or any(len(point.subset) != width for point in island.archive)
            or not all(are_migrants(subsets, brief) for subsets in island.emigrants)
            or (island.order and sorted(island.order) != list(range(len(brief.genes))))
        ):
            return "its subsets do not have the search's shape"
    return None


def are_migrants(subsets: bytes, brief: Brief) -> bool:
    return len(subsets) in range(0, MOST_MIGRANTS * subset_bytes(brief) + 1, subset_bytes(brief))


def subset_bytes(brief: Brief) -> int:
    return -(-len(brief.genes) // 8)


def _within(numbers: Iterable[int], count: int) -> bool:
    return all(0 <= number < count for number in numbers)
