"""What every search provides, and the bookkeeping of an epoch that they share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from msgspec.structs import replace

from ..arrays import Masks
from ..data.settings import Settings
from ..learners import AUTO, Learner
from ..plan import Plan, plan_for
from ..problem import Problem
from ..records import FAILED, LAG, Island, Member
from .scored import SCORE, SIZE, Scored, pack, unpack
from .space import SearchSpace, Tally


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
    order: tuple[int, ...]
    immigrants: Masks
    rng: np.random.Generator
    tally: Tally


@dataclass(frozen=True)
class Evolved:
    population: Scored
    archive: Scored
    emigrants: Masks  # One subset, or a few.
    done: bool = False
    order: tuple[int, ...] = ()  # This and the next are as in an Island, but for this epoch alone.
    arrivals: tuple[int, int] = (0, 0)
    seeded: bool = False  # Whether the archive still holds nothing that was bred.
    guess: float | None = None  # This and the next are as in an Island, if this epoch found them out.
    all_genes: float | None = None


class Search(ABC):
    """Made once per worker and search, and then shared by threads: its methods change nothing in it."""

    learner: ClassVar[str] = AUTO
    chooses: ClassVar[bool] = True  # Whether it picks a point of its front itself. If not, unseen rows do.

    def __init__(self, space: SearchSpace):
        self.space = space

    @classmethod
    def default_filters(cls, learner: Learner) -> tuple[str, ...]:
        return ()

    @classmethod
    def plan(cls, problem: Problem) -> Plan:
        return plan_for(problem, ring=not cls.chooses)

    @staticmethod
    def extremes(settings: Settings) -> bool | None:
        """How it takes cells, as `Folded` does. A paper's search takes them as they are."""
        return None

    @staticmethod
    @abstractmethod
    def shape(settings: Settings, genes: int, plan: Plan) -> Shape: ...

    @abstractmethod
    def evolve(self, epoch: Epoch) -> Evolved: ...

    @abstractmethod
    def conclude(self, islands: tuple[Island, ...], tally: Tally) -> tuple[list[Member], int]:
        """From the islands after any epoch: the front, smallest first, and the member that it would pick."""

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
                order=island.order,
                immigrants=unpack(immigrant if immigrant and space.settings.migration else b"", space.genes),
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
            seeds=tuple(map(tuple, evolved.archive.scores[:, [SIZE, SCORE]].tolist()))
            if evolved.seeded
            else island.seeds,
            guess=evolved.guess if island.guess is None else island.guess,
            all_genes=evolved.all_genes if island.all_genes is None else island.all_genes,
            order=evolved.order,
            emigrants=(*island.emigrants, pack(evolved.emigrants))[-LAG:],
            arrivals=(island.arrivals[0] + evolved.arrivals[0], island.arrivals[1] + evolved.arrivals[1]),
            trace=trace,
            evaluations=island.evaluations + tally.evaluations,
            failures=island.failures + tally.failures,
            done=evolved.done,
        )


def diversity(masks: Masks) -> float:
    """The chance that a gene of one member is missing from another: 0 for clones, near 1 for strangers."""
    counts = masks.sum(axis=0)
    return round(1 - int((counts**2).sum()) / int(counts.sum() * len(masks)), 4) if counts.any() else 0.0
