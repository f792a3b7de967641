"""Child processes that cannot outlive this one, even if it is killed with SIGKILL."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# Its input ends when we close it or die. It then kills its process group, which includes itself.
_WATCHER = "trap '' HUP INT TERM; read _; rm -rf -- \"$@\"; kill -KILL 0"


class Tether:
    """A process group of its own, so the terminal's Ctrl-C reaches us and not its members."""

    def __init__(self, *scratch: Path):
        """The `scratch` files and folders are removed at the end."""
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, "skerry-tether", *(str(path.resolve()) for path in scratch)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        self._children: list[subprocess.Popen[bytes]] = []

    def start(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, process_group=self._watcher.pid, **options
        )
        self._children.append(child)
        return child

    def close(self) -> None:
        """Kill the children, and theirs."""
        if self._watcher.returncode is None:
            self._watcher.communicate()
        for child in self._children:
            child.kill()
            child.wait()
