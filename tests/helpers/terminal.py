"""Runs `skerry` as a user does: in a process of its own, on a file."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pandas as pd

from support import planted

SKERRY = [sys.executable, "-m", "skerry"]
QUICK = ["--learner", "nb", "--evaluations", "400", "--outer", "3"]
ENDLESS = ["--learner", "nb", "--evaluations", "1000000000", "--outer", "3"]


def write_csv(path, table=None, names=None):
    table = table or planted()
    frame = pd.DataFrame(table.values.round(3), columns=names or table.names)
    frame.assign(label=[table.classes[c] for c in table.target]).to_csv(path, index=False)
    return path


def result_in(folder):
    return json.loads((folder / "result.json").read_text())


def answer(result):
    """The part of a result that no driver or interruption may change."""
    return {key: result[key] for key in ("status", "selected", "front", "estimate", "stability")}


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def has_checkpoint(folder):
    journal = folder / "journal.jsonl"
    return journal.exists() and b'"checkpoint","search":0' in journal.read_bytes()


class Running:
    def __init__(self, process, log):
        self.process = process
        self.log = log

    def said(self, pattern):
        """Waits for the pattern on stdout or stderr, and returns its group."""

        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log.read_text())
            assert match or not ended, self.log.read_text()
            return match

        return eventually(found)[1]

    def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole process group."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(60)


@contextmanager
def running(folder, *arguments, **options):
    log = folder / f"output-{time.monotonic_ns()}.txt"
    with log.open("w") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output} | options
        process = subprocess.Popen(
            [*SKERRY, *map(str, arguments)], cwd=folder, start_new_session=True, **streams
        )
    try:
        yield Running(process, log)
    finally:
        if process.poll() is None:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()
            process.wait()
