"""A leak is said beside the answer."""

import numpy as np
import pytest

import troubles
from skerry import IslandSelector
from skerry.interfaces.cli.main import dispatch

FRAME = troubles.linear(np.random.default_rng(0), 300)


@pytest.mark.parametrize(
    ("target", "said"),
    [
        (FRAME.x2 + FRAME.x5 - FRAME.x6, '"x2", "x5" and "x6" together give "y" exactly'),
        ((FRAME.x2 + 5) * (FRAME.x5 + 5), '"x2" and "x5" together predict "y" almost perfectly'),
    ],
)
def test_a_target_made_of_a_few_columns_is_called_a_leak_beside_the_answer(target, said, tmp_path, capsys):
    FRAME.assign(y=target).to_csv(tmp_path / "table.csv", index=False)
    assert (
        dispatch(
            ["run", str(tmp_path / "table.csv"), "--outer", "0", "--local", "--out", str(tmp_path / "run")]
        )
        == 0
    )
    headline, warning, *rest = capsys.readouterr().out.strip().splitlines()
    assert headline.startswith("Keep")
    assert warning.startswith(f"Likely leak: {said}.")
    assert "Likely leak" not in "".join(rest)
    assert '"alarms":["Likely leak' in (tmp_path / "run" / "report.html").read_text()
    with pytest.warns(UserWarning, match="Likely leak"):
        IslandSelector(outer=0).fit(FRAME.drop(columns="y"), target)


def test_a_good_fit_is_no_leak():
    selector = IslandSelector(outer=0).fit(
        FRAME.drop(columns="y"),
        2 * FRAME.x0 - FRAME.x1 + 0.2 * FRAME.y.sample(frac=1, random_state=0).to_numpy(),
    )
    assert (selector.notes_, selector.result_.leak) == ([], ())
