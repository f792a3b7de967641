"""Whether a finding from the wire fits the run. Whether it is true, only doing the work again could tell."""

from collections.abc import Iterable, Sequence

from ..selection.records import LAG, Brief, Checkpoint, Finding, Island, Outcome, Ranking, Trial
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
        case Trial():
            steps = [step.features for step in finding.path.steps] if finding.path else [(0,)]
            fits = bool(steps) and all(steps) and all(map(are_features, [finding.features, *steps]))
            return None if fits else "its trial names features that the table lacks"
        case _ if brief is None:
            return "that search has not begun"
        case Checkpoint():
            if not finding.islands or not 0 < finding.epoch <= brief.epochs:
                return "its islands are at no epoch of the search"
            return islands_misfit(brief, finding.islands, range(brief.islands), finding.epoch)
        case Outcome():
            assessed = (finding.selected, finding.all_features, finding.no_features, finding.evidence)
            if finding.learner != brief.learner or (finding.search and not all(assessed)):
                return "its outcome is of another learner, or was not tested on the outer fold"
            fits = all(are_features(member.features) for member in finding.front)
            fits = fits and are_features(finding.failing)
            return (
                None if fits and _within([finding.choice], len(finding.front)) else "its front is not valid"
            )


def islands_misfit(brief: Brief, islands: Sequence[Island], indices: Iterable[int], epoch: int) -> str | None:
    if [(island.index, island.epoch) for island in islands] != [(index, epoch) for index in indices]:
        return "its islands are not those that were dealt, at the agreed epoch"
    width = subset_bytes(brief)
    for island in islands:
        subsets = (*island.emigrants, *(point.subset for point in island.archive))
        if (
            len(island.population) * 24 != len(island.scores) * width
            or len(island.population) % width
            or len(island.emigrants) != min(epoch, LAG)
            or any(len(subset) != width for subset in subsets)
        ):
            return "its subsets do not have the search's shape"
    return None


def subset_bytes(brief: Brief) -> int:
    return -(-len(brief.genes) // 8)


def _within(numbers: Iterable[int], count: int) -> bool:
    return all(0 <= number < count for number in numbers)
