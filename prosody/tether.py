"""Child processes and scratch files that cannot outlive this process, even if it is killed with SIGKILL.

Each is watched by a shell whose input ends when we die. Windows has neither that shell nor process groups, so there
only `close` cleans up.
"""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

# It kills its process group, which includes itself.
_WATCHER = "trap '' HUP INT TERM; read _; kill -KILL 0"
# Whoever kills a run may take its whole tree of processes, or all that have "skerry" in their command line. So this
# one leaves the tree, and has its paths in its environment. A dying child may write once more, hence the second try.
_SWEEPER = """trap '' HUP INT TERM; exec 3<&0; eval "set -- $SCRATCH"
(read _ <&3 || rm -rf -- "$@" || { sleep 1; rm -rf -- "$@"; }) &"""


class Tether:
    """A process group of its own, so the terminal's Ctrl-C reaches us and not its members."""

    def __init__(self, *scratch: Path):
        """The `scratch` files and folders are removed at the end."""
        self._scratch = [path.resolve() for path in scratch]
        self._children: list[subprocess.Popen[bytes]] = []
        self._watcher = self._sweeper = None
        if hasattr(os, "killpg"):
            self._watcher = _shell(_WATCHER, process_group=0)
            if scratch:
                paths = {"SCRATCH": shlex.join(map(str, self._scratch))}
                self._sweeper = _shell(_SWEEPER, start_new_session=True, env=os.environ | paths)
                self._sweeper.wait()

    def start(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        options.setdefault("stdin", subprocess.DEVNULL)
        child = subprocess.Popen(
            command, process_group=self._watcher.pid if self._watcher else None, **options
        )
        self._children.append(child)
        return child

    def close(self) -> None:
        """Kill the children, and theirs."""
        _release(self._watcher)
        for child in self._children:
            child.kill()
            child.wait()
        while self._scratch:
            remove(self._scratch.pop())
        _release(self._sweeper)


def remove(path: Path) -> None:
    """A file or a folder, if it is there."""
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _shell(script: str, **options: Any) -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        ["/bin/sh", "-c", script], bufsize=0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, **options
    )


def _release(shell: subprocess.Popen[bytes] | None) -> None:
    """By a line, and not by the end of its input, which a fork of this process would hold open."""
    if shell and shell.stdin and not shell.stdin.closed:
        with suppress(BrokenPipeError), shell.stdin:
            shell.stdin.write(b"\n")
        shell.wait()
