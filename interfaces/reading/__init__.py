"""Tables from files."""

from pathlib import Path

import arff
import pandas as pd


def read_table(path: str | Path, target: str | None = None) -> tuple[pd.DataFrame, pd.Series]:
    if str(path).endswith(".arff"):
        content = arff.loads(Path(path).read_text())
        frame = pd.DataFrame(content["data"], columns=[name for name, _ in content["attributes"]])
        for name, kind in content["attributes"]:
            frame[name] = (
                pd.Categorical(frame[name], kind) if isinstance(kind, list) else frame[name].astype(float)
            )
    else:
        frame = pd.read_csv(path, float_precision="round_trip")
    y = frame.pop(target or frame.columns[-1])
    return frame, y
