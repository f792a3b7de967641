"""Large tables are held in their own types, or sparse. Here the threshold is lowered, so that small ones are too."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from skerry import IslandSelector, RelatedSelector
from skerry.agents.files.mapped_tables import Shelf
from skerry.interfaces.cli.main import dispatch
from skerry.interfaces.tables.dataframes import to_table
from skerry.protocols.wire.transfer import blob_of
from skerry.selection import memory
from skerry.selection.data.cells import limits
from skerry.selection.run.packing import LARGE


def typed_frame(rows=300):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "single": rng.normal(size=rows).astype("f4"),
            "double": rng.normal(size=rows),
            "small": rng.integers(9, size=rows).astype("i1"),
            "kind": pd.Categorical(rng.choice(["a", "b", None], rows)),
            "flag": rng.random(rows) < 0.5,
            "count": pd.array(rng.integers(2**40, size=rows), "Int64"),
            "same": 1.0,
        }
    )
    return X, X["single"] + 2.0 * (X["kind"] == "a") + rng.normal(size=rows) > 1


def test_columns_keep_their_types_and_their_memory(monkeypatch):
    X, y = typed_frame()
    plain = to_table(X, y)
    monkeypatch.setattr(memory, "PLAIN_CELLS", 0)
    table = to_table(X, y)
    assert [array.itemsize for array in table.values.arrays] == [4, 8, 1, 4, 1, 8, 8]
    assert np.shares_memory(table.values.arrays[0], X["single"].to_numpy())
    assert table.sha256 == plain.sha256


@pytest.mark.parametrize("driver", [["--local"], ["--agents", "1", "--server", "builtin"]])
def test_a_mapped_table_gives_the_plain_answer(driver, monkeypatch, tmp_path, capsys):
    X, y = typed_frame()
    X.assign(y=y).to_parquet(tmp_path / "t.parquet")

    def answer(out, *options):
        words = ["run", str(tmp_path / "t.parquet"), "--learner", "linear", "--outer", "2", "--json"]
        assert dispatch([*words, "--out", str(tmp_path / out), *options]) == 0
        return json.loads(capsys.readouterr().out) | {"evaluations": 0}

    plain = answer("plain", "--local")
    monkeypatch.setattr(memory, "PLAIN_CELLS", 0)
    assert answer("mapped", *driver) == plain


def rare_features(rows=3000, features=4000):
    rng = np.random.default_rng(0)
    X = sparse.random_array((rows, features), density=0.008, rng=rng, format="csc")
    X.data += 1
    return X, X[:, [5, 900, 3999]] @ [2, -2, 3] + 0.3 * rng.normal(size=rows)


def test_rare_features_among_thousands_are_found_and_tested_on_all_rows(monkeypatch):
    monkeypatch.setattr(memory, "CELLS", 2_000_000)
    monkeypatch.setattr(memory, "PASSING_CELLS", 400_000)
    selector = IslandSelector("linear", outer=2, n_jobs=1).fit(*rare_features())
    assert selector.get_support(indices=True).tolist() == [5, 900, 3999]
    assert selector.estimate_.selected < 0.35 < 0.5 < selector.estimate_.no_features
    assert not selector.notes_


def test_the_stored_cells_alone_tell_what_is_related_in_a_matrix_or_a_frame():
    X, y = rare_features()
    frame = pd.DataFrame({f"x{n}": pd.arrays.SparseArray.from_spmatrix(X[:, [n]]) for n in range(1500)})
    frame = frame.astype(pd.SparseDtype(float, 0.0)).assign(dense=y + np.sin(np.arange(len(y))))
    assert to_table(frame, y).sparse
    assert set(RelatedSelector(0.01).fit(frame, y).get_feature_names_out()) == {"x5", "x900", "dense"}
    grouped = RelatedSelector(0.01).fit(X, y, groups=np.arange(len(y)) // 2)
    assert grouped.get_support(indices=True).tolist() == [5, 900, 3999]


@given(st.lists(st.floats(1e-6, 1), min_size=1, max_size=4), st.integers(100, 300))
def test_the_few_values_of_a_column_of_zeros_are_not_wild(values, zeros):
    (_, high), _ = limits(np.array([*values, *[0] * zeros])[:, None])
    assert high == max(values)


def test_agents_of_one_machine_share_one_file_which_goes_with_the_last(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    packed, (first, second) = bytearray(LARGE + b"table"), (Shelf(), Shelf())
    sha256 = blob_of(packed).sha256
    assert not second.has(sha256)
    assert first.take(sha256, packed)[:] == second.take(sha256, None)[:] == packed
    assert [path.stat().st_nlink for path in tmp_path.glob("*/*")] == [2, 2]
    first.close()
    assert second.has(sha256)
    second.close()
    assert not list(tmp_path.iterdir())
