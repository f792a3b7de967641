"""The model that a result hands over for a point of its front."""

from collections.abc import Sequence

import numpy as np

from ..data.table import Table
from ..metrics import metric_named
from ..model.blend import Blend
from ..model.training import trained
from ..searches import extremes_of
from .result import Result


def final_model(table: Table, features: Sequence[int], result: Result, point: int) -> Blend:
    """`features` are that point's, by their places in `table`, which has all the rows that were searched."""
    parts, metric = result.front[point].parts(result.learner), metric_named(result.metric)
    return trained(table, np.arange(table.rows), features, parts, metric, extremes_of(result.settings))
