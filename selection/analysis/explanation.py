"""What the recommended point's model does with its features."""

from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from ..data.folds import sample
from ..model.coefficients import Coefficient, coefficients_of
from ..model.effects import Effect, effects_of
from ..model.training import trained
from ..problem import Problem
from ..randomness import stream
from ..records import Member
from ..searches import extremes_of
from .base import Finished

MOST_FEATURES = 100
_MOST_ROWS, _MOST_CELLS = 20_000, 2**21  # That show where a feature's values lie.


class Explanation(msgspec.Struct, frozen=True):
    effects: tuple[Effect, ...]  # Those of the features that most outer folds chose are first.
    coefficients: tuple[Coefficient, ...] = ()


# A result is asked for by the monitor, the journal and the report, and its model is fitted once for them all.
_made: WeakKeyDictionary[Problem, tuple[Member, Explanation]] = WeakKeyDictionary()


def explanation(run: Finished) -> Explanation | None:
    """None for a user's estimator, which only its own workers can fit."""
    problem, choice = run.problem, run.choice
    if problem.learner.imports or not choice.blend:
        return None
    if problem not in _made or _made[problem][0] != choice:
        _made[problem] = choice, _explained(run)
    return _made[problem][1]


def _explained(run: Finished) -> Explanation:
    problem, features = run.problem, np.array(run.choice.features)
    table, metric, rows = problem.table, problem.metric, problem.training_rows(0)
    model = trained(table, rows, run.choice.features, run.choice.blend, metric, extremes_of(problem.settings))
    most = min(_MOST_ROWS, max(200, _MOST_CELLS // len(features)))
    some = table.take(sample(table, rows, most, stream(0, "effects"), in_proportion=True), features)
    votes = sum((np.isin(features, other.features) for other in run.choices), np.zeros(len(features)))
    shown = np.argsort(-1.0 * votes, kind="stable")[:MOST_FEATURES]
    positive = metric.positive if metric.two_classes else None
    return Explanation(
        effects_of(model, some, shown, positive), coefficients_of(model, some, shown, positive)
    )
