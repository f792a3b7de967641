"""What a standing platform's directory must know after a restart, and no run's folder holds."""

from contextlib import suppress
from pathlib import Path

import msgspec

from ..files.whole_file import write_whole
from ..launch.fork_server import agent_name


class Memory(msgspec.Struct, frozen=True):
    # What the names of the platform's own agents share, so that they get their old addresses.
    family: str = msgspec.field(default_factory=lambda: agent_name(""))
    runs: list[
        str
    ] = []  # In the queue's order. Their names tell it only to the second, by the submitter's clock.
    paused: dict[str, str] = {}  # Labels by address.


def recall(path: Path) -> Memory:
    """A home of an earlier release has none."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Memory)
    except (OSError, msgspec.DecodeError):
        return Memory()


def keep(memory: Memory, path: Path) -> None:
    with suppress(OSError):  # A full disk is told by the run that it stops.
        write_whole(path, msgspec.json.format(msgspec.json.encode(memory)) + b"\n", 0o600)
