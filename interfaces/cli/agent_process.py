"""Where island and filter agents begin: the fork server's process, which forks them, and `skerry island` itself."""

import gc
import os
import select
import signal
import socket
import sys
import traceback
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import msgspec

from ... import kernel_cache
from ...agents.files.mapped_tables import contents
from ...agents.filter import FilterAgent
from ...agents.invite import Invite
from ...agents.island import IslandAgent
from ...agents.launch.fork_server import Exit, Order
from ...agents.procedure import build
from ...agents.run_folder import PROBLEM
from ...agents.step_runner import StepRunner
from ...agents.worker import work
from ...protocols.wire.contents import Register
from ...protocols.wire.transfer import blob_of
from ...selection.errors import InputError
from ...selection.filters import FILTERS
from ...selection.problem import Problem
from ...selection.run import packing
from ...selection.searches import search_class
from ..text import printable


def be_agent(order: Order) -> None:
    """Returns when the agent is told to stop."""

    def say(text: str) -> None:
        if not order.quiet:
            print(f"{order.name}: {printable(text)}", file=sys.stderr, flush=True)

    invite = Invite.read(Path(os.fsdecode(order.invite)))
    # The invite of a run's own platform lies beside its table.
    beside = Path(os.fsdecode(order.invite)).with_name(PROBLEM)
    sha256, problem = _born_with(order.problem_path or (bytes(beside) if invite.one_run else b""))
    estimator = None
    if order.role == "island" and order.offers:
        from ..estimators import load_estimator

        estimator = order.offers[0], load_estimator
    work(
        IslandAgent if order.role == "island" else FilterAgent,
        invite,
        order.name,
        Register(order.role, order.offers, build()),
        StepRunner(problem, estimator),
        say,
        sha256,
    )


@cache
def _born_with(path: bytes) -> tuple[str, Problem | None]:
    """The run may be over by now, and its packed problem gone."""
    try:
        packed = contents(Path(os.fsdecode(path)))
    except OSError:
        return "", None
    problem = packing.unpack(packed)
    for name in problem.filters:
        FILTERS[name].load()
    for learner in search_class(problem.settings.search).plan(problem).distinct:
        if learner.model:
            learner.load()
    return blob_of(packed).sha256, problem


def _fork(order: Order, line: socket.socket) -> int:
    _born_with(order.problem_path)
    if order.role == "island" and order.offers:
        import_module("..estimators", __package__)
    gc.freeze()  # Or the collector would copy every shared page.
    if pid := os.fork():
        return pid
    status = 1
    try:
        line.close()
        be_agent(order)
        status = 0
    except KeyboardInterrupt:
        status = 0
    except (InputError, RuntimeError, ConnectionError) as error:
        status = 2 if isinstance(error, InputError) else 1
        print(f"{order.name}: {printable(str(error))}", file=sys.stderr)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)


def _end(agents: Iterable[int]) -> None:
    """Agents are waited for first: in a container with no init process, orphans would stay as zombies."""
    for pid in agents:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    os.killpg(0, signal.SIGKILL)


def main() -> NoReturn:
    line, unread = socket.socket(fileno=int(sys.argv[1])), b""
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # It writes to the terminal from a background group.
    kernel_cache.preload()
    build()
    names: dict[int, str] = {}
    while True:
        if select.select([line], [], [], 0.1)[0]:
            if not (data := line.recv(2**16)):
                _end(names)
            *orders, unread = (unread + data).split(b"\n")
            for order in (msgspec.json.decode(text, type=Order) for text in orders):
                names[_fork(order, line)] = order.name
        while names and (ended := os.waitpid(-1, os.WNOHANG))[0]:
            exited = Exit(names.pop(ended[0]), os.waitstatus_to_exitcode(ended[1]))
            line.sendall(msgspec.json.encode(exited) + b"\n")


if __name__ == "__main__":
    main()
