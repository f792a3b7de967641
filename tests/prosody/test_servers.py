"""The same promises from Prosody and from the built-in server, to real SPADE agents."""

import asyncio
import base64
import re
import ssl
from contextlib import AsyncExitStack
from datetime import datetime, timedelta

import pytest
from msgspec.structs import replace

from skerry.agents.base import Peer
from skerry.agents.directory import DirectoryAgent
from skerry.agents.invite import invite_to
from skerry.agents.platform.client import Client
from skerry.behaviours.stack import Message
from skerry.prosody import builtin_server, launcher
from skerry.prosody.site import DOMAIN, Site
from skerry.protocols.core import Core
from skerry.protocols.wire import acl
from skerry.protocols.wire import contents as c
from skerry.protocols.wire.stanzas import Stanza
from skerry.selection.errors import InputError
from support import program

HOST = "127.0.0.1"
XMPP = "urn:ietf:params:xml:ns:xmpp-"
HEADER = (
    f"<stream:stream to='{DOMAIN}' version='1.0' "
    "xmlns='jabber:client' xmlns:stream='http://etherx.jabber.org/streams'>"
)


class Listening(Core):
    def __init__(self):
        super().__init__()
        self.heard = asyncio.Queue()

    def hear(self, message, now):
        self.heard.put_nowait(message)

    def presence(self, address, available, now):
        if address.startswith("ann@"):
            self.heard.put_nowait((address, available))

    async def next(self):
        return await asyncio.wait_for(self.heard.get(), 60)


class Server:
    def __init__(self, site, stack):
        self.site, self.stack, self.port = site, stack, launcher.free_port(HOST)
        self.invites = {name: invite_to(site, name, HOST, self.port) for name in ("directory", "ann", "bob")}

    async def up(self, agent):
        await self.stack.enter_async_context(agent)
        await agent.until_up()
        return agent

    async def peer(self, name, resource="here", **changes):
        invite = replace(self.invites[name], **changes)
        return await self.up(Peer(invite, f"{invite.account}/{resource}", Listening(), print))

    async def raw(self, steps=3):
        """A client that has taken so many of these steps: TLS, logging in as ann, and binding ann's resource."""
        reader, writer = await asyncio.open_connection(HOST, self.port)
        self.stack.callback(writer.transport.abort)
        secret = base64.b64encode(f"\0ann\0{self.invites['ann'].password}".encode()).decode()
        script = [
            (f"<starttls xmlns='{XMPP}tls'/>", b"/>"),
            (f"<auth xmlns='{XMPP}sasl' mechanism='PLAIN'>{secret}</auth>", b"/>"),
            (
                f"<iq type='set' id='b'><bind xmlns='{XMPP}bind'><resource>here</resource></bind></iq>",
                b"</iq>",
            ),
        ]
        for step, (request, end) in enumerate(script[:steps]):
            writer.write(HEADER.encode())
            await reader.readuntil(b"</stream:features>")
            writer.write(request.encode())
            await reader.readuntil(end)
            if not step:
                trust = ssl.create_default_context(cadata=self.site.authority)
                await writer.start_tls(trust, server_hostname=DOMAIN)
        return reader, writer

    async def directory(self):
        return await self.up(DirectoryAgent(self.invites["directory"], lambda account: True, print))


@pytest.fixture(params=["prosody", "builtin"])
async def server(request, tmp_path):
    if request.param == "prosody":
        program("prosody")
    async with AsyncExitStack() as stack:
        server = Server(Site(tmp_path / "site"), stack)
        await stack.enter_async_context(
            launcher.running(request.param, server.site, HOST, server.port, print)
        )
        yield server


stand_in = pytest.mark.parametrize("server", ["builtin"], indirect=True)


async def last_words(reader):
    """All that the server still says, and the condition of the stream error with which that ends."""
    said = (await asyncio.wait_for(reader.readuntil(b"</stream:stream>"), 60)).decode()
    return said, re.search(
        f"<stream:error><([a-z-]+) xmlns='{XMPP}streams'/>.*</stream:error></stream:stream>$", said
    )[1]


async def test_a_message_far_over_the_stanza_limit_arrives_whole(server):
    ann, bob = await server.peer("ann"), await server.peer("bob")
    sent = c.Submit("r", "1", c.Blob("0" * 64, 1), c.Origin(name="<é&> \n\uffff]]>" * 100_000))
    ann.post(acl.opening(bob.address, "long", sent))
    heard = await bob.core.next()
    assert (heard.peer, heard.content) == (ann.address, sent)


async def test_a_message_that_spade_itself_builds_is_understood(server):
    ann, bob = await server.peer("ann"), await server.peer("bob")
    metadata, body = acl.encode(acl.opening(bob.address, "plain", c.Notice("Hello.")), 0)
    Message(to=bob.address, body=body, metadata=metadata).prepare(ann.client).send()
    assert (await bob.core.next()).content == c.Notice("Hello.")


async def test_no_account_can_speak_as_the_directory(server):
    ann, bob = await server.peer("ann"), await server.peer("bob")
    metadata, body = acl.encode(acl.opening(bob.address, "stop", c.Stop("Go.")), 0)
    claimed = server.invites["bob"].directory
    Message(to=bob.address, sender=claimed, body=body, metadata=metadata).prepare(ann.client).send()
    assert (await bob.core.next()).peer == ann.address


async def test_a_message_for_an_agent_that_has_gone_reaches_no_other_of_its_account(server):
    ann, bob = await server.peer("ann"), await server.peer("bob")
    ann.post(acl.opening("bob@skerry/gone", "first", c.Stop("Go.")))
    ann.post(acl.opening(bob.address, "second", c.Notice("Stay.")))
    assert (await bob.core.next()).conversation == "second"


async def test_the_server_reports_a_lost_agent_which_then_logs_in_again(server):
    ann, bob = await server.peer("ann"), await server.peer("bob")
    ann.link.greet(bob.address)
    assert await bob.core.next() == (ann.address, True)
    ann.client.transport.abort()
    assert await bob.core.next() == (ann.address, False)
    await ann.until_up()
    ann.post(acl.opening(bob.address, "back", c.Done()))
    assert (await bob.core.next()).conversation == "back"


async def test_a_malformed_message_gets_not_understood_and_harms_nothing(server):
    directory, bob = await server.directory(), await server.peer("bob")
    metadata, body = acl.encode(acl.opening(directory.address, "bad", c.Search()), 0)
    for fields, text in [
        (metadata, "{"),
        ({}, "hello"),
        (metadata | {"ontology": "skerry-2"}, body),
        (metadata | {"part": f"1 0 {10**12}"}, body),
    ]:
        bob.link.write(Stanza(directory.address, fields, text))
        assert isinstance((await bob.core.next()).content, c.NotUnderstood)
    client = await server.up(Client(server.invites["ann"]))
    assert [agent.role for agent in (await client.ask(c.Search())).agents] == ["directory"]


@pytest.mark.parametrize("changes", [{"password": "wrong"}, {"account": "nobody@skerry"}])
async def test_only_an_invited_account_can_log_in(server, changes):
    with pytest.raises(InputError, match="did not let"):
        await server.peer("ann", **changes)


async def test_a_removed_account_loses_the_session_that_it_has(server):
    ann = await server.peer("ann")
    server.site.remove_account("ann")
    with pytest.raises(InputError, match="revoked"):
        await asyncio.wait_for(ann.until_ended(), 60)


async def test_a_server_with_another_certificate_is_not_trusted(server, tmp_path):
    with pytest.raises(InputError, match="not the one that the invite is for"):
        await server.peer("ann", authority=Site(tmp_path / "other").authority)


async def test_the_server_takes_no_password_in_the_clear_and_offers_no_registration(server):
    async def features():
        writer.write(HEADER.encode())
        return (await reader.readuntil(b"</stream:features>")).decode()

    reader, writer = await asyncio.open_connection(HOST, server.port)
    assert "mechanism" not in await features()
    writer.write(b"<starttls xmlns='urn:ietf:params:xml:ns:xmpp-tls'/>")
    await reader.readuntil(b"/>")
    await writer.start_tls(ssl.create_default_context(cadata=server.site.authority), server_hostname=DOMAIN)
    assert "register" not in await features()
    writer.close()

    reader, writer = await asyncio.open_connection(HOST, server.port)
    await features()
    secret = base64.b64encode(f"\0ann\0{server.invites['ann'].password}".encode())
    writer.write(b"<auth xmlns='urn:ietf:params:xml:ns:xmpp-sasl' mechanism='PLAIN'>%s</auth>" % secret)
    assert b"<success" not in await reader.read(1000)
    writer.close()


async def test_an_agent_sends_no_password_to_a_server_without_tls(tmp_path):
    received = bytearray()

    async def bare(reader, writer):
        mechanisms = (
            "<mechanisms xmlns='urn:ietf:params:xml:ns:xmpp-sasl'><mechanism>PLAIN</mechanism></mechanisms>"
        )
        writer.write(f"{HEADER}<stream:features>{mechanisms}</stream:features>".encode())
        while data := await reader.read(1000):
            received.extend(data)
        writer.close()

    async with AsyncExitStack() as stack:
        server = Server(Site(tmp_path), stack)
        await stack.enter_async_context(await asyncio.start_server(bare, HOST, server.port))
        with pytest.raises(InputError, match="does not offer TLS"):
            await server.peer("ann")
    assert b"<stream" in received
    assert b"<auth" not in received


async def test_a_second_login_takes_the_address_and_the_first_agent_does_not_fight_for_it(server):
    first, bob = await server.peer("ann"), await server.peer("bob")
    second = await server.peer("ann")
    with pytest.raises(InputError, match="Another agent has logged in as ann@skerry/here"):
        await asyncio.wait_for(first.until_ended(), 20)
    second.post(acl.opening(bob.address, "hello", c.Done()))
    assert (await bob.core.next()).conversation == "hello"


@stand_in
async def test_an_ousted_client_gets_its_backlog_then_the_error_and_can_no_longer_speak(server):
    (reader, writer), bob = await server.raw(), await server.peer("bob")
    for _ in range(40):
        bob.link.write(Stanza("ann@skerry/here", {}, "x" * 200_000))
    await bob.link.ping()
    second = await server.peer("ann")
    writer.write(f"<presence to='{bob.address}'/>".encode())
    await reader.readexactly(40 * 200_000)
    assert (await last_words(reader))[1] == "conflict"
    second.post(acl.opening(bob.address, "second", c.Done()))
    assert (await bob.core.next()).conversation == "second"


@stand_in
@pytest.mark.parametrize(
    ("steps", "sent", "condition"),
    [
        (0, "hello <", "not-well-formed"),
        (0, "<?xml version='1.0' encoding='none'?><a>", "not-well-formed"),
        (0, HEADER + "<message/>", "policy-violation"),
        (1, HEADER + "<message/>", "not-authorized"),
        (1, HEADER + f"<auth xmlns='{XMPP}sasl' mechanism='PLAIN'>AGFubgB4</auth>" * 3, "policy-violation"),
        (2, HEADER + "<message/>", "not-authorized"),
        (3, "<message></presence>", "not-well-formed"),
        (3, "<message><body>" + "x" * 4_000_000, "policy-violation"),
    ],
    ids=["text", "encoding", "no TLS", "no login", "wrong passwords", "not bound", "bad XML", "too long"],
)
async def test_a_stream_error_is_read_before_the_connection_closes(server, steps, sent, condition):
    reader, writer = await server.raw(steps)
    writer.write(sent.encode())
    await writer.drain()
    said, found = await last_words(reader)
    assert found == condition
    assert said.count("<stream:stream") == (steps < 3)
    writer.write(b"</stream:stream>")
    assert await asyncio.wait_for(reader.read(), 5) == b""


@stand_in
async def test_a_client_that_is_slow_to_log_in_is_told_so(server, monkeypatch):
    monkeypatch.setattr(builtin_server, "_LOGIN_SECONDS", 0.01)
    reader, _ = await server.raw(0)
    assert (await last_words(reader))[1] == "connection-timeout"


async def test_the_stand_in_answers_a_closing_tag_and_says_when_it_shuts_down(tmp_path):
    async with AsyncExitStack() as stack:
        server = Server(Site(tmp_path), stack)
        async with launcher.running("builtin", server.site, HOST, server.port, print):
            reader, writer = await server.raw()
            writer.write(b"</stream:stream>")
            assert await reader.read() == b"</stream:stream>"
            reader, _ = await server.raw()
        assert (await last_words(reader))[1] == "system-shutdown"


@stand_in
@pytest.mark.parametrize("hours", [-1, 24 * 365])
async def test_an_agent_keeps_time_when_the_wall_clock_jumps(server, monkeypatch, hours):
    ann, ticks = await server.peer("ann"), asyncio.Queue()
    ann.core.tick = ticks.put_nowait
    monkeypatch.setattr("spade.behaviour.now", lambda: datetime.now() + timedelta(hours=hours))
    times = [await asyncio.wait_for(ticks.get(), 20) for _ in range(3)]
    assert 0.4 < times[2] - times[0] < 20


def test_the_stand_in_is_for_loopback_alone():
    with pytest.raises(launcher.ServerError, match="loopback"):
        launcher.choose("builtin", "0.0.0.0")
