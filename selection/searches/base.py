"""What every search provides, and the bookkeeping of an epoch that they share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from ..arrays import Masks
from ..data.settings import Settings
from ..learners import AUTO
from ..records import FAILED, LAG, Island
from .scored import SCORE, Scored, pack, unpack
from .space import Memo, SearchSpace, Tally


@dataclass(frozen=True)
class Shape:
    islands: int
    epochs: int
    evaluations: int


@dataclass(frozen=True)
class Epoch:
    """What an epoch starts from. Population and archive are empty in the first."""

    island: int
    number: int  # From 0.
    population: Scored
    archive: Scored
    immigrant: Masks | None
    rng: np.random.Generator
    tally: Tally


@dataclass(frozen=True)
class Evolved:
    population: Scored
    archive: Scored
    emigrant: Masks
    done: bool = False


class Search(ABC):
    """Made once per worker and search, and then shared by threads: its methods change nothing in it."""

    learner: ClassVar[str] = AUTO
    screens: ClassVar[bool] = False  # Whether, on a wide table, it keeps to the filters' best features.
    mends: ClassVar[bool] = (
        False  # Whether it withstands wild cells and heeds gaps, which a paper's search does not.
    )
    follows_paths: ClassVar[bool] = (
        False  # Whether it starts from the elimination of a learner that weighs features.
    )

    memo: Memo  # Of a search that follows paths: on the splits of its front.

    def __init__(self, space: SearchSpace):
        self.space = space

    @classmethod
    def default_filters(cls, features: int) -> tuple[str, ...]:
        return ()

    @staticmethod
    @abstractmethod
    def shape(settings: Settings, genes: int, evaluations: int) -> Shape:
        """The size of the search. `evaluations` is the user's budget or else the learner's default."""

    @abstractmethod
    def evolve(self, epoch: Epoch) -> Evolved: ...

    @abstractmethod
    def conclude(self, populations: Scored, archives: Scored, tally: Tally) -> tuple[Scored, int]:
        """From what all islands hold after any epoch: the front, smallest first, and its recommended member."""

    def advance(self, island: Island, immigrant: bytes | None, tally: Tally) -> Island:
        """Evolve one epoch. The same arguments always give the same island, apart from its counts."""
        space, epoch = self.space, island.epoch + 1
        if island.done:
            return replace(island, epoch=epoch, emigrants=(*island.emigrants, island.emigrants[-1])[-LAG:])
        evolved = self.evolve(
            Epoch(
                island=island.index,
                number=island.epoch,
                population=Scored.from_bytes(island.population, island.scores, space.genes),
                archive=Scored.from_points(island.archive, space.genes),
                immigrant=unpack(immigrant, space.genes)[0]
                if immigrant and space.settings.migration
                else None,
                rng=space.stream("epoch", island.index, island.epoch),
                tally=tally,
            )
        )
        trace = island.trace
        if evolved.done or epoch == space.brief.epochs or island.epoch % -(-space.brief.epochs // 64) == 0:
            scores = (evolved.archive + evolved.population).scores[:, SCORE]
            trace += ((epoch, float(scores.min(initial=FAILED)), diversity(evolved.population.masks)),)
        return Island(
            index=island.index,
            epoch=epoch,
            population=pack(evolved.population.masks),
            scores=evolved.population.scores.astype("<f8").tobytes(),
            archive=evolved.archive.points(),
            emigrants=(*island.emigrants, pack(evolved.emigrant))[-LAG:],
            trace=trace,
            evaluations=island.evaluations + tally.evaluations,
            failures=island.failures + tally.failures,
            done=evolved.done,
        )


def diversity(masks: Masks) -> float:
    """The chance that a gene of one member is missing from another: 0 for clones, near 1 for strangers."""
    counts = masks.sum(axis=0)
    return round(1 - int((counts**2).sum()) / int(counts.sum() * len(masks)), 4) if counts.any() else 0.0
