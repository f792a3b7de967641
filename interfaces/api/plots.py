"""A fitted selector's front and frequencies, drawn with Matplotlib."""

from typing import Any

import numpy as np
import pandas as pd

from ...selection.analysis.result import Result
from ...selection.arrays import Masks
from ...selection.metrics import metric_named

_STRONG, _FAINT = "tab:blue", "0.6"


def front(points: pd.DataFrame, result: Result, ax: Any) -> Any:
    ax, priced = _axes(ax), result.settings.priced
    sizes = points["cost" if priced else "n_features"]
    ax.plot(sizes, points["search_loss"], "o--", color=_FAINT, label="seen by the search (optimistic)")
    if result.estimate:
        ax.plot(sizes, points["outer_loss"], "o-", color=_STRONG, label="on unseen rows")
        if result.estimate.all_features is not None:
            ax.axhline(result.estimate.all_features, color="tab:orange", linestyle=":", label="all features")
    ax.axvline(sizes[points["chosen"]].item(), color="tab:green", alpha=0.25, linewidth=8, label="chosen")
    ax.set(xlabel="cost" if priced else "features", ylabel=metric_named(result.metric).loss_name)
    ax.xaxis.get_major_locator().set_params(integer=not priced)
    ax.legend(frameon=False)
    return ax


def frequency(shares: pd.Series, support: Masks, most: int, ax: Any) -> Any:
    ax = _axes(ax)
    order = np.lexsort((~support, -shares.to_numpy()))
    order = order[(shares.to_numpy()[order] > 0) | support[order]][:most]
    places = np.arange(len(order))
    ax.barh(places, shares.iloc[order], color=[_STRONG if chosen else _FAINT for chosen in support[order]])
    ax.set_yticks(places, shares.index[order], parse_math=False)
    ax.set(
        xlabel="share of outer folds that chose it (blue: in the subset)",
        xlim=(0, 1),
        ylim=(len(order) - 0.5, -0.5),
    )
    return ax


def _axes(ax: Any) -> Any:
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Plots need Matplotlib: pip install matplotlib") from error
    return pyplot.subplots(layout="constrained")[1]
