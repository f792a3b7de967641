"""The examples of the user's guides run as they are printed."""

import re
import shlex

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
