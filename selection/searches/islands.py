"""The default search: a genetic algorithm for the front of search score against size."""

import numpy as np

from ..arrays import Floats, Masks
from ..data.settings import Settings
from ..learners import AUTO, learner_named
from ..records import Path
from .base import Epoch, Evolved, Search, Shape
from .choice import recommend, worth
from .operators import DRAWS, breed, survivors
from .refinement import Refinement
from .scored import SCORE, SIZE, Scored
from .space import SearchSpace, Tally

POPULATION = 32
BROOD = 48
FEW = 4  # The population and the brood of a search that follows a path, whose budget is small.
EPOCHS = 12
_ENOUGH_TO_BREED = 400
WIDE = 100  # Among more features than this, ReliefF no longer sees a pair.
MOST_ENUMERATED = 2**20
# Among parents, one more feature must lower the score by this share to be worth having.
PRICE = 0.002


class Islands(Search):
    screens = mends = follows_paths = True

    def __init__(self, space: SearchSpace):
        super().__init__(space)
        path = space.brief.path
        self.memo = space.memo(space.race_splits() if path else space.inner_splits())
        self._refinement = Refinement(path, space) if path else None
        self._steps = self._steps_within(path) if path else None
        self._appeal = self._appeal_of_genes()
        # Importances say little of what is good value, so with costs a budget that allows it goes to breeding.
        self._by_steps = bool(path) and not (space.priced and space.brief.evaluations >= _ENOUGH_TO_BREED)

    @classmethod
    def default_filters(cls, features: int) -> tuple[str, ...]:
        return ("info-gain", "chi2", "relieff", *(("pairs",) if features > WIDE else ()))

    @staticmethod
    def shape(settings: Settings, genes: int, evaluations: int) -> Shape:
        islands = settings.islands or (4 if evaluations >= 200 else 1)
        # Only between epochs can a search be saved or stopped, so a large budget gets more of them.
        longest = learner_named(settings.learner or AUTO).longest_epoch
        epochs = max(1, min(EPOCHS, evaluations // (islands * 12)), evaluations // (islands * longest))
        return Shape(islands, epochs, evaluations)

    def evolve(self, epoch: Epoch) -> Evolved:
        brief, rng = self.space.brief, epoch.rng
        left = min(brief.evaluations, max(1, brief.evaluations // (brief.islands * brief.epochs)))
        population, archive = epoch.population, epoch.archive
        if self._steps is not None and not len(population):
            archive = self._score(self._steps, epoch.tally).front()
            population = self._fittest(archive)
        if 2**self.space.genes <= min(brief.evaluations, MOST_ENUMERATED):
            listed = self._score(self._share_of_all(epoch), epoch.tally)
            left, archive = max(1, left - len(listed)), (archive + listed).front()
        while left > 0:
            if len(population) and self._refinement and self._by_steps:
                children = self._refinement.children(population.masks, min(FEW, left), rng)
            elif len(population):
                draws = rng.random((min(BROOD, left), DRAWS))
                children = breed(population.masks, archive.masks, self._appeal, draws)
            else:
                children = self._founders(min(2 * BROOD, left), epoch.island, rng)
            if epoch.immigrant is not None and population is epoch.population:
                children[0] = epoch.immigrant
            left -= len(children)
            brood = self._score(self.space.mend(children, rng), epoch.tally)
            population, archive = self._fittest(population + brood), (archive + brood).front()
        return Evolved(population, archive, population.masks[rng.integers(len(population), size=2).min()])

    def conclude(self, populations: Scored, archives: Scored, tally: Tally) -> tuple[Scored, int]:
        front = archives.front()
        if self._refinement:
            return front, 0
        return front, recommend(front, self.memo) if len(front) else 0

    def _score(self, masks: Masks, tally: Tally) -> Scored:
        scored = self.memo.score(masks, tally)
        return self._refinement.handicapped(scored) if self._refinement else scored

    def _steps_within(self, path: Path) -> Masks:
        """Those that the search's genes can spell. The race has scored them."""
        space = self.space
        steps = [
            s for s in path.steps if space.allows(s.features) and np.isin(s.features, space.columns).all()
        ]
        masks = np.array([space.mask(step.features) for step in steps]).reshape(-1, space.genes).astype(bool)
        self.memo.remember(
            Scored(masks, np.array([(s.score, s.loss, space.size(s.features)) for s in steps], float))
        )
        return masks

    def _share_of_all(self, epoch: Epoch) -> Masks:
        """When the budget covers every subset, the islands try them all between them, so the front is exact."""
        brief, genes = self.space.brief, self.space.genes
        numbers = np.arange(
            epoch.number * brief.islands + epoch.island, 2**genes, brief.epochs * brief.islands
        )
        return (numbers[:, None] >> np.arange(genes)) % 2 == 1

    def _fittest(self, candidates: Scored) -> Scored:
        score = candidates.scores[:, SCORE]
        if path := self.space.brief.path:
            fitness = worth(score, self._sizes(candidates), path.stake, self.space)
        else:
            size = (
                self._sizes(candidates) if self.space.priced else np.count_nonzero(candidates.masks, axis=1)
            )
            fitness = score + (np.abs(score) + 0.01 * np.abs(score).min() + 1e-12) * PRICE * size
        most = FEW if self._by_steps else POPULATION
        return candidates[survivors(candidates.masks, np.argsort(fitness, kind="stable"), fitness, most)]

    def _sizes(self, candidates: Scored) -> Floats:
        """In features or, with costs, in features of the usual cost."""
        space, sizes = self.space, candidates.scores[:, SIZE]
        return (
            np.minimum(1 + sizes / (np.median(space.costs) or 1), 1e9)
            if space.priced
            else np.minimum(sizes, space.cap)
        )

    def _founders(self, count: int, island: int, rng: np.random.Generator) -> Masks:
        """Half are the heads of filter rankings, of every length; the rest are random, and mostly sparse."""
        genes, orders = self.space.genes, list(self.space.brief.orders.values())
        masks = rng.random((count, genes)) < (genes ** rng.random((count, 1))) / genes * 0.7
        for row in range(0, count if orders else 0, 2):
            order = orders[(row // 2 + island) % len(orders)]
            masks[row] = False
            masks[row, list(order[: round(min(len(order), 100) ** rng.random())])] = True
        if self.space.brief.start and island == 0:
            masks[-1] = self.space.mask_of(self.space.brief.start)
        return masks

    def _appeal_of_genes(self) -> Floats:
        """Half of all additions are blind, and half favour what the filters rank high."""
        favour = np.full(self.space.genes, 1e-9)
        for order in self.space.brief.orders.values():
            favour[list(order)] += 1 / (np.arange(len(order)) + 5)
        return np.cumsum(favour / favour.sum() + 1 / len(favour)) / 2
