"""The agents that a platform starts on its own machine. One that dies is started again, a few times at most."""

import signal
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .fork_server import ForkServer

MOST_RESTARTS = 3  # Of one agent in one run. Whatever kills it so often would go on doing so.
_MEANT = 0, 2  # The statuses of an agent that was told to go, and of one that was refused.


@dataclass(frozen=True)
class Ending:
    address: str
    role: str
    mishap: str  # How its process ended, unless all was well.
    restarted: bool


class OwnAgents:
    """An agent comes back under its old address, so it keeps its label and stays paused if it was."""

    def __init__(self, fork_server: ForkServer, account: str, invite: Path, problem: Path | None = None):
        self._fork_server, self._account = fork_server, account
        self._invite, self._problem = invite, problem
        self._restarts: Counter[str] = Counter()

    @property
    def islands(self) -> bool:
        """Whether the process of any island agent is alive."""
        return any(order.role == "island" for order in self._fork_server.alive.values())

    def start(self, role: Literal["island", "filter"], offers: tuple[str, ...] = ()) -> str:
        """Returns the agent's address."""
        return f"{self._account}/{self._fork_server.start(role, self._invite, offers, self._problem)}"

    def tend(self, unwanted: Container[str]) -> list[Ending]:
        """Those that have ended since the last call. The `unwanted` addresses were told to stop."""
        orders, endings = dict(self._fork_server.alive), []
        for ended in self._fork_server.exits():
            self._restarts[ended.name] += 1
            address = f"{self._account}/{ended.name}"
            died = ended.status not in _MEANT and address not in unwanted
            if again := died and self._restarts[ended.name] <= MOST_RESTARTS:
                self._fork_server.send(orders[ended.name])
            how = f"status {ended.status}" if ended.status >= 0 else signal.Signals(-ended.status).name
            mishap = f"Its process ended with {how}." if ended.status and address not in unwanted else ""
            endings.append(Ending(address, orders[ended.name].role, mishap, again))
        return endings

    def forgive(self) -> None:
        """A run has ended, and the next may be harmless."""
        self._restarts.clear()
