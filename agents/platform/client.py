"""An agent that only asks the directory things, for a command that a person runs."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from ...protocols.core import Core
from ...protocols.wire import contents as c
from ...protocols.wire.acl import Acl, new_conversation
from ...protocols.wire.limits import PATIENCE
from ...protocols.wire.transfer import chunk_of
from ...selection.errors import InputError
from ..base import Peer
from ..invite import Invite
from ..launch.fork_server import agent_name

SILENCE = 15.0  # Seconds after which the directory is taken to be absent.


class Silent(ConnectionError):
    pass


class _Asking(Core):
    def __init__(self, directory: str):
        super().__init__()
        self.directory = directory
        self.heard = 0.0
        self.answers: dict[str, asyncio.Queue[c.Content]] = {}  # By conversation.
        self.offered: dict[str, bytearray] = {}  # By SHA-256.

    def admits(self, sender: str, now: float) -> bool:
        if sender == self.directory:
            self.heard = now
        return sender == self.directory

    def hear(self, message: Acl, now: float) -> None:
        content = message.content
        if isinstance(content, c.Fetch) and content.sha256 in self.offered:
            self.out.append(message.reply(chunk_of(self.offered[content.sha256], content)))
        elif answers := self.answers.get(message.conversation):
            answers.put_nowait(content)


class Client(Peer):
    core: _Asking

    def __init__(self, invite: Invite, say: Callable[[str], None] = lambda text: None):
        super().__init__(invite, f"{invite.account}/{agent_name('client')}", _Asking(invite.directory), say)

    async def ask(self, content: c.Content, enough: type[c.Content] | None = None) -> c.Content:
        """The answer, asking again until there is one. An agreement counts only if it is `enough`.

        A refusal is returned if it is for an unknown run, and else raised as an InputError.
        """
        request, answers = self._open(content)
        try:
            await self.until_up()
            self.core.heard = time.monotonic()
            while time.monotonic() < self.core.heard + SILENCE:
                self.post(request)
                with suppress(TimeoutError):
                    async with asyncio.timeout(PATIENCE):
                        while isinstance(answer := await answers.get(), c.Agree) and enough is not c.Agree:
                            pass
                        return _unless_refused(answer)
                if self.ended.done():
                    await self.until_ended()
            raise Silent(f"The server is there, but the directory has not answered for {SILENCE:g} s.")
        finally:
            del self.core.answers[request.conversation]

    async def subscribe(self, query: c.Subscribe, tell: Callable[[c.Agents], None]) -> None:
        """Until it is cancelled. Asking again renews the subscription's lease."""
        request, answers = self._open(query)
        await self.until_up()
        while not self.ended.done():
            self.post(request)
            with suppress(TimeoutError):
                async with asyncio.timeout(PATIENCE):
                    while True:
                        if isinstance(answer := _unless_refused(await answers.get()), c.Agents):
                            tell(answer)
        await self.until_ended()

    def _open(self, content: c.Content) -> tuple[Acl, asyncio.Queue[c.Content]]:
        request = new_conversation(self.invite.directory, content)
        return request, self.core.answers.setdefault(request.conversation, asyncio.Queue())


def _unless_refused(answer: c.Content) -> c.Content:
    match answer:
        case c.Refuse(unknown=False) | c.NotUnderstood() | c.Failure(bad_input=True):
            raise InputError(answer.reason)
        case c.Failure():
            raise RuntimeError(answer.reason)
    return answer
