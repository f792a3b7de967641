"""The main loop of a worker process."""

import fcntl
import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from multiprocessing.connection import Connection

from ..text import cause_of
from .fitting import Failure, answer


def main() -> None:
    connection, lifeline = Connection(int(sys.argv[1])), int(sys.argv[2])
    os.set_inheritable(connection.fileno(), False)
    _die_with_parent(lifeline)
    warnings.simplefilter("ignore")  # One that fails to converge would say so thousands of times.
    with suppress(EOFError, OSError):
        try:
            material = connection.recv()
        except Exception as error:
            connection.send(Failure(cause_of(error)))
            return
        connection.send(None)
        while connection.poll(None):
            try:
                reply: object = answer(material, connection.recv())
            except Exception as error:
                reply = Failure(cause_of(error))
            connection.send(reply)


def _die_with_parent(lifeline: int) -> None:
    """Nothing is ever written to the lifeline. It closes when the parent ends, however that happens."""
    # On Linux the closing raises SIGIO, which ends the whole group even while a fit holds the GIL.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    def watch() -> None:
        os.read(lifeline, 1)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
