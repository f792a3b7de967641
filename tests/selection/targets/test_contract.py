"""What every kind of target must do."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outcomes import planted_outcome, table_of
from skerry.selection.analysis.estimate import guessing_p_value
from skerry.selection.analysis.result import result_of
from skerry.selection.data.folds import folds
from skerry.selection.data.settings import Settings
from skerry.selection.learners import LEARNERS
from skerry.selection.learners.scorer import scorer_of
from skerry.selection.metrics import METRICS, default_metric, metric_for
from skerry.selection.model.training import guess
from skerry.selection.run.definition import define_problem
from skerry.selection.run.packing import pack, unpack
from skerry.selection.run.serial import solve
from skerry.selection.run.whole_table import verdict_on
from skerry.selection.targets import KINDS
from support import holdout, mixed_table

every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
LIKELY = {name: kind for name, kind in KINDS.items() if kind.by_likelihood}
every_likelihood = pytest.mark.parametrize("kind", LIKELY.values(), ids=LIKELY)


@every_kind
def test_a_table_knows_its_kind_in_parts_and_when_packed(kind):
    table = replace(planted_outcome(kind), partner_name="other")
    again = unpack(pack(define_problem(table, Settings()))).table
    assert (
        table.kind is table.take(np.arange(9)).kind is again.kind is pickle.loads(pickle.dumps(kind)) is kind
    )
    assert (again.sha256, again.partner_name) == (table.sha256, "other")
    assert metric_for(default_metric(table), table).kind is kind
    assert kind.fault(table.target, "y", table.classes) is None
    assert "nothing" in kind.fault(table.target[[0] * 20], "y", table.classes)


@every_kind
def test_folds_share_out_the_strata(kind):
    table = planted_outcome(kind)
    splits = folds(table, np.arange(table.rows), 5, np.random.default_rng(0))
    assert np.ptp([np.bincount(kind.strata(table.target[test])) for _, test in splits], axis=0).max() <= 1


@every_kind
def test_a_run_finds_the_planted_features_and_beats_guessing(kind):
    result = result_of(solve(define_problem(planted_outcome(kind), Settings(outer=3, evaluations=100))))
    assert {"x0", "x1"} <= set(result.selected) & set(result.related)
    assert result.estimate.interval[0] < result.estimate.selected < result.estimate.no_features
    assert result.data.target_kind is kind
    assert all(entry.rise > 0 for entry in result.worth[:2])


@every_kind
def test_how_long_rows_are_watched_is_no_signal(kind):
    """The one feature tells the censoring or the exposure, and nothing of the hazard or the rate."""
    p_values, q_values, gains = [], [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(400, 1))
        table = table_of(kind, values, np.zeros(400), rng, watch=np.exp(values[:, 0]))
        p_values.append(
            guessing_p_value(
                [table.target],
                [np.hstack([-values, values])[:, -(len(table.classes) or 1) :]],
                np.arange(400),
                len(table.classes),
                1,
                False,
            )
        )
        q_values.append(verdict_on(table, "related")[0].q_values[0])
        gains.append(verdict_on(table, "info-gain")[0].scores[0])
    assert 0.35 < np.mean(p_values) < 0.65
    assert np.mean(np.array(q_values) <= 0.1) <= 0.2
    # An amount's spread does fall with its exposure, which bins can show.
    assert np.mean(np.array(gains) > 0) <= 0.1 or kind.noun == "an amount"


@every_likelihood
@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_a_loss_agrees_with_its_parts_its_slopes_and_its_guess(kind, seed):
    rng = np.random.default_rng(seed)
    table = replace(planted_outcome(kind, rows=30, seed=seed), weights=rng.uniform(0.5, 2, 30))
    likelihood, outputs, nudges = table.likelihood(), rng.normal(size=30), 1e-5 * np.eye(30)
    assert likelihood.parts(outputs).sum() == pytest.approx(likelihood.losses(outputs[None])[0])
    slopes, curves = likelihood.gradients(outputs)
    falls = (likelihood.losses(outputs - nudges) - likelihood.losses(outputs + nudges)) / 2e-5
    np.testing.assert_allclose(slopes, falls, rtol=1e-4, atol=1e-4)
    assert (curves > 0).all()
    level, _ = likelihood.gradients(np.repeat(guess(table, np.arange(30)), 30))
    assert abs(level.sum()) < 1e-9 * np.abs(level).sum()


@pytest.mark.parametrize(
    ("metric", "learner"),
    [
        pytest.param(metric, learner, id=f"{metric.name}-{learner.name}")
        for metric in METRICS.values()
        for learner in LEARNERS.values()
        if metric.kind.by_likelihood and learner.predicts(metric.kind)
    ],
)
def test_a_score_depends_on_no_batch_and_a_prediction_on_no_test_target(metric, learner):
    table = replace(mixed_table(3, rows=90, classes=0), target=planted_outcome(metric.kind, rows=90).target)
    other, split = replace(table, target=table.target.copy()), holdout(90)
    other.target[split[1]] = other.target[split[1][::-1]]
    ours, theirs = (scorer_of(learner, t, np.arange(6), [split], metric) for t in (table, other))
    masks = np.vstack([np.random.default_rng(0).random((8, 6)) < 0.5, np.zeros((1, 6), bool)])
    together = ours.score(masks)
    assert np.array_equal(together, np.vstack([ours.score(mask[None]) for mask in masks]))
    assert (together < 1e9).all()
    assert np.array_equal(ours.outputs(masks[0]), theirs.outputs(masks[0]))
    assert ours.forecast(masks[0]).parts.mean() == pytest.approx(together[0, 0])
