"""What every agent does: stay logged in, send, answer, and keep to its deadlines."""

import asyncio
import time
from contextlib import suppress

from ..protocols.wire import acl
from ..protocols.wire.contents import NotUnderstood, line
from ..protocols.wire.stanzas import Stanza
from .base import Cyclic, Periodic
from .stack import Message

_IDLE_SECONDS = 3.0


class StayConnected(Cyclic):
    async def run(self) -> None:
        agent = self.agent
        await agent.link.down.wait()
        await agent.log_in()
        agent.core.connected(time.monotonic())
        agent.act()


class Post(Cyclic):
    """Writes what is in the outbox, no faster than the server reads it. The pings also find a dead line."""

    async def run(self) -> None:
        agent = self.agent
        await agent.link.up.wait()
        agent.posted.clear()
        while stanza := agent.outbox.take():
            agent.link.write(stanza)
        if not agent.outbox.full:
            with suppress(TimeoutError):
                async with asyncio.timeout(_IDLE_SECONDS):
                    await agent.posted.wait()
                    return
        if await agent.link.ping():
            agent.outbox.confirm(time.monotonic())


class Converse(Cyclic):
    """Hands each message to the agent's decisions, and carries out what they say."""

    def match(self, message: Message) -> bool:
        return True

    async def run(self) -> None:
        agent, received = self.agent, await self.queue.get()
        metadata = {field: value for field in acl.FIELDS if (value := received.get_metadata(field))}
        stanza, now = Stanza(str(received.sender), metadata, received.body or ""), time.monotonic()
        try:
            if agent.core.admits(stanza.peer, now) and (body := agent.inbox.add(stanza)) is not None:
                agent.hear(acl.decode(stanza.peer, stanza.metadata, body), len(body), now)
        except acl.Malformed as fault:
            if answer := acl.objection(stanza.peer, stanza.metadata, NotUnderstood(line(str(fault)))):
                agent.post(answer)
        agent.act()


class KeepTime(Periodic):
    """Lets leases run out, and asks again for what is overdue."""

    def __init__(self) -> None:
        super().__init__(period=0.25)

    async def run(self) -> None:
        if self.agent.link.up.is_set():
            self.agent.core.tick(time.monotonic())
            self.agent.act()
