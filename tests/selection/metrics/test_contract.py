"""Every metric's entry agrees with its judge, and with scikit-learn's scorer of that name."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skerry.selection.metrics import METRICS, metric_named, sklearn_metric
from support import numeric_table

ROWS = np.arange(60)


PLAIN = {
    name: metric for name, metric in METRICS.items() if not metric.kind.partner
}  # The rest: ../targets/.


@pytest.mark.parametrize("metric", PLAIN.values(), ids=PLAIN)
@given(seed=st.integers(0, 10**6), classes=st.integers(2, 4))
def test_a_metric_is_one_number_wherever_it_is_computed(metric, seed, classes):
    rng = np.random.default_rng(seed)
    classes = 0 if not metric.kind.nominal else 2 if metric.for_more_classes else classes
    truth = rng.permutation(60) % classes if classes else rng.normal(size=60)
    table = numeric_table(np.zeros((60, 1)), truth, classes)
    if classes:
        outputs = np.ascontiguousarray(rng.dirichlet(np.ones(classes), size=60).T[None], np.float32)
    else:
        outputs = rng.normal(size=(1, 1, 60))
    judge = metric.judge(table, [(ROWS, ROWS)])
    (loss,) = judge.loss(outputs)
    assert loss == pytest.approx(
        sklearn_metric(metric.name).judge(table, [(ROWS, ROWS)]).loss(outputs)[0], 1e-5
    )
    if metric.pooled:
        assert loss == pytest.approx(metric.pooled(truth, judge.predictions(outputs)[0], np.ones(60), 1))
    assert 0 <= loss <= (1 if metric.fraction else np.inf)
    assert (judge.score(outputs, np.array([loss]))[0] != loss) == bool(metric.search_score)
    assert all(metric_named(alias) is metric for alias in metric.aliases)
