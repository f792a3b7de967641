"""Worker processes, one for each thread that needs one.

They are fresh interpreters that never import the user's main script, so it needs no guard, and cloudpickle
brings them the classes of a script or a notebook. Pickles pass only between a process and its own children.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import IO

import cloudpickle

from ...prosody.tether import Tether
from ...selection.errors import InputError
from ..text import cause_of
from .fitting import Answer, Failure, Material, Request
from .patience import Patience
from .worker import READY, receive, send

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.worker import main; main()"
# There is a worker for each core already, and a threaded sum would depend on the number of cores.
# LightGBM asks joblib for the number of cores, and sets its own threads by that.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT"],
    "1",
)
_HUNG = Failure("its fit did not end in the time that the time limit could spare for it.")


class _Worker:
    def __init__(self) -> None:
        self.overdue = False
        self._ending = threading.Lock()
        self._tether = Tether()  # It also ends what the estimator starts, and a fit that holds the GIL.
        self._process = self._tether.start(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONHASHSEED": "0"},
        )
        assert self._process.stdin
        assert self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        # Not in `end`, since another thread may then be reading.
        weakref.finalize(self, _close, self._requests, self._replies).atexit = False

    def load(self, material: bytes) -> Answer | Failure | None:
        if not any(line.endswith(READY) for line in self._replies):
            raise EOFError
        return self.exchange(material)

    def exchange(self, message: bytes) -> Answer | Failure | None:
        send(self._requests, message)
        return pickle.loads(receive(self._replies))

    @contextmanager
    def given(self, seconds: float) -> Iterator[None]:
        """If the block takes longer, the worker is ended, and marked as overdue."""
        alarm = threading.Timer(min(seconds, threading.TIMEOUT_MAX), self._give_up)
        alarm.daemon = True
        alarm.start()
        try:
            yield
        finally:
            alarm.cancel()
            alarm.join()

    def end(self) -> int:
        with self._ending:
            self._tether.close()
        return self._process.wait()

    def _give_up(self) -> None:
        self.overdue = True
        self.end()


class Pool:
    def __init__(self, material: Material):
        self.patience: Patience | None = None  # Without it, a fit may take for ever.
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
        patience, features = self.patience, request.features.tolist()
        if patience and patience.would_hang(features):
            return _HUNG
        message, worker = _pickled(request), self._take()
        began, answer = time.monotonic(), None
        with (
            suppress(EOFError, OSError),
            worker.given(patience.seconds(began)) if patience else nullcontext(),
        ):
            answer = worker.exchange(message)
        if patience and worker.overdue:
            self._bury(worker)
            patience.hung(features, time.monotonic())
            return _HUNG
        if answer is None:
            return Failure(f"its process died with status {self._bury(worker)}, perhaps for lack of memory.")
        if patience and isinstance(answer, Answer):
            patience.ended(features, time.monotonic() - began)
        self._idle.append(worker)
        return answer

    def _take(self) -> _Worker:
        with self._lock:
            self._check_open()
            if self._idle:
                return self._idle.pop()
            self._workers.add(worker := _Worker())
        try:
            failure = worker.load(_pickled(self._material))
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


def _close(*pipes: IO[bytes]) -> None:
    for pipe in pipes:
        with suppress(OSError):
            pipe.close()


def _end_all(workers: set[_Worker]) -> None:
    for worker in workers:
        worker.end()
