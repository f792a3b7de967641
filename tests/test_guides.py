"""The examples of the user's guides run as they are printed."""

import re
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import matplotlib
import pytest

from skerry.interfaces.cli.main import dispatch
from support import ROOT


@pytest.mark.parametrize("page", ["tutorial", "api", "reading-the-result"])
@pytest.mark.filterwarnings("ignore:No signal")
def test_a_guides_examples_run_and_print_what_it_shows(page, tmp_path, monkeypatch, capsys):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(
        r"^```(\w+)\n(.*?)^```", (ROOT / "docs" / f"{page}.md").read_text("utf-8"), re.M | re.S
    )
    assert blocks
    namespace, printed = {}, ""
    for language, code in blocks:
        if language == "python":
            exec(compile(code, f"{page}.md", "exec"), namespace)
        elif language == "sh":
            assert dispatch(shlex.split(code)[1:]) == 0
            printed = "".join(capsys.readouterr())
        else:
            # Words, not figures: the last digit of a loss may differ between processors.
            assert words(code) <= words(printed)


def words(text):
    return set(re.findall(r"[A-Za-z]+", text))


def test_the_tutorials_model_predicts_with_nothing_but_onnxruntime_and_numpy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.M | re.S)
    last = next(place for place, (_, code) in enumerate(blocks) if "import onnxruntime" in code)
    exec(blocks[0][1], {})
    for language, code in blocks[1:last]:
        assert language != "sh" or dispatch(shlex.split(code)[1:]) == 0
    (bare := tmp_path / "bare").mkdir()
    for name in ("numpy", "onnxruntime"):
        (bare / name).symlink_to(Path(find_spec(name).origin).parent, target_is_directory=True)
    for libraries in (bare / "numpy").resolve().parent.glob("numpy.libs"):
        (bare / libraries.name).symlink_to(libraries, target_is_directory=True)
    script = f"import sys; sys.path.append({str(bare)!r})\n{blocks[last][1]}"
    printed = subprocess.check_output([sys.executable, "-I", "-S", "-c", script], text=True)
    assert printed.startswith("['malignant' 'benign']")
