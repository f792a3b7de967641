"""Forward selection, plain (FSS) and multi-objective (MOFSS): what Pappa and others compare their GA with."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np

from ...arrays import Masks
from ...data.settings import Settings
from ...plan import Plan
from ...records import FAILED
from ..base import Epoch, Evolved, Shape
from ..scored import SCORE, SIZE, Scored
from .published import TreeSearch, plain_score, undominated

_BATCH = 512
# MOFSS keeps this many subsets of one error and size, and fewer on a table so wide that they pass _TIED_BITS.
_MOST_TIED, _TIED_BITS = 256, 2**16


class Forward(TreeSearch):
    """One island, whose population is the subsets still to be extended. An epoch adds one gene to them."""

    @staticmethod
    def shape(settings: Settings, genes: int, plan: Plan) -> Shape:
        evaluations = settings.evaluations or sum(plan.proposals)
        if settings.evaluations is None:
            return Shape(1, genes, evaluations)
        return Shape(1, max(1, min(genes, evaluations // genes)), evaluations)

    def evolve(self, epoch: Epoch) -> Evolved:
        space, waiting = self.space, epoch.population
        nothing = np.zeros((1, space.genes), bool)
        # A budget is spread evenly over the epochs. Without one, the search runs until it stops by itself.
        allowance = space.brief.evaluations // space.brief.epochs if space.settings.evaluations else None
        turns = len(waiting) if allowance is None else max(1, allowance // space.genes)
        archive, parents = epoch.archive, waiting.masks[:turns]
        if not epoch.number:
            archive, parents = plain_score(self.memo, nothing, epoch.tally).front(), nothing
        spent = {mask.tobytes() for mask in archive.masks} - {
            mask.tobytes() for mask in waiting.masks[turns:]
        }
        tried = (plain_score(self.memo, m, epoch.tally) for m in _extensions(parents, allowance, epoch.rng))
        archive = self.admit(archive, tried)
        waiting = archive[np.array([mask.tobytes() not in spent for mask in archive.masks], bool)]
        waiting = waiting[np.argsort(waiting.scores[:, SCORE], kind="stable")]
        return Evolved(waiting, archive, nothing[0], done=not len(waiting))

    @abstractmethod
    def admit(self, archive: Scored, batches: Iterator[Scored]) -> Scored:
        """The archive after an epoch's extensions. Whatever enters it is extended in its turn."""


class Fss(Forward):
    def admit(self, archive: Scored, batches: Iterator[Scored]) -> Scored:
        """The extension with the least error, then the least size, enters if it lowers the error."""
        leaders = sum((batch.front() for batch in batches), archive[:0]).front()
        better = leaders.scores[:, SCORE] < archive.scores[:, SCORE].min(initial=FAILED)
        return (archive + leaders[better][-1:]).front()


class Mofss(Forward):
    def admit(self, archive: Scored, batches: Iterator[Scored]) -> Scored:
        """Every undominated extension enters, unless it only ties a member that it contains."""
        most = max(1, min(_MOST_TIED, _TIED_BITS // self.space.genes))
        for batch in batches:
            alive = undominated(np.concatenate([archive.scores, batch.scores]))
            archive, batch = archive[alive[: len(archive)]], batch[alive[len(archive) :]]
            for place in range(len(batch)):
                tied = (archive.scores[:, [SCORE, SIZE]] == batch.scores[place, [SCORE, SIZE]]).all(axis=1)
                if tied.sum() < most and (archive.masks[tied] & ~batch.masks[place]).any(axis=1).all():
                    archive += batch[place : place + 1]
        return archive[np.argsort(archive.scores[:, SIZE], kind="stable")]


def _extensions(parents: Masks, most: int | None, rng: np.random.Generator) -> Iterator[Masks]:
    """Each parent with each gene that it lacks, or with `most` of them by lot."""
    for parent in parents:
        lacking = np.flatnonzero(~parent)
        if most is not None and most < len(lacking):
            lacking = np.sort(rng.choice(lacking, most, replace=False))
        for start in range(0, len(lacking), _BATCH):
            yield parent | (lacking[start : start + _BATCH, None] == np.arange(len(parent)))
