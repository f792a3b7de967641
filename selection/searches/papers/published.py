"""What the two papers' searches share: they minimise the metric itself, and judge by dominance."""

import numpy as np

from ...arrays import Floats, Ints, Masks, Split
from ...records import Island, Member, Part
from ..base import Search
from ..scored import LOSS, SCORE, SIZE, Scored, front_of
from ..space import Memo, SearchSpace, Tally

_SEEDED_SHARE = 4  # One founder in this many comes from the filters.


class Published(Search):
    """It picks the point of its front with the least error."""

    def conclude(self, islands: tuple[Island, ...], tally: Tally) -> tuple[list[Member], int]:
        space, blend = self.space, (Part(learner=self.space.brief.learner, weight=1.0),)
        populations = Scored.from_bytes(
            b"".join(i.population for i in islands), b"".join(i.scores for i in islands), space.genes
        )
        archives = Scored.from_points([point for i in islands for point in i.archive], space.genes)
        front = self.front(populations, archives, tally)
        members = [
            Member(features=space.features(mask), score=score, loss=loss, size=size, bound=size, blend=blend)
            for mask, (score, loss, size) in zip(front.masks, front.scores.tolist(), strict=True)
        ]
        return members, int(front.scores[:, SCORE].argmin()) if members else 0

    def front(self, populations: Scored, archives: Scored, tally: Tally) -> Scored:
        """Smallest first, from what all islands hold."""
        return archives.front()


class TreeSearch(Published):
    """A search that judges subsets by C4.5, on one validation split."""

    learner = "c45"

    def __init__(self, space: SearchSpace):
        super().__init__(space)
        self.memo = space.memo_on(validation_splits(space))


def plain_score(memo: Memo, masks: Masks, tally: Tally) -> Scored:
    """The papers have no smoothed search score: it is the error, or whatever the run's metric is."""
    return Scored(masks, memo.score(masks, tally).scores[:, [LOSS, LOSS, SIZE]].copy(order="C"))


def validation_splits(space: SearchSpace) -> list[Split]:
    """Two thirds of the rows to build on and one third to validate on, unless inner folds were asked for."""
    return space.splits if space.settings.inner else space.folds(3, "validation")[:1]


def founders(space: SearchSpace, count: int, rng: np.random.Generator) -> Masks:
    """Each gene is on with even odds, except in those that are the head of a filter's ranking."""
    masks, orders = rng.random((count, space.genes)) < 0.5, list(space.brief.orders.values())
    for row in range(-(-count // _SEEDED_SHARE) if orders else 0):
        order = orders[row % len(orders)]
        masks[row] = False
        masks[row, list(order[: rng.integers(len(order)) + 1])] = True
    return masks


def dominance(ours: Floats, theirs: Floats) -> Masks:
    """Whether each of our scores dominates each of theirs: no worse in error or size, and better in one."""
    a, b = ours[:, None, [SCORE, SIZE]], theirs[None, :, [SCORE, SIZE]]
    return np.all(a <= b, axis=2) & np.any(a < b, axis=2)


def undominated(scores: Floats) -> Masks:
    """Unlike a front, this keeps every member of a tie. It keeps no subset on which the learner failed."""
    front = scores[front_of(scores, np.zeros(len(scores), np.int64))]
    same = scores[:, None, [SCORE, SIZE]] == front[None, :, [SCORE, SIZE]]
    return same.all(axis=2).any(axis=1)


def first_of_each(rows: Masks | Floats) -> Ints:
    """Where each distinct row first appears, ascending."""
    places: dict[bytes, int] = {}
    for place, row in enumerate(rows):
        places.setdefault(row.tobytes(), place)
    return np.fromiter(places.values(), np.int64)
