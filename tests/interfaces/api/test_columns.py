"""What goes into `transform` and `predict`, and what comes out."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skerry import IslandSelector, RelatedSelector

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "noise": rng.normal(size=300),
        "count": pd.array(rng.integers(9, size=300), "Int64"),
        "flag": pd.array(rng.random(300) < 0.5, "boolean"),
        "kind": pd.Categorical(rng.choice(["a", "b", "c"], 300), ["c", "a", "b"], ordered=True),
    }
)
y = X["count"].astype(float) + 4 * X["flag"].astype(float) + 4 * (X["kind"] == "a") + rng.normal(size=300)
X.loc[:4, ["count", "flag"]] = pd.NA
NEEDED = ["count", "flag", "kind"]


@pytest.mark.parametrize("selector", [IslandSelector("linear", outer=0), RelatedSelector()], ids=type)
def test_columns_come_out_as_they_went_in(selector):
    pd.testing.assert_frame_equal(selector.fit_transform(X, y), X[NEEDED])
    polars = pl.from_pandas(X)
    assert selector.fit_transform(polars, y).equals(polars[NEEDED])
    assert selector.transform(polars[NEEDED[::-1]]).equals(polars[NEEDED])
    assert isinstance(selector.fit_transform(X[["noise", "count"]].astype(float), y), np.ndarray)


def test_the_chosen_columns_alone_will_do():
    selector = IslandSelector("linear", outer=0).fit(X, y)
    for few in (X[NEEDED], X[NEEDED[::-1]], pl.from_pandas(X[NEEDED])):
        np.testing.assert_array_equal(selector.predict(few), selector.predict(X))
    pd.testing.assert_frame_equal(selector.transform(X[NEEDED[::-1]]), X[NEEDED])
    with pytest.raises(ValueError, match="kind"):
        selector.predict(X[["noise", "count", "flag"]])
    values = X.assign(kind=X["kind"] == "a").astype(float).to_numpy()
    selector.fit(values, y)
    np.testing.assert_array_equal(selector.predict(selector.transform(values)), selector.predict(values))
