"""Starts agents on this machine, from a process that has imported SPADE and Numba once and forks each.

That process has no threads, so forking it is safe, and it has not loaded pandas or scikit-learn.
"""

import itertools
import os
import re
import secrets
import signal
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

    def __init__(self, family: str = "") -> None:
        """An agent's name is its role, the `family` and a number."""
        require_agents()
        self.alive: dict[str, Order] = {}  # By name.
        self._numbers = itertools.count(1)
        self._family = family or agent_name("")
        self._launch()

    def _launch(self) -> None:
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
        self.send(
            Order(name, role, offers, bytes(invite), bytes(problem_path) if problem_path else b"", quiet)
        )
        return name

    def send(self, order: Order) -> None:
        """Start an agent. If the process that forks them has died and taken all of them along, start that first."""
        if not self.alive and self._process.poll() is not None:
            self.close()
            self._launch()
        with suppress(ConnectionError):  # `exits` will say so.
            self._line.sendall(msgspec.json.encode(order) + b"\n")
        self.alive[order.name] = order

    def exits(self) -> list[Exit]:
        """The agents that have ended since the last call."""
        dead = self._process.poll() is not None
        with suppress(BlockingIOError, ConnectionError):
            self._unread += self._line.recv(2**16, socket.MSG_DONTWAIT)
        *lines, self._unread = self._unread.split(b"\n")
        exits = {ended.name: ended for ended in (msgspec.json.decode(line, type=Exit) for line in lines)}
        if dead and self.alive:
            self._tether.close()  # Nobody could tell when its orphans end, so they end now.
            exits = {name: Exit(name, -signal.SIGKILL) for name in self.alive} | exits
        for name in exits:
            del self.alive[name]
        return list(exits.values())

    def close(self) -> None:
        with suppress(OSError, subprocess.TimeoutExpired):
            self._line.shutdown(socket.SHUT_WR)
            self._process.wait(_GRACE_SECONDS if self.alive else 0)
        self._tether.close()
        self._line.close()
