"""Tables of every kind of target, with a known truth."""

from dataclasses import replace

import numpy as np

from skerry.selection.targets import AMOUNTS, CLASSES, COUNTS, NUMBERS, SURVIVAL, TOTALS
from support import numeric_table


def drawn(kind, effect, rng, watch=1.0):
    """Targets that rise with `effect`. Rows are followed, or exposed, for about `watch`. Times are often tied."""
    rows, rate = len(effect), np.exp(effect)
    exposure = watch * rng.uniform(0.2, 2, rows)
    if kind is SURVIVAL:
        due, last = np.ceil(10 * rng.exponential(1 / rate)), np.ceil(10 * exposure)
        return kind.paired(np.minimum(due, last), due <= last)
    claims = rng.poisson(rate * exposure)
    return {
        CLASSES: lambda: (effect + rng.logistic(size=rows) > 0).astype(np.int64),
        NUMBERS: lambda: effect + rng.normal(size=rows),
        COUNTS: lambda: kind.paired(claims, exposure),
        TOTALS: lambda: kind.paired(rng.gamma(2.0 * claims, 500), exposure),
        AMOUNTS: lambda: kind.paired(rng.gamma(2 * exposure, 500 * rate), exposure),
    }[kind]()


def table_of(kind, values, effect, rng, watch=1.0):
    table = numeric_table(values, np.zeros(len(values)), 2 if kind.nominal else 0)
    return replace(table, target=drawn(kind, effect, rng, watch))


def planted_outcome(kind, rows=240, features=6, seed=0):
    """The first two features matter."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, features))
    return table_of(kind, values, values[:, 0] - 0.8 * values[:, 1], rng)
