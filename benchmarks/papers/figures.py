"""The papers' plots: a grid of panels, saved under docs/."""

from contextlib import contextmanager
from pathlib import Path

from matplotlib.figure import Figure

FOLDER = Path(__file__).resolve().parents[2] / "docs" / "figures"


@contextmanager
def panels(name, rows, columns, x_label, y_label, **options):
    """The legend is that of the first panel."""
    figure = Figure(figsize=(3.6 * columns, 2.8 * rows + 0.7), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **options)
    yield grid
    for panel in grid.flat:
        panel.spines[["top", "right"]].set_visible(False)
    figure.supxlabel(x_label, size="medium")
    figure.supylabel(y_label, size="medium")
    handles, labels = grid[0, 0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
    FOLDER.mkdir(exist_ok=True)
    figure.savefig(FOLDER / f"{name}.png", dpi=80)
