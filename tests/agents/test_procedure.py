import shutil

import pytest

from skerry.agents.procedure import fingerprint, procedure
from support import ROOT


@pytest.mark.parametrize(
    ("edited", "changes"),
    [
        ("selection/searches/islands.py", True),
        ("interfaces/estimators/fitting.py", True),
        ("interfaces/cli/summary.py", False),
    ],
)
def test_the_procedure_follows_the_code_that_computes_the_answer(edited, changes, tmp_path):
    for folder in ("selection", "interfaces"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    assert fingerprint(tmp_path) == procedure()
    with (tmp_path / edited).open("a") as file:
        file.write("POPULATION = 33\n")
    assert (fingerprint(tmp_path) != procedure()) == changes
