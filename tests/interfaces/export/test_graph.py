"""onnxruntime alone gives Skerry's predictions."""

from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skerry.interfaces.export.card import FORMAT, Card
from skerry.interfaces.export.writing import exported
from skerry.interfaces.tables.reading.forms import Conventions
from skerry.interfaces.tables.schema import schema_of
from skerry.selection.learners import LEARNERS
from skerry.selection.metrics import ACCURACY, BALANCED_ACCURACY, RMSE
from skerry.selection.model.reference import reference_of
from skerry.selection.model.training import trained
from skerry.selection.records import Part
from support import mixed_table

BLENDS = [(name,) for name in LEARNERS] + [("linear", "kernel", "boost")]
CASES = [(blend, c) for blend in BLENDS for c in ((0, 2, 3) if LEARNERS[blend[0]].numbers else (2, 3))]


def compare(table, blend, later, extremes=False, balanced=False, most_rows=None):
    metric = RMSE if not table.classes else BALANCED_ACCURACY if balanced else ACCURACY
    parts = [Part(learner=name, weight=1.0 + n) for n, name in enumerate(blend)]
    features = range(table.features)
    model = trained(table, np.arange(table.rows), features, parts, metric, extremes, most_rows)
    card = Card(
        *(FORMAT, "0", schema_of(table, Conventions()), table.names, table.classes, table.rows, 0),
        *(
            dict.fromkeys(blend, 1.0),
            metric.name,
            None,
            None,
            reference_of(table, features, table.target, len(table.classes)),
        ),
    )
    content = exported(model, card)
    onnx.checker.check_model(content, full_check=True)
    inputs = {
        name: np.array([*words, "?"], object)[np.fmax(own, -1).astype(int)] if words else own.copy()
        for name, words, own in zip(table.names, table.categories, later.T, strict=True)
    }
    prediction, *probabilities = onnxruntime.InferenceSession(content).run(None, inputs)
    outputs = model.outputs(later)
    if not table.classes:
        return np.testing.assert_allclose(prediction, outputs[:, 0], rtol=1e-5, atol=1e-5)
    np.testing.assert_allclose(probabilities[0], outputs, atol=1e-5)
    runner_up, best = np.sort(outputs * (1 if model.tilt is None else model.tilt))[:, -2:].T
    clear = (best - runner_up > 1e-5 * best) | (blend == ("c45",) and not np.isnan(later).any())
    assert (prediction == np.array(table.classes)[model.predictions(outputs)])[clear].all()


def awkward_rows(table, seed):
    """Training rows, which lie on ties, and others with gaps, unused categories and values of any size."""
    rng, numeric = np.random.default_rng(seed), table.arity == 0
    later = rng.normal(size=(60, table.features)) * rng.choice(
        [1, 1, 1, 5, 40, 90, 1e9], (60, table.features)
    )
    later[:, ~numeric] = rng.integers(4, size=later.shape)[:, ~numeric]
    later[rng.random(later.shape) < 0.15] = np.nan
    return np.vstack([table.values, later, np.full(table.features, np.nan)])


@pytest.mark.parametrize(("blend", "classes"), CASES, ids=str)
@settings(max_examples=6)
@given(
    seed=st.integers(0, 10_000),
    rows=st.sampled_from([150, 8, 40]),
    features=st.sampled_from([6, 1, 3]),
    extremes=st.sampled_from([False, True, None]),
    balanced=st.booleans(),
    most_rows=st.sampled_from([None, 30]),
)
def test_any_model_predicts_alike(blend, classes, seed, rows, features, extremes, balanced, most_rows):
    table = mixed_table(seed, rows, features, classes)
    table.values[table.target > 0.5, 0] = np.where(seed % 2, np.nan, table.values[table.target > 0.5, 0])
    table.values[:, -1] = np.nan_to_num(table.values[:, -1])
    if classes and seed % 3 == 0:
        table = replace(table, classes=(*table.classes, "declared"))
    compare(table, blend, awkward_rows(table, seed), extremes, balanced, most_rows)


@pytest.mark.parametrize("blend", BLENDS, ids=str)
@pytest.mark.parametrize("categories", [None, ("a", "b", "c", "d")])
def test_the_model_of_a_constant_predicts_alike(blend, categories):
    table = replace(mixed_table(0, 30, 1, 2), values=np.zeros((30, 1)), categories=(categories,))
    compare(table, blend, awkward_rows(table, 0))
