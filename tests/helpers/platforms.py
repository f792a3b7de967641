"""The small run that tests of real platforms share, and ways to watch it."""

import tempfile
from functools import cache
from pathlib import Path

import psutil

from skerry.interfaces.cli.main import dispatch
from support import planted
from terminal import answer, result_in, write_csv

SETTINGS = ["--learner", "nb", "--evaluations", "600", "--outer", "2"]
SERVERS = ["prosody", "builtin"]


def write_table(folder):
    return write_csv(folder / "table.csv", planted(rows=80, features=20, shift=1.2))


@cache
def undisturbed(*settings):
    with tempfile.TemporaryDirectory() as name:
        out = Path(name) / "run"
        assert (
            dispatch(
                ["run", str(write_table(Path(name))), *(settings or SETTINGS), "--local", "--out", str(out)]
            )
            == 0
        )
        return answer(result_in(out))


def findings(folder, kind):
    journal = folder / "journal.jsonl"
    return journal.read_text().count(f'"type":"{kind}"') if journal.exists() else 0


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
    except psutil.NoSuchProcess:
        return True
