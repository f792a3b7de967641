"""A table of patients with a known truth, for the tests of what is done with a model."""

import numpy as np
import pandas as pd


def patients(rows=300, seed=0, flipped=False):
    """The log odds of "ill" rise by 0.1 a year of age, fall by 1.5 a unit of dose, and are 2 higher in ward "B"."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(60, 12, rows).round(2),
            "dose": rng.normal(3, 1, rows).round(3),
            "ward": rng.choice(["A", "B", "Ö"], rows, p=[0.5, 0.3, 0.2]),
            "noise": rng.normal(size=rows).round(3),
        }
    )
    odds = 0.1 * (frame.age - 60) - 1.5 * (frame.dose - 3) + 2 * (frame.ward == "B") - 1.2
    ill = rng.logistic(size=rows) < (-odds if flipped else odds)
    return frame.assign(outcome=np.where(ill, "ill", "well"))


def inputs_of(frame):
    """As onnxruntime takes them."""
    return {name: own.to_numpy(float if own.dtype.kind in "fi" else object) for name, own in frame.items()}
