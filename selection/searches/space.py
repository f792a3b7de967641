"""One search's view of a problem: its rows, its genes and its scorers. It has no way to reach a test row."""

import threading
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints, Masks, Split
from ..data.cells import tamed
from ..data.folds import folds, sample
from ..data.table import Table
from ..learners import Learner
from ..learners.base import Scorer, ScorerFactory
from ..learners.scorer import Folded, ModelScorer
from ..metrics import default_metric, metric_for
from ..plan import FEWEST_FOLDS, Plan
from ..problem import Problem
from ..randomness import stream
from ..records import FAILED, Brief
from .scored import SCORE, SIZE, Scored

_MOST_REMEMBERED = 300_000


@dataclass
class Tally:
    evaluations: int = 0
    failures: int = 0


class SearchSpace:
    def __init__(
        self,
        problem: Problem,
        plan: Plan,
        brief: Brief,
        estimator: ScorerFactory | None,
        extremes: bool | None,
    ):
        """`estimator` scores for a learner that has no model, and `extremes` is as `Folded` takes it."""
        self.problem, self.plan, self.brief, self.settings = problem, plan, brief, problem.settings
        self.genes, self.forced = len(brief.genes), len(problem.forced)
        self.widths = np.array([len(gene) for gene in brief.genes])  # Features per gene.
        gene_of = {column: g for g, gene in enumerate(brief.genes) for column in gene}
        self.columns = np.array(sorted([*gene_of, *problem.forced]))
        self._gene_of = np.array([gene_of.get(column, self.genes) for column in self.columns.tolist()])
        self._plain = np.array_equal(self._gene_of, np.arange(self.genes))
        self.prices = self.by_gene(plan.measure.prices[self.columns])
        self.limited = not plan.past_cap and not problem.allows(self.columns.tolist())
        self.rows = sample(problem.table, problem.training_rows(brief.search), plan.rows, self.stream("rows"))
        self.extremes, self._estimator = extremes, estimator
        self.table = tamed(problem.table, self.rows) if extremes is False else problem.table
        self._memos: dict[str, Memo] = {}
        self._lock = threading.Lock()

    def stream(self, purpose: str, *place: int) -> np.random.Generator:
        return stream(self.settings.seed, purpose, self.brief.search, *place)

    def folds(self, count: int, purpose: str) -> list[Split]:
        """Folds of the search's rows, or the user's own inner splits if there are any."""
        given = self.problem.inner_splits(self.brief.search, self.rows)
        return given or folds(self.problem.table, self.rows, count, self.stream(purpose))

    @cached_property
    def splits(self) -> list[Split]:
        """Those on which all learners are compared."""
        splits = self.folds(self.plan.folds, "inner")
        return splits if self.problem.inner else splits[: self.plan.tested_folds]

    @cached_property
    def folded(self) -> Folded:
        return self._folded(self.splits)

    def memo(self, learner: Learner) -> "Memo":
        """The learner's one scorer on `splits`."""
        with self._lock:
            if learner.name not in self._memos:
                self._memos[learner.name] = self.memo_on(self.splits, learner)
            return self._memos[learner.name]

    def memo_on(self, splits: Sequence[Split], learner: Learner | None = None) -> "Memo":
        """A new scorer of this search's subsets on some splits of its rows, by default with the run's learner."""
        learner = learner or self.problem.learner
        if learner.model:
            folded = self.folded if splits is self.splits else self._folded(splits)
            return Memo(self, ModelScorer(learner, folded, learner.rows))
        assert self._estimator is not None
        if (
            splits is self.splits
            and len(self.plan.distinct) > 1
            and not (self.problem.inner or self.settings.inner)
        ):
            splits = self.folds(
                FEWEST_FOLDS, "inner"
            )  # It is only compared with itself, and its fits are dear.
        return Memo(self, self._estimator(self.table, self.columns, splits, self.problem.metric))

    def feature_masks(self, masks: Masks) -> Masks:
        """From subsets x genes to subsets x `columns`."""
        if self._plain:
            return masks
        return np.ascontiguousarray(np.hstack([masks, np.ones((len(masks), 1), bool)])[:, self._gene_of])

    def features(self, mask: Masks) -> tuple[int, ...]:
        return tuple(self.columns[self.feature_masks(mask[None])[0]].tolist())

    def sizes(self, masks: Masks, own: Floats) -> Floats:
        """By the plan's measure, given the sizes that a scorer reported."""
        if self.plan.measure.of_model:
            return own
        return (self.feature_masks(masks) * self.plan.measure.prices[self.columns]).sum(axis=1)

    def part(self, features: Sequence[int]) -> Table:
        return self.table.take(self.rows, np.array(features))

    def mask(self, features: Sequence[int]) -> Masks:
        """The genes of some features, of which any that the search lacks are left out."""
        mask = np.zeros(self.genes + 1, bool)
        mask[self._gene_of[np.isin(self.columns, features)]] = True
        return mask[:-1]

    def mask_of(self, genes: Sequence[int] | Ints) -> Masks:
        mask = np.zeros(self.genes, bool)
        mask[np.asarray(genes, np.int64)] = True
        return mask

    def by_gene(self, values: Floats) -> np.ndarray:
        """From a value for each of `columns` to the sum for each gene."""
        return np.bincount(self._gene_of, values, self.genes + 1)[:-1]

    def head_within_caps(self, order: Ints) -> Masks:
        """Those genes, from the first on, for as long as they fit."""

        def past(count: int) -> bool:
            return not self.problem.allows(self.features(self.mask_of(order[:count])))

        return self.mask_of(order[: bisect(range(1, len(order) + 1), False, key=past)])

    def mend(self, masks: Masks, rng: np.random.Generator) -> Masks:
        """In place: give an empty subset a gene, and drop genes at random from one past a cap."""
        if not self.forced:
            empty = np.flatnonzero(~masks.any(axis=1))
            masks[empty, rng.integers(self.genes, size=len(empty))] = True
        for row in np.flatnonzero(~self.within_caps(masks)):
            masks[row] = self.head_within_caps(rng.permutation(np.flatnonzero(masks[row])))
        return masks

    def within_caps(self, masks: Masks) -> Masks:
        if not self.limited:
            return np.ones(len(masks), bool)
        if self.settings.max_cost is None:
            return masks @ self.widths + self.forced <= self.settings.max_features
        return np.array([self.problem.allows(self.features(mask)) for mask in masks], bool)

    def _folded(self, splits: Sequence[Split]) -> Folded:
        # A user's scorer may need their own estimator, so learners that only search on its behalf do without.
        table, metric = self.problem.table, self.problem.metric
        if self.problem.learner.imports and not metric.compiled:
            metric = metric_for(default_metric(table), table)
        return Folded(self.table, self.columns, splits, metric, self.extremes)


class Memo:
    """Scores subsets of genes and remembers them, so that a repeat costs a look-up."""

    def __init__(self, space: SearchSpace, scorer: Scorer):
        self.space, self.scorer = space, scorer
        self._known: dict[bytes, bytes] = {}

    def score(self, masks: Masks, tally: Tally) -> Scored:
        """A subset with no feature, or past a cap, scores FAILED without being tried."""
        if len(self._known) > _MOST_REMEMBERED:
            self._known = {}
        known = self._known
        packed = np.ascontiguousarray(np.packbits(masks, axis=1))
        keys = packed.view(f"V{packed.shape[1]}").ravel().tolist()
        fresh = {key: row for row, key in enumerate(keys) if key not in known}
        if fresh:
            scores = self._try(masks[list(fresh.values())], tally)
            known.update(zip(fresh, scores.view("V24").ravel().tolist(), strict=True))
        return Scored(masks, np.frombuffer(bytearray().join(map(known.__getitem__, keys))).reshape(-1, 3))

    def _try(self, masks: Masks, tally: Tally) -> Floats:
        features = self.space.feature_masks(masks)
        allowed = features.any(axis=1) & self.space.within_caps(masks)
        scores = np.full((len(masks), 3), FAILED)
        if allowed.any():
            tried = self.scorer.score(features[allowed])
            tried[:, SIZE] = self.space.sizes(masks[allowed], tried[:, SIZE])
            scores[allowed] = tried
            tally.evaluations += len(tried)
            tally.failures += int(np.count_nonzero(tried[:, SCORE] >= FAILED))
        return scores
