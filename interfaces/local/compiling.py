"""A second process for a first run. Numba compiles one kernel at a time, however many threads are waiting.

It tries the run's learners on a few rows, the last learner first, and leaves their kernels in the cache. The run
never depends on it: what is not there in time, the run compiles itself.
"""

import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any, cast

import numpy as np
from numba.core import event

from ...kernel_cache import KernelCache
from ...prosody.tether import Tether
from ...selection.data.folds import sample
from ...selection.data.table import Table
from ...selection.learners import learner_named
from ...selection.learners.base import Tuner
from ...selection.plan import plan_for
from ...selection.problem import Problem
from ...selection.randomness import stream

# It takes its input before the slow imports, as the run waits for that. The user's script is never imported.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; sent = sys.stdin.buffer.read(); "
    f"import pickle, {__name__} as own; own.try_learners(*pickle.loads(sent))"
)
_ROWS, _FEATURES = 100, 4


@contextmanager
def compiling_ahead(problem: Problem) -> Iterator[None]:
    """The process starts when a kernel is first missed, and ends with the block."""
    with closing(_Starter(problem)) as starter, event.install_listener("numba:compile", starter):
        yield


def try_learners(table: Table, names: list[str]) -> None:
    rows, mask = np.arange(table.rows), np.ones(table.features, bool)
    for learner in map(learner_named, names):
        model = learner.model_of(table, [(rows, rows)])
        model.predict(mask[None])
        tuning = cast(Tuner, model).tune(mask, ())[1] if learner.tunes else ()
        learner.fit(table, tuning).outputs(table.values)


class _Starter(event.Listener):
    def __init__(self, problem: Problem):
        self._problem = problem
        self._tether: Tether | None = None
        self._due = bool(sys.executable) and not getattr(sys, "frozen", False)
        self._changing = threading.Lock()

    def on_start(self, compiling: Any) -> None:
        with self._changing, suppress(OSError):
            if self._due and isinstance(compiling.data["dispatcher"]._cache, KernelCache):
                self._due = False
                self._start()

    def on_end(self, _: Any) -> None:
        pass

    def close(self) -> None:
        with self._changing:
            self._due = False
            if self._tether:
                self._tether.close()

    def _start(self) -> None:
        table = self._problem.table
        names = [learner.name for learner in reversed(plan_for(self._problem).distinct) if learner.model]
        if not names:
            return
        rows = sample(table, np.arange(table.rows), _ROWS, stream(0, "compiling"))
        sent = pickle.dumps((table.take(rows, np.arange(min(_FEATURES, table.features))), names))
        self._tether, quiet = Tether(), subprocess.DEVNULL
        command = [sys.executable, "-c", _START, *map(str, sys.path)]
        pipe = self._tether.start(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet).stdin
        assert pipe
        with pipe:
            pipe.write(sent)
