"""Skerry as a scikit-learn selector."""

import sys
import time
import warnings
from contextlib import ExitStack, suppress
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from sklearn.utils import Bunch, ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ...protocols.journal import Origin
from ...selection.analysis.base import finished
from ...selection.analysis.result import Result, result_of
from ...selection.errors import InputError
from ...selection.learners import learner_named
from ...selection.metrics import metric_named
from ...selection.metrics.sklearn_judge import scored
from ...selection.model.predicted import left_out
from ...selection.run.ledger import Ledger
from ...selection.targets import NUMBERS
from ..estimators import UserEstimator
from ..local.threads import cores, run_locally
from ..progress import Progress
from ..reports import evidence, report
from ..tables.preparation import Level
from ..tables.task import asked_kind
from ..text import printable
from . import frames, plots
from .columns import ColumnSelector, as_pandas
from .models import Models, scorer_for
from .parameters import Request, request_of
from .scoring import paired_score

_FEWEST_CELLS_FOR_THREADS = 3_000  # On fewer, threads only pass Python's lock to and fro.


class IslandSelector(ColumnSelector):
    """Chooses features by genetic search, and estimates how well that choice does on unseen rows.

    The defaults are those of `skerry run`, and so is the answer.

    Parameters
    ----------
    estimator : str or estimator, default="auto"
        A built-in learner ("auto", "boost", "kernel", "linear", "knn", "nb", "nb-discrete", "c45"), any
        estimator or pipeline, or "module:factory".
    cv : int, splitter or list of (train, test), optional
        The inner folds, which score a subset. A time-ordered or custom splitter governs the outer folds too.
    outer : int or splitter, optional
        The folds behind the estimate: by default 10, and down to 3 on a long table. 0 skips the estimate.
    scoring : str or scorer, optional
        By default accuracy; balanced accuracy if one class has over 80% of the rows; RMSE for regression;
        Poisson deviance for counts; Harrell's C for survival times, which also have "uno_c" and "ibs".
    tolerance : float, optional
        The share of the gain over guessing that may be given up for a smaller subset. Raise it for fewer features.
    max_features : int, optional
    costs : dict, optional
        What each column costs, by name or position. One that is left out costs 1. The front is then of loss against
        cost, and the choice is the cheapest that is not clearly worse than the best.
    max_cost : float, optional
    keep, ignore, restore : list of names or positions
        Columns that are forced in, left out, or spared from being set aside as identifiers or constants.
    together : list of lists of names or positions
        Sets of columns that are kept or dropped as one.
    task : {"classification", "regression", "counts", "survival"}, optional
        By default it follows from the estimator, the metric or the target.
    independent_rows : bool, default=False
        Shuffle rows even if they look like copies, a series in time, or rows of one person.
    trust_extremes : bool, default=False
        Take values far beyond the rest as they are, and not as wild.
    search : str, default="islands"
    evaluations : int, optional
        The subsets that one search may propose.
    islands : int, optional
    filters : list of str, optional
        The filters whose rankings seed the first populations.
    time_limit : float, optional
        Seconds. It is the one parameter with which machines may give different answers.
    join : path, optional
        An invite. The search then runs on that platform's agents.
    n_jobs : int, default=-1
        Workers on this machine; -1 for one on each core. It never changes the answer.
    random_state : int, default=0
    verbose : int, default=1
        1 prints a platform's notices, and a forecast of your own estimator's time. 2 adds a progress bar.

    Attributes
    ----------
    support_ : array of bool
    classes_ : array
        The classes, if the target has any, in the order of `predict_proba`.
    front_ : DataFrame
        The best subset of each size, smallest first. `choose` takes one of its row numbers.
    estimate_ : Bunch or None
        Losses on the outer folds: selected, interval, all_features, no_features; and signal and p_value.
    frequency_ : Series or None
        The share of outer folds that chose each column.
    worth_ : DataFrame or None
        For each recommended feature: how much the loss on unseen rows rises without it, and its tested substitutes.
    effects_ : DataFrame or None
        For each recommended feature: the mean prediction at each of some values, and its direction.
    coefficients_ : DataFrame or None
        Those of a linear model, in the columns' own units. Selection flatters them.
    outer_predictions_ : DataFrame or None
        Each row's prediction by the outer fold that left it out.
    related_ : Series
        The q-value of every feature that is related to the target, chosen or not.
    signal_ : bool or None
        Whether the choice beats guessing. If not, `fit` warns and keeps the best subset that it found.
    notes_ : list of str
        What was set aside or looks suspicious.
    result_ : Result
        All that `result.json` would hold, as `result_.estimate.selected` or `result_["estimate"]["selected"]`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> selector = IslandSelector("nb", max_features=3, evaluations=400, outer=3).fit(X, y)
    >>> selector.signal_, selector.transform(X).shape
    (True, (178, 3))
    """

    def __init__(
        self,
        estimator: Any = "auto",
        *,
        cv: Any = None,
        outer: Any = None,
        scoring: Any = None,
        tolerance: float | None = None,
        max_features: int | None = None,
        costs: Any = None,
        max_cost: float | None = None,
        keep: Any = (),
        ignore: Any = (),
        restore: Any = (),
        together: Any = (),
        task: str | None = None,
        independent_rows: bool = False,
        trust_extremes: bool = False,
        search: str = "islands",
        evaluations: int | None = None,
        islands: int | None = None,
        filters: Any = None,
        time_limit: float | None = None,
        join: str | PathLike[str] | None = None,
        n_jobs: int | None = -1,
        random_state: Any = 0,
        verbose: int = 1,
    ):
        self.estimator = estimator
        self.cv = cv
        self.outer = outer
        self.scoring = scoring
        self.tolerance = tolerance
        self.max_features = max_features
        self.costs = costs
        self.max_cost = max_cost
        self.keep = keep
        self.ignore = ignore
        self.restore = restore
        self.together = together
        self.task = task
        self.independent_rows = independent_rows
        self.trust_extremes = trust_extremes
        self.search = search
        self.evaluations = evaluations
        self.islands = islands
        self.filters = filters
        self.time_limit = time_limit
        self.join = join
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        sample_weight: Any = None,
        exposure: Any = None,
        **fit_params: Any,
    ) -> Self:
        """Search. Rows of one of the `groups` are never on both sides of a split.

        A `sample_weight` of 2 counts a row as two copies of it would, kept on one side of every split.

        For survival times, `y` is a structured array of a boolean event and a time, as in scikit-survival. With an
        `exposure`, it holds the counts or amounts that came about over that.

        Ctrl-C stops the search, and leaves the selector fitted with the best subset so far and a warning.
        """
        for name in (name for name, value in fit_params.items() if value is not None):
            raise InputError(f"IslandSelector does not support {name}, and will not ignore it. Leave it out.")
        X = self._to_fit(X, y)
        request = request_of(Bunch(**self.get_params(deep=False)), X, y, groups, sample_weight, exposure)
        self._tell(request.prepared)
        if (target := request.prepared.notes[0]).level == Level.NOTICE:
            self._say(target.text)
        ledger, self._interrupted = Ledger(request.problem), False
        try:
            self._search(ledger, request.estimator)
        except KeyboardInterrupt:
            if request.estimator:
                request.estimator.salvage(ledger)
            if not result_of(ledger).front:
                raise
            self._interrupted = not ledger.finished
        except InputError as error:
            if not (request.estimator and request.estimator.gave_up(error, ledger)):
                raise
            warnings.warn(str(error), stacklevel=2)
        self._adopt(ledger, request, X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(X.shape[0]))
        return self

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Unlike `fit`, this passes Ctrl-C on, so that a pipeline or a grid search stops too."""
        if self.fit(X, y, **fit_params)._interrupted:
            raise KeyboardInterrupt
        return self.transform(X)

    def predict(self, X: Any) -> np.ndarray:
        """By the chosen point's model, fitted on the chosen columns of the rows that `fit` saw.

        For counts it is a rate, for one unit of exposure. For survival times it is a risk: the higher, the earlier.
        """
        X = as_pandas(self._chosen(X))
        return self._models.predict(self._point, X)

    @available_if(lambda self: self._gives_probabilities())
    def predict_proba(self, X: Any) -> np.ndarray:
        """Rows x `classes_`."""
        X = as_pandas(self._chosen(X))
        return self._models.probabilities(self._point, X, self.classes_)

    def predict_survival(self, X: Any, times: Any) -> np.ndarray:
        """Rows x `times`: the chance that the event has not come by then."""
        X = as_pandas(self._chosen(X))
        return self._models.survival(self._point, X, times)

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """By `scoring`, or else accuracy, R², Harrell's C or the share of the deviance explained. Higher is better."""
        check_is_fitted(self)
        if self.result_.data.target_kind.partner or exposure is not None:
            return paired_score(self, self._metric, X, y, sample_weight, exposure)
        regression = not self.result_.data.classes
        metric = self._metric if self.scoring else metric_named("r2" if regression else "accuracy")
        labels = None if regression else self._models.labels
        return scored(scorer_for(metric, labels), self, X, y, sample_weight)

    def choose(self, point: int) -> Self:
        """Switch to another row of `front_`, without searching again. `estimate_` does not change."""
        check_is_fitted(self)
        if not isinstance(point, Integral) or not -len(self.front_) <= int(point) < len(self.front_):
            raise InputError(f"The front has points 0 to {len(self.front_) - 1}, and no point {point!r}.")
        self._mark(int(point) % len(self.front_))
        return self

    def export(self, path: str | PathLike[str]) -> None:
        """Write the chosen point's model as one ONNX file, for `skerry predict`, `skerry test` or onnxruntime."""
        check_is_fitted(self)
        self._models.export(self._point, Path(path).expanduser())

    def plot_front(self, ax: Any = None) -> Any:
        """Loss against the number of features, or their cost, on Matplotlib axes, which are returned."""
        check_is_fitted(self)
        return plots.front(self.front_, self.result_, ax)

    def plot_frequency(self, ax: Any = None, most: int = 20) -> Any:
        """How often the outer folds chose each of the `most` commonest features."""
        check_is_fitted(self)
        if self.frequency_ is None:
            raise InputError("Frequencies come from the outer folds, and this fit has none.")
        return plots.frequency(self.frequency_, self.support_, most, ax)

    def report(self, path: str | PathLike[str] | None = None) -> str:
        """The report, as one HTML page that opens offline. It is also written to `path`, if given."""
        check_is_fitted(self)
        page = report.render(self._facts)
        if path is not None:
            Path(path).write_text(page, encoding="utf-8")
        return page

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags, tags.regressor_tags = ClassifierTags(), RegressorTags()
        if (regression := self._is_regression()) is not None:
            tags.estimator_type = "regressor" if regression else "classifier"
        return tags

    def _is_regression(self) -> bool | None:
        """None while only the target can tell. Cross-validation asks before `fit`, to know whether to stratify."""
        if self.__sklearn_is_fitted__():
            return not hasattr(self, "classes_")
        with suppress(InputError):  # It is for `fit` to refuse a parameter.
            if asked := asked_kind(self.task, self.estimator, self.scoring):
                return not asked.nominal
            if isinstance(self.estimator, str) and not learner_named(self.estimator).predicts(NUMBERS):
                return False
        return None

    def _gives_probabilities(self) -> bool:
        own = not isinstance(self.estimator, str)
        return not self._is_regression() and (not own or hasattr(self.estimator, "predict_proba"))

    def _search(self, ledger: Ledger, estimator: UserEstimator | None) -> None:
        jobs = 1 if self.n_jobs is None else self.n_jobs
        workers, began = max(1, jobs if jobs > 0 else cores() + 1 + jobs), time.monotonic()
        table, spare_core = ledger.problem.table, workers > 1
        if jobs < 0 and not estimator and table.rows * table.features < _FEWEST_CELLS_FOR_THREADS:
            workers = 1
        with ExitStack() as stack:
            if estimator:
                self._say(stack.enter_context(estimator).forecast(ledger.problem, workers))
            progress = stack.enter_context(Progress()) if self.verbose > 1 else None

            def watch() -> None:
                if progress:
                    progress.show(ledger, time.monotonic() - began)

            if self.join is None:
                run_locally(ledger, estimator=estimator, workers=workers, watch=watch, spare_core=spare_core)
            else:
                from ...agents.platform.submitter import run_on_platform

                say = progress.say if progress else self._say
                run_on_platform(
                    ledger, Path(self.join), origin=Origin("IslandSelector"), watch=watch, say=say
                )

    def _say(self, line: str) -> None:
        if self.verbose:
            print(printable(line), file=sys.stderr)

    def _adopt(self, ledger: Ledger, request: Request, index: pd.Index) -> None:
        self._facts = report.facts_of(
            ledger, Origin("IslandSelector", notes=tuple(self.notes_), alarms=request.prepared.alarms)
        )
        self._names = request.names
        self.result_ = result = result_of(ledger)
        self.estimate_ = result.estimate and Bunch(**msgspec.structs.asdict(result.estimate))
        self.signal_ = result.estimate and result.estimate.signal
        self.frequency_ = None
        if result.stability:
            shares = pd.Series(result.stability.frequency, dtype=float, name="frequency")
            self.frequency_ = shares.reindex(request.names, fill_value=0.0)
        self.front_, self.worth_ = frames.front(result), frames.worth(result)
        self.related_ = pd.Series(result.related or {}, dtype=float, name="q_value")
        self._models, self._metric = Models(request, result), request.problem.metric
        if request.labels is not None:
            self.classes_ = request.labels[self._models.order]
        self.effects_, self.coefficients_ = frames.effects(result), frames.coefficients(result)
        tested = (run := finished(ledger)) and left_out(run.folds, len(result.data.classes))
        self.outer_predictions_ = (
            frames.outer_predictions(tested, request.prepared.rows, index, request.labels, self._models.order)
            if tested
            else None
        )
        self._mark(result.choice or 0)
        found = [line for line in self._facts.words.alarms if line not in self.notes_]
        self.notes_ += found
        for doubt in found + _doubts(result, request.estimator):
            warnings.warn(doubt, stacklevel=3)

    def _mark(self, point: int) -> None:
        self._point = point
        self.front_["chosen"] = self.front_.index == point
        self.support_ = np.isin(self._names, self.result_.front[point].features)


def _doubts(result: Result, estimator: UserEstimator | None) -> list[str]:
    doubts = []
    if result.status == "interrupted":
        doubts.append("The search was interrupted. The subset is the best so far, and has no estimate.")
    elif result.settings.outer and not result.estimate:
        doubts.append(
            "There is no estimate: the learner failed, or the metric was undefined, on the outer folds."
        )
    if result.estimate and not result.estimate.signal:
        doubts.append(
            "No signal: nothing beats guessing on unseen rows. The best subset is kept all the same."
        )
    if result.failures:
        cause = (
            f" The last cause was {estimator.last_failure}" if estimator and estimator.last_failure else ""
        )
        blamed = f" {evidence.failing(result)}" if result.failing else ""
        doubts.append(f"The learner failed on {result.failures:,} subsets, which lost.{blamed}{cause}")
    return doubts
