"""What every learner must do, and that one entry is all it takes to add one."""

import numpy as np
import pytest

from simulation import World, answer
from skerry.interfaces.reports.report import facts_of
from skerry.selection.data.settings import Settings
from skerry.selection.learners import LEARNERS
from skerry.selection.learners.entry import Learner
from skerry.selection.learners.scorer import scorer_of
from skerry.selection.metrics import ACCURACY, RMSE
from skerry.selection.model.training import trained
from skerry.selection.records import Part
from skerry.selection.run.definition import define_problem
from skerry.selection.run.serial import solve
from support import holdout, mixed_table, numeric_table, planted

CASES = [
    pytest.param(learner, classes, id=f"{learner.name}-{classes}")
    for learner in LEARNERS.values()
    for classes in ((0, 2, 3) if learner.numbers else (2, 3))
]


def scorer(learner, table, splits=None):
    metric = RMSE if not table.kind.nominal else ACCURACY
    return scorer_of(learner, table, np.arange(table.features), splits or [holdout(table.rows)], metric)


@pytest.mark.parametrize(("learner", "classes"), CASES)
def test_any_subset_of_a_mixed_table_gets_one_finite_score_whatever_its_batch(learner, classes):
    table = mixed_table(3, rows=90, classes=classes)
    masks = np.vstack([np.random.default_rng(0).random((12, 6)) < 0.5, np.zeros((1, 6), bool)])
    together = scorer(learner, table).score(masks)
    other = scorer(learner, table)
    assert np.array_equal(together[::-1], np.vstack([other.score(mask[None]) for mask in masks[::-1]]))
    assert (together < 1e9).all()
    assert np.array_equal(together[:, 2], masks.sum(axis=1)) != bool(learner.own_size)


@pytest.mark.parametrize(("learner", "classes"), CASES)
def test_a_prediction_uses_no_test_target_no_other_test_row_and_no_feature_outside_the_subset(
    learner, classes
):
    table, other = (mixed_table(5, rows=90, classes=classes) for _ in range(2))
    _, test = holdout(table.rows)
    other.target[test] = other.target[test[::-1]]
    other.values[test[1:]] = other.values[test[-1]]
    other.values[:, 5] = other.values[::-1, 5]
    first, second = (scorer(learner, t).forecast(np.arange(6) < 5).evidence[0] for t in (table, other))
    assert np.array_equal(first, second)


@pytest.mark.parametrize(("learner", "classes"), CASES)
def test_a_planted_feature_beats_noise(learner, classes):
    rng = np.random.default_rng(1)
    target = rng.integers(classes, size=240) if classes else rng.normal(size=240)
    table = numeric_table(rng.normal(size=(240, 2)) + np.outer(target, [5, 0]), target, classes)
    useful, noise = scorer(learner, table).score(np.eye(2, dtype=bool))[:, 1]
    assert useful < noise / 3


@pytest.mark.parametrize("learner", [learner for learner in LEARNERS.values() if learner.explainer])
def test_an_explanation_names_the_features(learner):
    text, size, used = learner.explain(planted(features=2, informative=1, shift=9))
    assert "x0" in text
    assert size > 0
    assert list(used) == [0]


class Parity:
    """A toy with a rule that the others can hardly learn: whether the subset's values add up to an odd number."""

    logarithmic = False

    def __init__(self, table, splits):
        self.values = table.values[np.concatenate([test for _, test in splits])]

    def predict(self, masks):
        odd = (masks @ self.values.T) % 2
        return np.stack([1 - odd, odd], axis=1).astype(np.float32), 1.0 * masks.sum(axis=1)


@pytest.mark.parametrize(("learner", "classes"), CASES)
def test_the_model_that_is_handed_over_predicts_a_row_alike_alone_and_among_others(learner, classes):
    table = mixed_table(2, rows=90, classes=classes)
    train, test = holdout(90)
    metric = RMSE if not table.kind.nominal else ACCURACY
    model = trained(table, train, range(6), [Part(learner=learner.name, weight=1.0)], metric, False)
    outputs = model.outputs(table.values[test])
    assert np.array_equal(outputs[:4], np.vstack([model.outputs(table.values[[row]]) for row in test[:4]]))
    assert not classes or outputs.sum(axis=1) == pytest.approx(1)


def test_a_toy_learner_is_one_entry_and_then_has_an_island_runs_on_agents_and_is_reported(monkeypatch):
    toy = Learner("parity", f"{__name__}:Parity", blends=True)
    monkeypatch.setitem(LEARNERS, toy.name, toy)
    values = np.random.default_rng(0).integers(1000, size=(80, 4))
    problem = define_problem(numeric_table(values, values[:, :2].sum(axis=1) % 2), Settings(outer=2))
    world = World(problem)
    for _ in range(2):
        world.join()
    world.finish()
    assert answer(world.store.ledger) == answer(solve(problem))
    facts = facts_of(world.store.ledger)
    assert (facts.result.selected, facts.result.estimate.selected) == (("x0", "x1"), 0)
    assert facts.words.learner == "Learner: parity."
