"""Starts agents on this machine, from a process that has imported SPADE and Numba once and forks each.

That process has no threads, so forking it is safe, and it has not loaded pandas or scikit-learn.
"""

import itertools
import os
import re
import secrets
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

import msgspec

from ...prosody.tether import Tether
from .posix import require_agents

# What runs there is in `interfaces`, because it may have to load a user's estimator.
_MAIN = "skerry.interfaces.cli.agent_process"
# An agent has one core's worth of work, and thread pools do not survive a fork.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_GRACE_SECONDS = 0.5  # For that process to end its agents itself.


class Order(msgspec.Struct, frozen=True):
    name: str
    role: Literal["island", "filter"]
    offers: tuple[str, ...]
    invite: bytes  # A path, as are all bytes here.
    problem_path: bytes  # A table to be born with, shared by all that are forked after it was read.
    quiet: bool


class Exit(msgspec.Struct, frozen=True):
    name: str
    status: int  # Negative for a signal.


def agent_name(role: str) -> str:
    """The resource of a new agent's address."""
    machine = re.sub(r"[^a-z0-9-]", "", socket.gethostname().lower().partition(".")[0])[:20]
    return f"{role}-{machine or 'host'}-{secrets.token_hex(3)}"


class ForkServer:
    """Every agent that it started is killed when it is closed, or when this process dies."""

    def __init__(self) -> None:
        require_agents()
        self.alive: set[str] = set()
        self._numbers = itertools.count(1)
        self._family = agent_name("")
        self._unread = b""
        self._line, theirs = socket.socketpair()
        self._tether = Tether()
        with theirs:
            self._process = self._tether.start(
                [sys.executable, "-P", "-m", _MAIN, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdout=2,  # Ours may be for --json alone.
                env=os.environ | _ONE_THREAD,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(
        self,
        role: Literal["island", "filter"],
        invite: Path,
        offers: tuple[str, ...] = (),
        problem_path: Path | None = None,
        quiet: bool = True,
    ) -> str:
        """Returns the agent's name at once. `quiet` agents leave the talking to their directory."""
        name = f"{role}{self._family}-{next(self._numbers)}"
        order = Order(name, role, offers, bytes(invite), bytes(problem_path) if problem_path else b"", quiet)
        with suppress(ConnectionError):  # `exits` will say so.
            self._line.sendall(msgspec.json.encode(order) + b"\n")
        self.alive.add(name)
        return name

    def exits(self) -> list[Exit]:
        """The agents that have ended since the last call."""
        with suppress(BlockingIOError, ConnectionError):
            self._unread += self._line.recv(2**16, socket.MSG_DONTWAIT)
        *lines, self._unread = self._unread.split(b"\n")
        exits = [msgspec.json.decode(line, type=Exit) for line in lines]
        self.alive.difference_update(death.name for death in exits)
        if (status := self._process.poll()) is not None:
            raise RuntimeError(f"The process that starts agents has ended, with status {status}.")
        return exits

    def close(self) -> None:
        with suppress(OSError, subprocess.TimeoutExpired):
            self._line.shutdown(socket.SHUT_WR)
            self._process.wait(_GRACE_SECONDS if self.alive else 0)
        self._tether.close()
        self._line.close()
