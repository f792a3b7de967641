"""A user's own estimator or pipeline as the learner of a run."""

import dataclasses
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...selection.arrays import Ints, Split
from ...selection.data.columns import Columns
from ...selection.data.folds import folds
from ...selection.data.table import Table
from ...selection.errors import InputError
from ...selection.metrics.base import Metric
from ...selection.plan import FEWEST_FOLDS
from ...selection.problem import Problem
from ...selection.randomness import stream
from ...selection.records import Checkpoint, Island, Point
from ...selection.run.briefing import brief_for
from ...selection.run.ledger import Ledger
from ...selection.searches import search_class
from ...selection.searches.scored import pack
from ..importing import imported
from ..tables.reading.grid import sparse_columns
from ..tables.task import kind_of_estimator
from ..text import duration
from .fitting import Failure, Material, weight_parameter
from .patience import OUT_OF_TIME, Patience
from .pool import Pool
from .scorer import EstimatorScorer

_TRIED_WHEN_OTHERS_SEARCH = 7  # Subsets in a search: all features, and two of each island.


class UserEstimator:
    """A ScorerFactory whose fits run in other processes, so that one that hangs can be ended."""

    def __init__(self, name: str, material: Material):
        self.name, self.material = name, material
        self.last_failure: str | None = None
        self._pool = Pool(material)
        self._best: dict[int, tuple[float, float, Ints]] = {}  # Score, loss and features, by size.

    def __call__(
        self, table: Table, columns: Ints, splits: Sequence[Split], metric: Metric
    ) -> EstimatorScorer:
        # Only the search on all rows has several splits that cover every row.
        rows = np.zeros(table.rows, dtype=bool)
        for train, test in splits:
            rows[train] = rows[test] = True
        whole = len(splits) > 1 and rows.all()
        return EstimatorScorer(self._ask, table, columns, splits, metric, self._remember if whole else None)

    def __enter__(self) -> "UserEstimator":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End every worker at once. A thread that is waiting for one gets a RuntimeError."""
        self._pool.close()

    def keep_to(self, time_limit: float | None) -> None:
        """From now on, end the fits that would hold up a run of so many seconds."""
        self._pool.patience = Patience(time_limit, time.monotonic()) if time_limit else None

    def forecast(self, problem: Problem, workers: int) -> str:
        """A line on how long the run will take, from a few fits. Raises InputError if none of them works.

        The problem's time limit holds for these fits, and for all later ones.
        """
        table, settings = problem.table, problem.settings
        rng = stream(settings.seed, "forecast")
        rows = np.arange(table.rows)
        plan = search_class(settings.search).plan(problem)
        splits = (
            problem.inner[0] if problem.inner else folds(table, rows, settings.inner or FEWEST_FOLDS, rng)
        )
        self._pool.warm()
        self.keep_to(settings.time_limit)
        seconds = []
        for columns in _samples(problem, rng):
            began = time.monotonic()
            if self(table, columns, splits, problem.metric).works():
                seconds.append(time.monotonic() - began)
            if len(seconds) == 3 or sum(seconds) > 5:
                break
        if not seconds:
            undefined = f"{problem.metric.name} is undefined on every fold."
            raise InputError(f"{self.name} failed on every subset tried: {self.last_failure or undefined}")
        subsets = min(plan.proposals[0], 2 ** min(len(problem.genes), 40)) * plan.learners.count(
            problem.learner
        )
        inner = _TRIED_WHEN_OTHERS_SEARCH if len(plan.distinct) > 1 else subsets
        fits = (inner * len(splits) + len(plan.bounds) + problem.learner.appraisals) * problem.searches
        expected = min(
            float(np.median(seconds)) * fits / len(splits) / workers, settings.time_limit or np.inf
        )
        return f"{self.name} will be fitted about {fits:,} times: roughly {duration(expected)}."

    def salvage(self, ledger: Ledger) -> None:
        """After an interruption, give a ledger with no checkpoint yet the best subsets that were scored.

        A fit that hangs in the first epoch would otherwise leave nothing to show. The ledger cannot go on.
        """
        problem, whole = ledger.problem, ledger.accounts[0]
        if whole.checkpoint or not self._best:
            return
        whole.brief = brief_for(problem, dataclasses.replace(ledger.plan, genes=len(problem.genes)), 0, [])
        firsts = [gene[0] for gene in whole.brief.genes]
        archive = tuple(
            Point(subset=pack(np.isin(firsts, features)), score=score, loss=loss, size=size)
            for size, (score, loss, features) in sorted(self._best.items())
            if size <= (problem.settings.max_features or size)
        )
        whole.checkpoint = Checkpoint(search=0, islands=(Island(index=0, epoch=1, archive=archive),))

    def gave_up(self, error: InputError, ledger: Ledger) -> bool:
        """Whether hung fits ended the run at its time limit, and the ledger now has a best so far."""
        if OUT_OF_TIME not in str(error):  # From an agent, only the words arrive.
            return False
        self.salvage(ledger)
        return ledger.accounts[0].checkpoint is not None

    def _remember(self, features: Ints, score: float, loss: float) -> None:
        if score < self._best.get(len(features), (np.inf,))[0]:
            self._best[len(features)] = score, loss, features

    def _ask(self, request: Any) -> Any:
        answer = self._pool.ask(request)
        if isinstance(answer, Failure):
            self.last_failure = answer.cause
        return answer


def load_estimator(name: str, table: Table, time_limit: float | None = None) -> UserEstimator:
    """The estimator named module:factory. It is given a DataFrame, in which nominal features are categories."""
    estimator = UserEstimator(name, material_of(name, table))
    estimator.keep_to(time_limit)
    return estimator


def material_of(name: str, table: Table) -> Material:
    estimator = imported(name, "fit")
    check_task(name, estimator, table)
    numbered = all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in table.classes)
    labels = np.array([int(c) for c in table.classes]) if numbered else np.array(table.classes, dtype=object)
    target, weights = table.kind.for_sklearn(table.target, table.weights)
    return Material(
        estimator,
        as_frame(table.values, table),
        np.arange(table.features),
        target,
        labels if table.kind.nominal else None,
        weights,
    )


def as_frame(values: Any, schema: Table) -> pd.DataFrame:
    """Of values as a table holds them, which are not copied."""
    if isinstance(values, np.ndarray):
        X = pd.DataFrame(values, columns=schema.names, copy=False)
    else:
        arrays = values.arrays if isinstance(values, Columns) else sparse_columns(values)
        X = pd.DataFrame(dict(zip(schema.names, arrays, strict=True)), copy=False)
    for column in np.flatnonzero(schema.arity):
        codes = np.nan_to_num(np.asarray(X.iloc[:, column]), nan=-1).astype(np.int64)
        X.isetitem(column, pd.Categorical.from_codes(codes, schema.categories[column]))
    return X


def check_task(name: str, estimator: Any, table: Table) -> None:
    own, kind = kind_of_estimator(estimator), table.kind
    if own and own.nominal != kind.nominal:
        does, has = ("a quantity", "classes") if kind.nominal else ("classes", "a quantity")
        raise InputError(f'{name} predicts {does}, and "{table.target_name}" is read as {has}.')
    if kind.for_sklearn(table.target, table.weights)[1] is not None and not weight_parameter(estimator):
        what = "weights" if table.weights is not None else "an exposure, which weighs each row's rate"
        raise InputError(f"{name} cannot take {what}: its fit has no sample_weight.")


def _samples(problem: Problem, rng: np.random.Generator) -> Iterator[Ints]:
    """Subsets of many sizes, since an estimator may need several features, or choke on one."""
    genes = problem.genes
    most = min(
        len(genes), (problem.settings.max_features or len(genes) + len(problem.forced)) - len(problem.forced)
    )
    for size in [*[max(1, min(most // 3, 20))] * 3, most, *[min(2, most)] * 3, *[1] * 8]:
        chosen = rng.choice(len(genes), size, replace=False)
        yield np.array(sorted([*problem.forced, *(column for gene in chosen for column in genes[gene])]))
