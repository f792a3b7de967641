"""A SPADE agent that stays connected and fails loudly. Its decisions are a `Core`."""

import asyncio
import itertools
import time
import traceback
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from ..behaviours.stack import Agent, Message
from ..behaviours.talking import Converse, KeepTime, Post, StayConnected
from ..protocols.core import Core, End, Say
from ..protocols.wire import acl
from ..protocols.wire.acl import Acl
from ..protocols.wire.limits import MOST_MESSAGE
from ..protocols.wire.stanzas import Inbox, Outbox, Stanza
from ..selection.errors import InputError
from .invite import Invite
from .link import Link

# How long to try a server that has never answered, or that belongs to a run which may be over.
_GIVE_UP_SECONDS = 10


class Peer(Agent):
    """Made inside the event loop that runs it."""

    def __init__(self, invite: Invite, address: str, core: Core, say: Callable[[str], None]):
        policy = asyncio.get_event_loop_policy()
        super().__init__(address, invite.password, invite.port, verify_security=True)
        # SPADE's container brings a loop and a policy of its own, and would carry messages past the server.
        asyncio.set_event_loop_policy(policy)
        self.container.unregister(address)
        self.loop = asyncio.get_running_loop()
        asyncio.set_event_loop(self.loop)
        self.traces.size = 0
        self.invite, self.address, self.core, self.say = invite, address, core, say
        self.inbox, self.outbox = Inbox(), Outbox()
        self.posted = asyncio.Event()
        self.ended: asyncio.Future[Exception | None] = self.loop.create_future()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._has_been_up = False

    async def __aenter__(self) -> Any:
        await self.start(auto_register=False)
        return self

    async def __aexit__(self, *_: object) -> None:
        """Send what is waiting, if that is quick, and go."""
        with suppress(TimeoutError):
            async with asyncio.timeout(0.3):
                while self.outbox and self.link.up.is_set():
                    await asyncio.sleep(0.005)
                if self.link.up.is_set():
                    await self.link.ping()
        for behaviour in self.behaviours:
            behaviour.kill()
        for task in self._tasks:
            task.cancel()
        self.link.cut()

    async def setup(self) -> None:
        for behaviour in (StayConnected(), Post(), Converse(), KeepTime()):
            self.add_behaviour(behaviour)

    async def until_ended(self) -> None:
        if error := await asyncio.shield(self.ended):
            raise error

    async def until_up(self) -> None:
        """Until it is logged in. Raises if it never will be."""
        while not self.link.up.is_set():
            if self.ended.done():
                await self.until_ended()
            await asyncio.sleep(0.01)

    def end(self, error: Exception | None = None) -> None:
        if not self.ended.done():
            self.ended.set_result(error)

    def crash(self, behaviour: str, error: Exception) -> None:
        if isinstance(error, InputError | ConnectionError):
            self.end(error)
        else:
            traceback.print_exception(error)
            self.end(RuntimeError(f"The behaviour {behaviour} crashed. {type(error).__name__}: {error}"))

    async def log_in(self) -> None:
        began, again = time.monotonic(), self._has_been_up
        for attempt in itertools.count():
            await asyncio.sleep(min(0.1 * attempt, 1.0) + 0.05 * again)
            try:
                await self.link.dial()
                break
            except ConnectionError as error:
                hopeless = not again or self.invite.one_run
                if hopeless and time.monotonic() > began + _GIVE_UP_SECONDS:
                    raise ConnectionError(f"Cannot reach the server at {self.link.place}: {error}.") from None
                if attempt == 5:
                    self.say(f"Cannot reach the server at {self.link.place}: {error}. Still trying.")
        self._has_been_up, self.outbox = True, Outbox()

    def hear(self, message: Acl, size: int, now: float) -> None:
        self.sniff(message.peer, self.address, message, size)
        self.core.hear(message, now)

    def post(self, message: Acl) -> None:
        """While the agent is not logged in, messages are dropped: any that matters is asked for again."""
        metadata, body = acl.encode(message, time.time())
        if len(body) > MOST_MESSAGE:
            reason = f"A message would have {len(body):,} characters, and the limit is {MOST_MESSAGE:,}."
            self.core.too_long(message, f"{reason} Try fewer --islands, more --outer folds, or --local.")
        elif self.is_alive() and self.link.up.is_set():
            self.sniff(self.address, message.peer, message, len(body))
            self.outbox.put(Stanza(message.peer, metadata, body))
            self.posted.set()

    def act(self) -> None:
        """Carry out what the core has decided."""
        while instructions := self.core.drain():
            for instruction in instructions:
                self.carry_out(instruction)

    def carry_out(self, instruction: object) -> None:
        match instruction:
            case Acl():
                self.post(instruction)
            case Say(text):
                self.say(text)
            case End(error):
                self.end(error)
            case _:
                raise TypeError(f"{type(self).__name__} cannot carry out {instruction!r}")

    def sniff(self, sender: str, receiver: str, message: Acl, size: int) -> None:
        pass

    def doings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(type(behaviour).__name__ for behaviour in self.behaviours))

    def submit(self, coro: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
        task = self.loop.create_task(coro)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _async_connect(self) -> None:
        """SPADE would dial the account's domain, once. `StayConnected` dials the invite's host instead."""
        self.link = Link(self.client, self.invite)
        self.client.add_event_handler("message", self._message_received)
        self.client.add_event_handler("presence", self._presence_received)

    def _message_received(self, stanza: Any) -> None:
        if stanza["type"] != "error" and stanza["to"] == self.client.boundjid and stanza["from"].user:
            with suppress(KeyError):  # A field with no name. There is no conversation to answer in.
                self.dispatch(Message.from_node(stanza))

    def _presence_received(self, stanza: Any) -> None:
        kind = stanza.xml.get("type")
        if kind in (None, "unavailable"):
            try:
                self.core.presence(str(stanza["from"]), kind is None, time.monotonic())
                self.act()
            except Exception as error:
                self.crash("Converse", error)
