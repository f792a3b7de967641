"""Reads tables for the page in other processes, so that no file can stall the directory or use up its memory."""

import asyncio
import socket
import sys
from contextlib import suppress
from typing import Literal

import msgspec

from ...prosody.tether import Tether
from ...selection.errors import InputError

# What runs there is in `cli`, because it is the command line.
_MAIN = "skerry.interfaces.cli.page_process"
_MOST_AT_ONCE = 2
_IDLE_SECONDS = 300  # A process keeps some of the memory that its largest table took.


class Job(msgspec.Struct, frozen=True):
    kind: Literal["preview", "start", "export"]
    folder: str  # To work in. It holds the table, so that messages name it as the user knows it.
    arguments: list[str]  # Of `skerry`.


class Reply(msgspec.Struct, frozen=True):
    refused: str = ""
    content: msgspec.Raw = msgspec.Raw(b"{}")  # For the page. It can be long, and is passed on unread.


class _Worker:
    def __init__(self) -> None:
        self._line, theirs = socket.socketpair()
        self._line.setblocking(False)
        self._tether = Tether()
        with theirs:  # With -P, no upload in its working folder is ever imported.
            command = [sys.executable, "-P", "-m", _MAIN, str(theirs.fileno())]
            self.process = self._tether.start(command, pass_fds=[theirs.fileno()], stdout=2)

    async def do(self, job: Job) -> Reply:
        loop, line = asyncio.get_running_loop(), bytearray()
        with suppress(ConnectionError):
            await loop.sock_sendall(self._line, msgspec.json.encode(job) + b"\n")
            while block := await loop.sock_recv(self._line, 2**20):
                line += block
                if line.endswith(b"\n"):
                    return msgspec.json.decode(line, type=Reply)
        raise InputError("The process that was reading the table died. It may have run out of memory.")

    def close(self) -> None:
        self._tether.close()
        self._line.close()


class Workers:
    """One is kept between jobs, since starting takes seconds. A job that is cancelled ends its process."""

    def __init__(self) -> None:
        self._idle: tuple[_Worker, asyncio.TimerHandle] | None = None
        self._turns = asyncio.Semaphore(_MOST_AT_ONCE)

    def warm(self) -> None:
        self._rest(self._take())

    async def do(self, job: Job) -> msgspec.Raw:
        async with self._turns:
            worker = self._take()
            try:
                reply = await worker.do(job)
            except BaseException:
                await asyncio.to_thread(worker.close)
                raise
            self._rest(worker)
        if reply.refused:
            raise InputError(reply.refused)
        return reply.content

    def close(self) -> None:
        if worker := self._woken():
            asyncio.get_running_loop().run_in_executor(None, worker.close)

    def _take(self) -> _Worker:
        if self._idle and self._idle[0].process.poll() is not None:
            self.close()
        return self._woken() or _Worker()

    def _rest(self, worker: _Worker) -> None:
        self.close()
        self._idle = worker, asyncio.get_running_loop().call_later(_IDLE_SECONDS, self.close)

    def _woken(self) -> _Worker | None:
        if not self._idle:
            return None
        (worker, timer), self._idle = self._idle, None
        timer.cancel()
        return worker
