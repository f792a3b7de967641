"""A likelihood as weighted least squares, which it is near some outputs. So what fits numbers can fit it too."""

from dataclasses import replace

from ..arrays import Floats
from ..data.table import Table
from ..targets.base import Likelihood


def linearised(table: Table, likelihood: Likelihood, outputs: Floats) -> Table:
    """Its target is where Newton's step would take each row's output, and its weights are what each row can tell."""
    slopes, curves = likelihood.gradients(outputs)
    return replace(table, target=outputs + slopes / curves, weights=curves / likelihood.dispersion)
