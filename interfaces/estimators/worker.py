"""The main loop of a worker process. It talks to its parent over its standard input and output."""

import os
import pickle
import signal
import threading
import warnings
from importlib import import_module
from queue import SimpleQueue
from typing import IO

from ..text import cause_of
from .fitting import Failure, answer

# Python's start-up and the imports may print. What comes before this line is not for the parent.
READY = b"skerry worker ready\n"
_SIZE_BYTES = 8


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.writelines([len(message).to_bytes(_SIZE_BYTES), message])
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes:
    size = int.from_bytes(pipe.read(_SIZE_BYTES))
    if not size or len(message := pipe.read(size)) < size:
        raise EOFError
    return message


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    warnings.simplefilter("ignore")  # One that fails to converge would say so thousands of times.
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=[_taken(0, "rb"), requests], daemon=True).start()
    replies = _taken(1, "wb")
    replies.write(READY)
    replies.flush()
    try:
        material = pickle.loads(requests.get())
    except Exception as error:
        return send(replies, pickle.dumps(Failure(cause_of(error))))
    import_module("sklearn.base")  # Every fit needs it, and the first should not be timed with it.
    reply: object = None
    while True:
        send(replies, pickle.dumps(reply))
        try:
            reply = answer(material, pickle.loads(requests.get()))
        except Exception as error:
            reply = Failure(cause_of(error))


def _taken(descriptor: int, mode: str) -> IO[bytes]:
    """A standard stream for our use alone. The estimator gets the null device in its place."""
    ours = os.fdopen(os.dup(descriptor), mode)
    with open(os.devnull, "r+b") as null:
        os.dup2(null.fileno(), descriptor)
    return ours


def _listen(pipe: IO[bytes], requests: SimpleQueue[bytes]) -> None:
    """The input ends when the parent does. On Windows nothing else would then end a fit."""
    try:
        while True:
            requests.put(receive(pipe))
    finally:
        os._exit(1)
