"""A model that 0.3.0 exported opens today. It learned from `table.csv`, and the predictions are of that table."""

import json
from pathlib import Path

import pandas as pd

from skerry.interfaces.cli.main import dispatch

MODEL, TABLE, PREDICTIONS = (
    str(Path(__file__).parent / "0.3.0" / name) for name in ("model.onnx", "table.csv", "predictions.csv")
)


def test_it_predicts_as_it_did(tmp_path):
    assert dispatch(["predict", MODEL, TABLE, "--out", str(tmp_path / "out.csv")]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), pd.read_csv(PREDICTIONS), atol=2e-6)


def test_it_still_has_its_estimate_and_knows_its_training_rows(tmp_path, capsys):
    assert dispatch(["test", MODEL, TABLE, "--json", "--out", str(tmp_path / "test.html")]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["verdict"], round(found["estimate"]["selected"], 3)) == ("not unseen", 0.275)
    assert [own["index"] for own in found["drift"]] == [0, 0, 0]
