"""What the decisions of every agent share: events go in, and instructions come out. Nothing here has a clock."""

from dataclasses import dataclass

from .wire.acl import Acl


@dataclass(frozen=True)
class Say:
    """Tell the person who started this agent."""

    text: str


@dataclass(frozen=True)
class End:
    """Stop the agent."""

    error: Exception | None = None


class Core:
    """An `Acl` among the instructions is to be sent. `now` is any steady clock, in seconds."""

    def __init__(self) -> None:
        self.out: list[object] = []

    def drain(self) -> list[object]:
        instructions = self.out[:]
        self.out.clear()
        return instructions

    def connected(self, now: float) -> None:
        """The agent has logged in, for the first time or again. Messages may have been lost."""

    def presence(self, address: str, available: bool, now: float) -> None:
        pass

    def admits(self, sender: str, now: float) -> bool:
        """Whether to read a stanza, which may be only a part of a message."""
        return True

    def hear(self, message: Acl, now: float) -> None:
        raise NotImplementedError

    def too_long(self, message: Acl, reason: str) -> None:
        """A message of ours was over the limit, and was not sent."""
        self.out.append(End(RuntimeError(reason)))

    def tick(self, now: float) -> None:
        """Called several times a second while the agent is logged in."""
