"""One search's view of a problem: its rows, its genes and its scorers. It has no way to reach a test row."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from ..arrays import Floats, Ints, Masks, Split
from ..data.folds import effective_rows, folds, sample
from ..data.table import Table
from ..learners import Learner
from ..learners.base import Probe, Scorer, ScorerFactory
from ..metrics import default_metric, metric_for
from ..problem import Problem
from ..randomness import stream
from ..records import FAILED, Brief
from .scored import SCORE, SIZE, Scored, pack

_MOST_REMEMBERED = 300_000


@dataclass
class Tally:
    evaluations: int = 0
    failures: int = 0


class SearchSpace:
    def __init__(
        self, problem: Problem, brief: Brief, learner: Learner, estimator: ScorerFactory | None = None
    ):
        """`estimator` scores for a learner that has no model."""
        self.gene_features = genes = brief.genes or problem.genes
        self.brief = brief
        self.learner = learner
        self.settings = problem.settings
        # A user's scorer may need their own estimator, so a learner that only draws up its shortlist does without.
        shortlisting = self.learner.model and problem.learner.imports and not problem.metric.compiled
        self.metric = (
            metric_for(default_metric(problem.table), problem.table) if shortlisting else problem.metric
        )
        self.regression = problem.table.regression
        self.genes = len(genes)
        self.candidates = len(problem.genes)  # Before any screening.
        self.table_features = problem.table.features
        self.forced = len(problem.forced)
        self.cap = problem.settings.max_features or problem.table.features
        self.priced, self.allows = problem.priced, problem.allows
        self.widths = np.array([len(gene) for gene in genes])  # Features per gene.
        gene_of = {column: g for g, gene in enumerate(genes) for column in gene}
        self.columns = np.array(sorted([*gene_of, *problem.forced]))
        self._gene_of = np.array([gene_of.get(column, self.genes) for column in self.columns.tolist()])
        self.costs = self.by_gene(problem.costs[self.columns]) * self.widths
        self.limited = not problem.allows(self.columns.tolist())  # Whether all genes together are past a cap.
        self._plain = np.array_equal(self._gene_of, np.arange(self.genes))
        self._most_rows = brief.rows or self.learner.search_rows(problem.table, len(self.columns))
        training = problem.training_rows(brief.search)
        self.training_rows = len(training)
        self.rows = sample(problem.table, training, self._most_rows, self.stream("rows"))
        self.effective_rows = effective_rows(problem.table, self.rows, problem.metric.by_class)
        self._problem = problem
        self._factory = learner.scorer if learner.model or estimator is None else estimator
        self._table = learner.taming(problem.table, self.rows)

    def unscreened(self) -> "SearchSpace | None":
        """The same rows with all the problem's genes, if they fit in memory and under any cap."""
        table = self._problem.table
        if not self.allows(range(table.features)) or self.learner.search_rows(table, table.features) < len(
            self.rows
        ):
            return None
        return self.with_features(range(table.features))

    def with_features(self, features: Sequence[int]) -> "SearchSpace":
        """The same rows, with those features' genes as well as its own."""
        wanted = {*self.columns.tolist(), *features}
        genes = tuple(gene for gene in self._problem.genes if gene[0] in wanted)
        brief = structs.replace(self.brief, genes=genes, rows=self._most_rows)
        return SearchSpace(self._problem, brief, self.learner, self._factory)

    def stream(self, purpose: str, *place: int) -> np.random.Generator:
        return stream(self.settings.seed, purpose, self.brief.search, *place)

    def folds(self, count: int, purpose: str, repeats: int = 1) -> list[Split]:
        """Folds of the search's rows, or the user's own inner splits if there are any."""
        if self._problem.inner is None:
            return folds(self._problem.table, self.rows, count, self.stream(purpose), repeats)
        within = [
            (train[np.isin(train, self.rows)], test[np.isin(test, self.rows)])
            for train, test in self._problem.inner[self.brief.search]
        ]
        return [(train, test) for train, test in within if len(train) and len(test)]

    def inner_splits(self) -> list[Split]:
        if self.settings.inner:
            return self.folds(self.settings.inner, "inner")
        return self.folds(self.learner.folds, "inner", self.learner.inner_repeats(len(self.rows)))

    def race_splits(self) -> list[Split]:
        """The same for all built-in learners, so that their scores compare. A search that follows a path keeps them."""
        if self.settings.inner or not self.learner.model:
            return self.inner_splits()
        rows = len(self.rows)
        return self.folds(3 if rows >= 1_000 else 5, "inner", 2 if rows < 120 else 1)

    def memo(self, splits: Sequence[Split]) -> "Memo":
        """A new scorer of this search's subsets on some splits of its rows."""
        return Memo(self, self._factory(self._table, self.columns, splits, self.metric), splits)

    def feature_masks(self, masks: Masks) -> Masks:
        """From subsets x genes to subsets x `columns`."""
        if self._plain:
            return masks
        return np.ascontiguousarray(np.hstack([masks, np.ones((len(masks), 1), bool)])[:, self._gene_of])

    def features(self, mask: Masks) -> tuple[int, ...]:
        return tuple(self.columns[self.feature_masks(mask[None])[0]].tolist())

    def size(self, features: Sequence[int]) -> float:
        """The front's second objective, where that is not a model's own. Of equal costs, fewer features are less."""
        if not self.priced:
            return float(len(features))
        return self._problem.cost_of(features) + len(features) * self._trifle

    def fitting(self, order: Sequence[int] | Ints) -> int:
        """How many of those genes, from the first on, are within the caps."""
        forced = self._problem.forced

        def past(count: int) -> bool:
            return not self.allows(
                [*forced, *(f for gene in order[:count] for f in self.gene_features[gene])]
            )

        return bisect(range(1, len(order) + 1), False, key=past) if self.limited else len(order)

    @cached_property
    def _trifle(self) -> float:
        return 1e-9 * float(self._problem.costs.max() or 1)

    def part(self, features: Sequence[int]) -> Table:
        return self._table.take(self.rows, np.array(features))

    def mask(self, features: Sequence[int]) -> Masks:
        """The genes of some features, of which any that the search lacks are left out."""
        mask = np.zeros(self.genes + 1, bool)
        mask[self._gene_of[np.isin(self.columns, features)]] = True
        return mask[:-1]

    def mask_of(self, genes: Sequence[int] | Ints) -> Masks:
        mask = np.zeros(self.genes, bool)
        mask[np.asarray(genes, np.int64)] = True
        return mask

    def genes_of(self, features: Sequence[int]) -> Ints:
        """In the order of their first features. Forced features, and any that the search lacks, are left out."""
        gene_of = dict(zip(self.columns.tolist(), self._gene_of.tolist(), strict=True))
        genes = dict.fromkeys(gene_of.get(feature, self.genes) for feature in features)
        return np.array([gene for gene in genes if gene < self.genes], np.int64)

    def by_gene(self, values: Floats) -> Floats:
        """From a value for each of `columns` to the mean for each gene."""
        return np.bincount(self._gene_of, values, self.genes + 1)[:-1] / self.widths

    def mend(self, masks: Masks, rng: np.random.Generator) -> Masks:
        """In place: give an empty subset a gene, and drop genes at random from one past a cap."""
        if not self.forced:
            empty = np.flatnonzero(~masks.any(axis=1))
            masks[empty, rng.integers(self.genes, size=len(empty))] = True
        for row in np.flatnonzero(~self.within_caps(masks)):
            held = rng.permutation(np.flatnonzero(masks[row]))
            masks[row, held[self.fitting(held) :]] = False
        return masks

    def within_caps(self, masks: Masks) -> Masks:
        if not self.limited:
            return np.ones(len(masks), bool)
        if self.settings.max_cost is None:
            return masks @ self.widths <= self.cap - self.forced
        return np.array([self.allows(self.features(mask)) for mask in masks], bool)


class Memo:
    """Scores subsets of genes and remembers them, so that a repeat costs a look-up."""

    def __init__(self, space: SearchSpace, scorer: Scorer, splits: Sequence[Split]):
        self.space = space
        self._scorer, self._splits = scorer, splits
        self._tested = np.concatenate([test for _, test in splits])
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

    def parts(self, mask: Masks) -> Floats:
        """A subset's search score, row by row (averaged over repeats) or else split by split."""
        return self._by_row(self._scorer.forecast(self.space.feature_masks(mask[None])[0]).parts)

    def probe(self, masks: Masks, tally: Tally) -> Probe:
        """One subset, or one for each split. Its parts are as `parts` gives them, and its importances by gene."""
        features = self.space.feature_masks(np.atleast_2d(masks))
        probe = self._scorer.probe(features if masks.ndim == 2 else features[0])
        tally.evaluations += 1
        tally.failures += probe.score >= FAILED
        importances = np.array([self.space.by_gene(split) for split in probe.importances])
        return replace(probe, parts=self._by_row(probe.parts), importances=importances)

    def widened(self, features: Sequence[int]) -> "Memo":
        """One for the same splits that can spell those features too."""
        return self.space.with_features(features).memo(self._splits)

    def remember(self, known: Scored) -> None:
        """Scores that were found elsewhere, on these same splits."""
        self._known.update(
            (pack(mask), scores.tobytes()) for mask, scores in zip(known.masks, known.scores, strict=True)
        )

    def _by_row(self, parts: Floats) -> Floats:
        if len(parts) != len(self._tested):
            return parts[np.isfinite(parts)]
        defined = np.isfinite(parts)
        times = np.bincount(self._tested[defined])
        return np.bincount(self._tested[defined], parts[defined])[times > 0] / times[times > 0]

    def _try(self, masks: Masks, tally: Tally) -> Floats:
        features = self.space.feature_masks(masks)
        allowed = features.any(axis=1) & self.space.within_caps(masks)
        scores = np.full((len(masks), 3), FAILED)
        if allowed.any():
            scores[allowed] = tried = self._scorer.score(features[allowed])
            tally.evaluations += len(tried)
            tally.failures += int(np.count_nonzero(tried[:, SCORE] >= FAILED))
            if self.space.priced:
                scores[allowed, SIZE] = [
                    self.space.size(self.space.features(mask)) for mask in masks[allowed]
                ]
        return scores
