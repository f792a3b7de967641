"""Worker processes, one for each thread that needs one.

They are fresh interpreters that never import the user's main script, so it needs no guard, and cloudpickle
brings them the classes of a script or a notebook. Pickles pass only between a process and its own children.
"""

import os
import signal
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from multiprocessing.connection import Pipe

import cloudpickle

from ...selection.errors import InputError
from ..text import cause_of
from .fitting import Answer, Failure, Material, Request

_START = f"import sys; sys.path[:] = sys.argv[3:]; from {__package__}.worker import main; main()"
# There is a worker for each core already, and a threaded sum would depend on the number of cores.
# LightGBM asks joblib for the number of cores, and sets its own threads by that.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"],
    "1",
)


class _Worker:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        lifeline, self._lifeline = Pipe(duplex=False)
        handles = theirs.fileno(), lifeline.fileno()
        with theirs, lifeline:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *map(str, handles), *map(str, sys.path)],
                pass_fds=handles,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,  # An estimator's chatter would spoil --json.
                env=os.environ | _ONE_THREAD | {"PYTHONHASHSEED": "0"},
                start_new_session=True,  # Ctrl-C is the parent's to handle, and the group can be ended as one.
            )

    def exchange(self, message: bytes) -> Answer | Failure | None:
        self.connection.send_bytes(message)
        return self.connection.recv()

    def end(self) -> int:
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        return self._process.wait()


class Pool:
    def __init__(self, material: Material):
        self._material = material
        self._workers: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._lock = threading.Lock()
        self._finaliser = weakref.finalize(self, _end_all, self._workers)

    def close(self) -> None:
        with self._lock:
            self._finaliser()

    def warm(self) -> None:
        """Have a worker ready, so that starting it is not timed as a fit."""
        self._idle.append(self._take())

    def ask(self, request: Request) -> Answer | Failure:
        message, worker = _pickled(request), self._take()
        try:
            answer = worker.exchange(message)
        except (EOFError, OSError):
            return Failure(f"its process died with status {self._bury(worker)}, perhaps for lack of memory.")
        self._idle.append(worker)
        assert answer is not None
        return answer

    def _take(self) -> _Worker:
        with self._lock:
            self._check_open()
            if self._idle:
                return self._idle.pop()
            self._workers.add(worker := _Worker())
        try:
            failure = worker.exchange(_pickled(self._material))
        except (EOFError, OSError):
            raise RuntimeError(
                f"A worker process died on starting, with status {self._bury(worker)}."
            ) from None
        if isinstance(failure, Failure):
            raise InputError(f"The estimator cannot be loaded in a worker process: {failure.cause}")
        return worker

    def _bury(self, worker: _Worker) -> int:
        with self._lock:
            self._check_open()
            self._workers.discard(worker)
            return worker.end()

    def _check_open(self) -> None:
        if not self._finaliser.alive:
            raise RuntimeError("The estimator's worker processes have been ended.")


def _pickled(value: object) -> bytes:
    try:
        return cloudpickle.dumps(value)
    except Exception as error:
        raise InputError(
            f"The estimator or scorer cannot be sent to a worker process: {cause_of(error)}"
        ) from error


def _end_all(workers: set[_Worker]) -> None:
    for worker in workers:
        worker.end()
